"""Reads the `map` of a decision: pairs of class ids, names or stored values."""

import re

from labelguard._base.wording import did_you_mean
from labelguard._config.command_lines import split_pairs
from labelguard._fix.classes.translation import AS_ID, AS_NAME, LEFT_OUT, Meaning, meaning_of
from labelguard._fix.output import ClassMove
from labelguard._fix.planning.label_classes import CannotRelabel, LabelClasses, is_same_class, the_only
from labelguard._fix.planning.mapping import HEX_COLOR
from labelguard._model.levels import GRAY
from labelguard._model.value_map import color_table
from labelguard._survey.naming import loosely
from labelguard._survey.palettes import palette_color

_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}")


def read_map(text: str, classes: LabelClasses) -> list[ClassMove]:
    """Return the pairs of a map, or raise CannotRelabel."""
    pairs = [[side.strip() for side in pair.split("=")] for pair in split_pairs(text.strip(", "))]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise CannotRelabel(f"write the map as OLD=NEW, such as 1=2,2=1 or van=car, not `{text}`.")
    sides = [side for pair in pairs for side in pair]
    _refuse_ids_that_are_names(sides, classes)
    _refuse_mixed_numbers(sides, classes)
    _refuse_renumbered_ids(sides, classes)
    moves: list[ClassMove] = []
    for old, new in pairs:
        move = ClassMove(_meaning(old, classes), _new_meaning(new, classes))
        if any(is_same_class(one.old, move.old) and one.new != move.new for one in moves):
            raise CannotRelabel(f"the map gives {old} two new classes.")
        moves.append(move)
    return moves


def _refuse_ids_that_are_names(sides: list[str], classes: LabelClasses) -> None:
    """Raise CannotRelabel if a number is the id of one class, and the name of another."""
    for side in filter(_WHOLE_NUMBER.fullmatch, sides):
        as_id = classes.with_id(int(side))
        if as_id and any(one.name == side and not is_same_class(one, as_id) for one in classes.choices):
            raise CannotRelabel(
                f"{side} is the name of one class, and the id of the class named `{as_id.name}`. Say which "
                f"you mean for each number in the map: {AS_NAME}{side} or {AS_ID}{side}."
            )


def _refuse_mixed_numbers(sides: list[str], classes: LabelClasses) -> None:
    """Raise CannotRelabel if one number is a stored value, and another could be an id or a stored value."""
    numbers = [side for side in sides if _WHOLE_NUMBER.fullmatch(side)]
    readings = {side: (_as_id(int(side), classes), _as_stored(side, classes)) for side in numbers}
    has_stored = any(stored and stored.name and not as_id for as_id, stored in readings.values())
    for side, (as_id, stored) in readings.items():
        if as_id and stored and not is_same_class(as_id, stored) and (has_stored or as_id.is_ignored):
            raise CannotRelabel(
                f"{side} is {as_id} as a class id, and {stored} as a stored value. Write class ids or names."
            )


def _refuse_renumbered_ids(sides: list[str], classes: LabelClasses) -> None:
    """Raise CannotRelabel if a number is one class in the source, and another in what is written."""
    translation = classes.plan.translation
    if translation is None:
        return
    target = translation.target
    for side in filter(_WHOLE_NUMBER.fullmatch, sides):
        own, written = _meaning(side, classes), meaning_of(int(side), int(side), target)
        is_same = translation.place_of(own) == int(side) or (own.is_ignored and written.is_ignored)
        if (written.name or written.is_ignored) and not is_same:
            raise CannotRelabel(
                f"{side} is {own} in {translation.file}, and {written} in {target.origin}. Write the "
                f"source's class names, or its ids as {AS_ID}{side}."
            )


def _new_meaning(side: str, classes: LabelClasses) -> Meaning | None:
    config = classes.config
    meaning = _meaning(side, classes)
    if meaning.class_id is None and not meaning.is_ignored:
        raise CannotRelabel(f"{side} is no class.")
    if not meaning.is_ignored:
        return meaning
    if config.unit == "image":
        raise CannotRelabel("that would leave the image without a class. To leave it out, write `drop`.")
    if classes.plan.task.to_masks and config.traits.void_name:
        return Meaning(config.traits.void_name, is_ignored=True)
    if config.unit == "pixel" and not config.ignore_index:
        raise CannotRelabel("no value is ignored. Give an ignore index first, such as --ignore-index 255.")
    return meaning if config.unit == "pixel" else None


def _meaning(side: str, classes: LabelClasses) -> Meaning:
    if side.startswith(AS_NAME) and _WHOLE_NUMBER.fullmatch(name := side.removeprefix(AS_NAME)):
        return _as_name(name, classes)
    if _WHOLE_NUMBER.fullmatch(number := side.removeprefix(AS_ID)):
        as_stored = _as_stored(side, classes) if side == number else None
        if found := _as_id(int(number), classes) or as_stored:
            return found
        raise CannotRelabel(f"{side} is no class. The ids are 0 to {(classes.config.n_classes or 1) - 1}.")
    if HEX_COLOR.fullmatch(side) and classes.config.unit == "pixel":
        if found := _as_color(int(side[1:], 16), classes):
            return found
        raise CannotRelabel(f"{side} is not the color of one class.")
    return _as_name(side, classes)


def _as_id(number: int, classes: LabelClasses) -> Meaning | None:
    if number in classes.config.ignore_index:
        return Meaning(number, is_ignored=True)
    return classes.with_id(number)


def _as_stored(side: str, classes: LabelClasses) -> Meaning | None:
    if classes.config.traits.classes_by == "name":
        return next((one for one in (*classes.held.values(), *classes.choices) if one.name == side), None)
    number = int(side)
    if classes.facts.channels > 2 and number in range(256):
        return _in_color(number * GRAY, classes)
    return classes.stored_as(number)


def _as_color(color: int, classes: LabelClasses) -> Meaning | None:
    declared = color_table(classes.config)
    if color not in declared:
        as_stored = classes.stored_as(color) if classes.facts.channels == 3 else None
        return _in_color(color, classes) or as_stored
    class_id = declared[color]
    return _ignored(classes) if class_id is None else meaning_of(class_id, class_id, classes.config)


def _in_color(color: int, classes: LabelClasses) -> Meaning | None:
    """Return the class that the label shows in this color."""
    facts = classes.facts
    restoring = classes.change.restoring if classes.change else None

    def shown(stored: int) -> int:
        if restoring and restoring.view != "value":
            return stored if restoring.view == "color" else stored * GRAY
        if facts.channels > 2:
            return stored >> 8 * (facts.channels - 3)
        return palette_color(facts.palette, stored) if facts.palette else stored * GRAY

    held = classes.held.items()
    return the_only(one for stored, one in held if isinstance(stored, int) and shown(stored) == color)


def _as_name(name: str, classes: LabelClasses) -> Meaning:
    known = [one for one in (*classes.choices, *classes.held.values()) if one.name is not None]
    named = [one for one in known if one.name == name]
    named = named or [one for one in known if loosely(one.name or "") == loosely(name)]
    if found := the_only(named):
        return found
    if named:
        raise CannotRelabel(f"several classes are named `{name}`. Give the id.")
    voids = [classes.config.class_name(void) for void in classes.config.ignore_index]
    if loosely(name) in map(loosely, [LEFT_OUT, *voids]):
        return _ignored(classes)
    raise CannotRelabel(f"no class is named `{name}`.{did_you_mean(name, [str(one.name) for one in known])}")


def _ignored(classes: LabelClasses) -> Meaning:
    return Meaning(next(iter(classes.config.ignore_index), LEFT_OUT), is_ignored=True)
