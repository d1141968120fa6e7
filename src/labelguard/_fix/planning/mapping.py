"""Reads the values of `--map`: numbers, colors and the names of classes."""

import re
from collections.abc import Sequence

from labelguard._base.errors import ScanError
from labelguard._base.wording import did_you_mean
from labelguard._model.change import UserMap
from labelguard._model.value_map import Status, Value, plain_float
from labelguard._survey import Survey

_COLOR = re.compile(r"#[0-9a-fA-F]{6}")
_IGNORED = "ignore"


def parse_mapping(words: Sequence[str], survey: Survey) -> UserMap:
    """Return the mapping in stored values, or raise ScanError."""
    mapping = UserMap({}, {})
    for word in words:
        if survey.config.traits.classes_by == "name":
            _add(mapping.values, *_sides(word, "with names, such as --map Cat=cat"), word)
            continue
        # A comma parts several pairs, unless it is in a name.
        parts = word.split(",")
        for pair in parts if all("=" in part for part in parts) else [word]:
            _add_pair(mapping, pair, survey)
    return mapping


def _sides(word: str, form: str) -> tuple[str, str]:
    old, _, new = word.partition("=")
    if not old or not new:
        raise ScanError(f"--map {word}: write it as OLD=NEW {form}.")
    return old, new


def _add(table: dict[Value, Value] | dict[int, int], old: Value, new: Value, word: str) -> None:
    if table.setdefault(old, new) != new:  # type: ignore[arg-type]
        raise ScanError(f"--map gives {word.partition('=')[0]} two new values.")


def _add_pair(mapping: UserMap, pair: str, survey: Survey) -> None:
    old, new = map(str.strip, _sides(pair, 'such as --map 255=1, --map "#ff0000=car" or --map van=car'))
    target = _number(new)
    if target is None:
        target = _stored_values(new, pair, survey)[0]
    if not isinstance(target, int):
        raise ScanError(f"--map {pair}: write it as OLD=NEW with a whole NEW, such as --map 255=1.")
    if old.startswith("#") and survey.config.unit == "pixel":
        if not _COLOR.fullmatch(old):
            raise ScanError(f"--map {pair}: write a color as #rrggbb, such as #ff8000.")
        _add(mapping.colors, int(old[1:], 16), target, pair)
    elif (number := _number(old)) is not None:
        _add(mapping.values, number, target, pair)
    else:
        for stored in _stored_values(old, pair, survey):
            _add(mapping.values, stored, target, pair)


def _number(text: str) -> Value | None:
    try:
        return int(text) if text.lstrip("-").isdigit() else plain_float(float(text))
    except ValueError:
        return None


def _stored_values(name: str, pair: str, survey: Survey) -> list[int]:
    """Return the values that labels store for the class of this name, with the plainest first."""
    config = survey.config
    ids = [class_id for class_id in config.classes if config.class_name(class_id) == name]
    if len(ids) > 1:
        raise ScanError(f"--map {pair}: the classes {ids[0]} and {ids[1]} are both `{name}`. Give the id.")
    if not ids and name == _IGNORED and config.ignore_index:
        ids = list(config.ignore_index)
    if not ids:
        names = [config.class_name(class_id) for class_id in config.classes]
        hint = did_you_mean(name, names) if names else " The config names no classes: give numbers."
        if name == _IGNORED:
            hint = " Give an ignore index first, such as --ignore-index 255."
        raise ScanError(f"--map {pair}: no class is named `{name}`.{hint}")
    if config.traits.classes_by == "category":
        return [_category_id(name, pair, survey)]
    candidates = dict.fromkeys([*ids, *(class_id + 1 for class_id in ids), *config.remap, 0, 255])
    found = [value for value in candidates if stands_for(value, survey) in ids]
    if not found:
        raise ScanError(f"--map {pair}: under this config, no stored value becomes `{name}`.")
    return found


def stands_for(stored: Value, survey: Survey) -> int | None:
    """Return the class or the ignore index that a stored id becomes, if it becomes either."""
    value, status = survey.id_map.apply(stored)
    return int(value) if status <= Status.IGNORED else None


def _category_id(name: str, pair: str, survey: Survey) -> int:
    categories = {category for _, facts in survey.object_labels for category in facts.categories}
    ids = {category.id for category in categories if category.name == name}
    if len(ids) != 1 or any(category.id in ids and category.name != name for category in categories):
        raise ScanError(f"--map {pair}: the files do not agree on one category id for `{name}`. Give the id.")
    return ids.pop()
