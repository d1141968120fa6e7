"""Reads the values of `--map`: numbers, colors and the names of classes."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import TypeVar

from labelguard._base.errors import ScanError
from labelguard._base.wording import did_you_mean
from labelguard._fix.classes.renumbering import file_of_other_categories
from labelguard._fix.classes.translation import AS_ID, AS_NAME, LEFT_OUT, Place, Translation
from labelguard._fix.map_pairs import MapPair, pairs_in
from labelguard._fix.plan import Plan
from labelguard._model.change import UserMap
from labelguard._model.config import Config
from labelguard._model.value_map import Value, plain_float, stands_for, stored_values
from labelguard._survey import Survey
from labelguard._survey.naming import loosely

HEX_COLOR = re.compile(r"#[0-9a-fA-F]{6}")
_FIRST_STAND_IN = 1 << 40
"""From here on, values stand for the colors in --map while masks are repaired. No mask stores them."""

NAMES_LAST = "run `fix` without the class names in --map, and then with them on the result."
NEW_ORDER = (
    "list the classes in their new order in a file, and give that as --config in place of the numbers."
)

_Key = TypeVar("_Key")
_New = TypeVar("_New")


def read_maps(plan: Plan, foreign: Collection[str]) -> None:
    """Give the plan its mapping and, if its classes are not the config's, its translation.

    `foreign` names are of other sources.
    """
    origin, survey = plan.origin, plan.survey
    if origin.naming:
        file, target = origin.naming.file, origin.target
        own = list(map(survey.config.class_name, survey.config.classes))
    elif label := file_of_other_categories(survey):
        roots = survey.dataset.roots
        file, target = " or ".join(roots) if roots[1:] else label, survey.config
        own = list({one.name: None for _, facts in survey.object_labels for one in facts.categories})
    else:
        _read_stored_values(plan, foreign)
        return
    plan.translation = Translation(file, replace(target, label_format=survey.config.label_format))
    _read_places(plan, plan.translation, own, foreign)
    # The values that the user speaks of come through the repairs as they are.
    plan.mapped.values.update((value, value) for value in plan.translation.by_value)


def _read_stored_values(plan: Plan, foreign: Collection[str]) -> None:
    survey, config, mapping = plan.survey, plan.config, plan.mapped
    for pair in pairs_in(plan.task.maps):
        if config.unit == "image" and pair.new == LEFT_OUT and LEFT_OUT not in config.names().values():
            raise pair.refusal("that would leave images without a class. Leave them out with `exclude`.")
        if config.traits.classes_by == "name":
            _add_names(plan, pair)
            continue
        pair = MapPair(pair.old.strip(), pair.new.strip())
        if pair.old in foreign and pair.old not in config.names().values():
            continue
        new = None if _leaves_out(pair, config) else _stored_for(pair.new, pair, survey)
        if not isinstance(new, int | None):
            raise pair.refusal("write it as OLD=NEW with a whole NEW, such as --map 255=1.")
        if new is not None and (color := _color(pair, config)) is not None:
            _add(mapping.colors, color, new, pair)
        elif config.traits.classes_by == "id" and _number(pair.old) is None:
            _refuse_unclear_number(pair, config)
            for class_id in _class_ids(pair.old, pair, config):
                _add(mapping.classes, class_id, new, pair)
        else:
            old = _stored_for(pair.old, pair, survey)
            if plan.task.apply_config and stands_for(old, config) in config.names():
                _refuse_unclear_number(pair, config)
            _add(mapping.values, old, old if new is None else new, pair)
            if new is None:
                mapping.left_out.add(old)
    if mapping.classes:
        _refuse_chains(mapping, config)


def _refuse_unclear_number(pair: MapPair, config: Config) -> None:
    """Raise ScanError if a class is given a number that the loader would change."""
    number = _number(pair.new)
    if config.renumbers and number is not None and stands_for(number, config) != number:
        raise pair.refusal(
            f"the loader renumbers, so {number} may be the value to store or the class for the loss. Give "
            f"NEW as a class name. To renumber the classes, {NEW_ORDER}"
        )


def _refuse_chains(mapping: UserMap, config: Config) -> None:
    """Raise ScanError if a value or a color leaves or enters a class that another pair changes by name."""
    for old, value in mapping.values.items():
        class_id, asked = stands_for(old, config), None if old in mapping.left_out else value
        if class_id is not None and mapping.classes.get(class_id, asked) != asked:
            raise ScanError(f"--map gives {config.class_label(class_id)} two new values.")
    kept = [new for old, new in mapping.values.items() if old not in mapping.left_out]
    for new in (*kept, *mapping.colors.values()):
        class_id = stands_for(new, config)
        if class_id is not None and mapping.classes.get(class_id, new) != new:
            raise ScanError(
                f"--map gives a value the class {config.class_label(class_id)}, and changes that class by "
                f"its name too. Write every OLD as it is stored, or {NAMES_LAST}"
            )


def _read_places(
    plan: Plan, translation: Translation, own: Collection[str], foreign: Collection[str]
) -> None:
    """Add what `--map` asks for to the translation. OLD is among the source's `own` names."""
    target, by_value = translation.target, translation.by_value
    for pair in pairs_in(plan.task.maps):
        pair = MapPair(pair.old.strip(), pair.new.strip())
        place = _place(pair, target)
        names = [name for name in own if name == _unmarked(pair.old)]
        names = names or [name for name in own if loosely(name) == loosely(pair.old)]
        if (color := _color(pair, target)) is not None:
            _add(by_value, plan.mapped.colors.setdefault(color, _FIRST_STAND_IN + color), place, pair)
        elif (number := _number(pair.old)) is not None:
            _add(by_value, number, place, pair)
        elif names:
            for name in names:
                _add(translation.by_name, name, place, pair)
        elif loosely(pair.old) not in map(loosely, foreign):
            raise pair.refusal(
                f"OLD is the source's name, and {translation.file} has no `{pair.old}`."
                + did_you_mean(pair.old, [*own, *foreign])
            )


