"""Two classes, with the foreground saved as white."""

from collections.abc import Iterator

from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering.readings import Numbering, moves
from labelguard._meaning.parts import (
    Part,
    count_files,
    files_by_value,
    larger_than_specks,
    looks_black,
    looks_white,
)
from labelguard._model.choices import Choice
from labelguard._model.levels import WHITE, WHITE_16
from labelguard._model.value_map import Value

SILENT_RULES = ("single-class", "foreground-ignored")
"""The rules that report such masks when 255 is ignored, and nothing crashes."""


def white_foreground(reading: Interpretation) -> Iterator[Numbering]:
    if reading.n_classes != 2 or not reading.loader_keeps_values or not reading.of_masks:
        return
    unread = [part for part in reading.parts if not part.true_ids and not part.is_left]
    parts = _with_a_faulty_white(reading, unread)
    files = files_by_value(parts)
    black = min(filter(looks_black, files), key=float, default=None)
    # Without any 0, a 1 is a class, and white may be the background.
    if black is None or (black == 1 and 0 not in files_by_value(unread)):
        return
    whites = set(filter(looks_white, files))
    commonest_white = max(whites, key=files.__getitem__, default=WHITE)
    others = larger_than_specks(parts) - {black, commonest_white, WHITE, WHITE_16}
    # What most of these masks hold beside black and white is a class, and white then may be void.
    with_others = [part for part in parts if not others.isdisjoint(part.unexplained)]
    if 2 * count_files(with_others) > count_files(parts):
        return
    plain: dict[Value, Value] = {black: 0} | dict.fromkeys(whites, 1)
    table = dict.fromkeys(filter(looks_black, files), 0) | plain | dict.fromkeys(others & {1}, 1)
    blank = [part for part in unread if part.unexplained.keys() == {black}]
    inverse = {value: 1 - int(new) for value, new in table.items()}
    choices = [
        Choice("If white is the foreground", moves(table)),
        Choice("If it is the background", moves(inverse)),
    ]
    message = f"{reading.subject(parts)} 255, which may mark their foreground or be void."
    yield Numbering("binary-255", parts, message, choices, table, applies_to={*parts, *blank})


def _with_a_faulty_white(reading: Interpretation, parts: list[Part]) -> list[Part]:
    """Return the parts that hold white. An ignored one is legal, so it takes some other sign of trouble."""
    with_white = [part for part in parts if any(map(looks_white, part.values.values()))]
    if WHITE not in reading.config.ignore_index:
        return with_white
    is_reported = any(rule in reading.reported_rules for rule in SILENT_RULES)
    if not is_reported and not any(part.steps or part.illegal for part in with_white):
        return []
    return [part for part in with_white if not part.group.is_unlabeled(reading.config)]
