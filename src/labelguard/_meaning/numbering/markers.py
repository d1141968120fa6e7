"""Values that mark pixels without a class: missing data, and a 255 that is not ignored."""

from collections.abc import Iterator, Sequence

from labelguard._base.wording import listed
from labelguard._formats.class_files import VOID_NAMES
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering.readings import Numbering, check, usual_values
from labelguard._meaning.parts import (
    Part,
    count_files,
    files_by_value,
    illegal_values,
    larger_than_specks,
    ordered,
    pixels_by_value,
)
from labelguard._model.choices import Choice
from labelguard._model.config import Config
from labelguard._model.levels import WHITE
from labelguard._model.value_map import Value

_USUAL_MARKERS = frozenset([9999, 32767, 65535, 2**31 - 1, 2**32 - 1])
_FAR_BELOW, _FAR_ABOVE = -99, 1e30
"""No id is as low as -99, nor as high as the largest float, and both are usual for missing data."""


def missing_data(reading: Interpretation, parts: Sequence[Part]) -> set[Value]:
    """Return the illegal values that mark missing data, by custom or because a file declares it."""
    found = {part.facts.nodata for part in parts if part.facts.nodata in part.illegal}
    for value in illegal_values(parts) if reading.of_masks else ():
        if isinstance(value, str) or value <= _FAR_BELOW or value > _FAR_ABOVE:
            found.add(value)
        elif value == -1 or value in _USUAL_MARKERS:
            holders = [part for part in parts if value in part.illegal]
            beside = pixels_by_value(holders).keys() - {value}
            if value == -1:
                # Without the highest class, the ids may have been shifted down.
                is_marker = (
                    count_files(holders) > reading.few_files and {0, max(1, reading.n_classes - 1)} <= beside
                )
            else:
                # Beside nothing but 0, a high value may well be the foreground.
                is_marker = any(one != 0 and reading.is_legal(one) for one in beside)
            if is_marker:
                found.add(value)
    # More than two are the values of some measurement.
    return {value for value in found if value is not None} if len(found) <= 2 else set()


def nodata(reading: Interpretation) -> Iterator[Numbering]:
    void = reading.void_value()
    for value in ordered(missing_data(reading, reading.faulty)):
        parts = [part for part in reading.faulty if value in part.illegal]
        message = f"{reading.subject(parts)} {value}, which marks missing data. The loss crashes on it."
        if void is None:
            condition = "Give the loss an ignore index, and map it there"
            choices = [Choice(condition, settings={"ignore_index": WHITE})]
            yield Numbering("nodata", parts, message, choices, explains=[value])
            continue
        action = f"Map it to {void}, which is ignored"
        found = Numbering("nodata", parts, message, [], {value: void}, action, applies_to=set(parts))
        if isinstance(value, int) and reading.loader_keeps_values:
            found.of_the_loader = [
                check("or, if your loader does that", remap={value: reading.received(void)})
            ]
        yield found


def void(reading: Interpretation) -> Iterator[Numbering]:
    config = reading.config
    if not reading.of_masks or reading.n_classes == WHITE:
        return
    voids = [value for value in illegal_values(reading.faulty) if reading.received(value) == WHITE]
    parts = [part for part in reading.faulty if part.illegal.intersection(voids)]
    if not _is_beside_classes(reading, parts, voids):
        return
    setting = "no ignore index is set"
    if config.ignore_index:
        setting = f"the ignore index is {listed(config.ignore_index)}"
    message = (
        f"{reading.subject(parts)} 255 beside valid classes. "
        f"By convention it marks void pixels, but {setting}, so the loss crashes on it."
    )
    held = set(map(reading.received, pixels_by_value(reading.parts)))
    choices = _ways_to_ignore(reading, voids, held)
    if voids == [WHITE] and reading.loader_keeps_values and 0 not in held:
        message += " But 0 never occurs, so 255 may be the background, which would then never be learned."
        choices.append(Choice("or, if it is the background", {WHITE: 0}))
    yield Numbering("ignore-not-set", parts, message, choices, explains=voids)


def _is_beside_classes(reading: Interpretation, parts: list[Part], voids: list[Value]) -> bool:
    """True if `voids`, the values that reach the loss as 255, stand beside real classes in these masks."""
    ignore_index = reading.config.ignore_index
    sizable = larger_than_specks(parts)
    # With an ignore index of another value, a rare 255 is just a stray.
    if ignore_index and (count_files(parts) <= reading.few_files or sizable.isdisjoint(voids)):
        return False
    usual = usual_values(reading)
    held = [
        value
        for value, files in files_by_value(parts).items()
        if value in sizable or count_files(parts) <= 2 * files
    ]
    classes = {reading.received(value) for value in held if reading.is_legal(value)}
    other_illegal = (illegal_values(parts) & usual).difference(voids)
    has_foreground = bool(classes - {0, *ignore_index})
    return has_foreground and len(other_illegal) <= len(classes) and WHITE - 1 not in usual


def _ways_to_ignore(reading: Interpretation, voids: list[Value], held: set[Value]) -> list[Choice]:
    """Return the steps by which 255 comes to be ignored. `held` are the values that reach the loss."""
    config = reading.config
    # A training config has said already what the loss ignores, and that is one value.
    has_keys = bool(config.trainer and config.trainer.keys)
    condition = "If 255 is void" if has_keys else "If your loss has `ignore_index=255`, or can be given it"
    # An ignore index that the masks use must stay one, and two can be merged only if both are stored as void.
    in_use = [index for index in config.ignore_index if index in held]
    if has_keys and in_use and (voids != [WHITE] or _is_real_class(config, in_use[0])):
        condition += f", and {config.class_label(in_use[0])} is a class to learn"
        in_use = []
    choices = [check(condition, ignore_index=[*in_use, WHITE] if in_use else WHITE)]
    named = [class_id for class_id in config.classes if config.class_name(class_id).lower() in VOID_NAMES]
    ignored = reading.void_value()
    others = [ignored] if ignored is not None and not _is_real_class(config, ignored) else named
    if others and others[0] >= 0 and voids == [WHITE] and not (has_keys and in_use):
        choices.append(Choice(f"or change it to {config.class_label(others[0])}", {WHITE: others[0]}))
    return choices


def _is_real_class(config: Config, value: int) -> bool:
    """True if the config gives the value a name, and not one such as "void"."""
    return config.class_name(value).lower() not in {str(value), *VOID_NAMES}