def _add(table: dict[_Key, _New], old: _Key, new: _New, pair: MapPair) -> None:
    if table.setdefault(old, new) != new:
        raise ScanError(f"--map gives {pair.old} two new values.")


def _leaves_out(pair: MapPair, config: Config) -> bool:
    """True if NEW is `ignore`, for objects that have no class of that name."""
    return config.unit == "object" and pair.new == LEFT_OUT and LEFT_OUT not in config.names().values()


def _add_names(plan: Plan, pair: MapPair) -> None:
    """Add a pair for labels that store names. Spaces count, since the files may hold a stray one."""
    mapping, config, to_masks, new = plan.mapped, plan.config, plan.task.to_masks, pair.new
    # Masks take their ids from the dataset's list, if it has one.
    are_listed = not config.names_found or (to_masks and plan.survey.dataset.class_lists)
    if config.traits.placed_by == "path" and (not new or new.startswith(".") or {"/", "\\"} & set(new)):
        raise pair.refusal("NEW must be a plain name for a folder.")
    if _leaves_out(pair, config) and to_masks and config.traits.void_name:
        new = config.traits.void_name
    elif _leaves_out(pair, config):
        new = pair.old
        mapping.left_out.add(pair.old)
    elif are_listed and new != config.traits.void_name:
        if new.isdecimal() and new not in config.names().values():
            new = config.names().get(int(new), new)
            if new != pair.old and any(one.old == new != one.new for one in pairs_in(plan.task.maps)):
                raise pair.refusal(
                    f"that id is called `{new}`. If that is meant, write the name. Otherwise {NEW_ORDER}"
                )
        _class_ids(new, pair, config)
    _add(mapping.values, pair.old, new, pair)


def _color(pair: MapPair, config: Config) -> int | None:
    if not pair.old.startswith("#") or config.unit != "pixel":
        return None
    if not HEX_COLOR.fullmatch(pair.old):
        raise pair.refusal("write a color as #rrggbb, such as #ff8000.")
    return int(pair.old[1:], 16)


def _number(text: str) -> Value | None:
    text = text.removeprefix(AS_ID)
    try:
        return int(text) if text.lstrip("-").isdigit() else plain_float(float(text))
    except ValueError:
        return None


def _unmarked(name: str) -> str:
    number = name.removeprefix(AS_NAME)
    return number if number.isdecimal() else name


def _place(pair: MapPair, config: Config) -> Place:
    """Return the config's class that NEW is."""
    if _leaves_out(pair, config):
        return LEFT_OUT
    number = _number(pair.new)
    if number is None:
        return _class_ids(pair.new, pair, config)[0]
    if config.traits.classes_by == "category" and config.category_ids != "raw" and isinstance(number, int):
        number -= 1
    place = stands_for(number, config)
    if place is None:
        raise pair.refusal(f"{pair.new} is no class of the config.")
    return place


def _class_ids(name: str, pair: MapPair, config: Config) -> list[int]:
    """Return the id of the class of this name, or the ignore indices."""
    name = _unmarked(name)
    ids = [class_id for class_id in config.classes if config.class_name(class_id) == name]
    if len(ids) > 1:
        raise pair.refusal(f"the classes {ids[0]} and {ids[1]} are both `{name}`. Give the id.")
    if not ids and name == LEFT_OUT:
        ids = list(config.ignore_index)
    if not ids:
        names = [config.class_name(class_id) for class_id in config.classes]
        if not names and name != LEFT_OUT:
            raise pair.refusal(
                "the config names no classes, and another --n-classes sets a dataset's own names aside. Give "
                "numbers, or list the classes to write under `classes` in a file, and name it with --config."
            )
        hint = did_you_mean(name, names)
        if name == LEFT_OUT:
            hint = " Give an ignore index first, such as --ignore-index 255."
        raise pair.refusal(f"no class is named `{name}`.{hint}")
    return ids


def _stored_for(side: str, pair: MapPair, survey: Survey) -> Value:
    """Return the plainest value that labels store for one side of a pair."""
    if (number := _number(side)) is not None:
        return number
    if survey.config.traits.classes_by == "category":
        return _category_id(side, pair, survey)
    found = stored_values(_class_ids(side, pair, survey.config), survey.config)
    if not found:
        raise pair.refusal(f"under this config, no stored value becomes `{side}`.")
    return found[0]


def _category_id(name: str, pair: MapPair, survey: Survey) -> int:
    categories = {category for _, facts in survey.object_labels for category in facts.categories}
    name = _unmarked(name)
    named = [category for category in categories if category.name == name]
    if not named:
        raise pair.refusal(
            f"no class is named `{name}`.{did_you_mean(name, [one.name for one in categories])}"
        )
    # Roboflow's parent of all categories may have the name of one.
    ids = {category.id for category in named if not category.is_parent} or {named[0].id}
    if len(ids) != 1 or any(category.id in ids and category.name != name for category in categories):
        raise pair.refusal(f"the files do not agree on one category id for `{name}`. Give the id.")
    return ids.pop()
