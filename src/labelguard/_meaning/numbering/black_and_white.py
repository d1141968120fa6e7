"""Two classes, with the foreground saved as white."""

from collections.abc import Iterator

from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering.readings import Numbering, moves
from labelguard._meaning.parts import Part, count_files, files_by_value, larger_than_specks
from labelguard._model.choices import Choice
from labelguard._model.levels import SAME_LEVEL, WHITE, WHITE_16
from labelguard._model.value_map import Value

SILENT_RULES = ("single-class", "foreground-ignored")
"""The rules that report such masks when 255 is ignored, and nothing crashes."""


def looks_black(value: Value) -> bool:
    """True for a value that no eye tells from black, and that a loader which thresholds takes for it."""
    return value in range(SAME_LEVEL + 1)


def looks_white(value: Value) -> bool:
    return value in range(WHITE - SAME_LEVEL, WHITE + 1) or value == WHITE_16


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
    others = larger_than_specks(parts) - {
        black,
        max(whites, key=files.__getitem__, default=WHITE),
        WHITE,
        WHITE_16,
    }
    # What most of these masks hold beside black and white is a class, and white then may be void.
    if 2 * count_files(part for part in parts if not others.isdisjoint(part.unexplained)) > count_files(
        parts
    ):
        return
    plain: dict[Value, Value] = {black: 0} | dict.fromkeys(whites, 1)
    table = dict.fromkeys(filter(looks_black, files), 0) | plain | dict.fromkeys(others & {1}, 1)
    blank = [part for part in unread if part.unexplained.keys() == {black}]
    inverse = {value: 1 - int(new) for value, new in table.items()}
    choices = [
        Choice("If white is the foreground", moves(table)),
        Choice("If it is the background", moves(inverse)),
    ]
    yield Numbering("binary-255", parts, "", choices, table, applies_to={*parts, *blank})


def _with_a_faulty_white(reading: Interpretation, parts: list[Part]) -> list[Part]:
    """Return the parts that hold white. An ignored one is legal, so it takes some other sign of trouble."""
    with_white = [part for part in parts if any(map(looks_white, part.values.values()))]
    if WHITE not in reading.config.ignore_index:
        return with_white
    is_reported = any(rule in reading.reported_rules for rule in SILENT_RULES)
    if not is_reported and not any(part.steps or part.illegal for part in with_white):
        return []
    return [part for part in with_white if not part.group.is_unlabeled(reading.config)]


def message_for(reading: Interpretation, found: Numbering) -> str:
    """Return the message of a doubt. That of a repair depends on how else the masks were saved."""
    return f"{reading.subject(found.parts)} 255, which may mark their foreground or be void."
