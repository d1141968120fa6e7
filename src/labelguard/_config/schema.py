"""The config's keys, and how each is read."""

from collections.abc import Callable
from typing import Any, get_args

from labelguard._base.wording import did_you_mean
from labelguard._config import scalars
from labelguard._config.nodes import Node
from labelguard._model.config import ClassInfo, Color, ReadAs
from labelguard._model.label_formats import LABEL_FORMATS

MAX_CLASSES = 1_000_000
PATH_KEYS = ("root", "labels", "images", "lists", "exclude", "group")

# What other tools call these keys; too far off for a spelling match.
_OTHER_NAMES = {
    "nc": "n_classes",
    "num_labels": "n_classes",
    "names": "classes",
    "class_names": "classes",
    "ignore": "ignore_index",
    "masks": "labels",
    "path": "root",
    "label_map": "remap",
}


def _ignore_index(node: Node, key: str) -> tuple[int, ...]:
    if scalars.word(node).lower() == "none":
        return ()
    return tuple(dict.fromkeys(scalars.integer(item, key) for item in scalars.items(node)))


def _class_info(node: Node, key: str) -> ClassInfo:
    """Read one class: a name, or a mapping with a name and a color."""
    if not isinstance(node.value, dict):
        return ClassInfo(scalars.text(node, f"{key} name"))
    fields = dict(scalars.mapping(node, key, "{name: road}"))
    name_node = fields.pop("name", None)
    color_node = fields.pop("color", None) or fields.pop("colour", None)
    for extra, value in fields.items():
        value.fail(
            f"a class has a `name` and a `color`, not `{extra}`.{did_you_mean(extra, ['name', 'color'])}"
        )
    name = None
    if name_node:
        name = scalars.text(name_node, "name")
    color = None
    if color_node:
        color = scalars.color(color_node, "color")
    return ClassInfo(name, color)


def read_classes(node: Node, key: str) -> dict[int, ClassInfo]:
    """Read a list of classes, or a mapping from ids to classes."""
    if isinstance(node.value, str):
        hint = ""
        if node.value.isdigit():
            hint = " For a number of classes, use `n_classes`."
        scalars.reject(node, key, "a list of names, or a mapping from ids to names", hint)
    if not node.value:
        node.fail(f"`{key}` is empty.")
    if isinstance(node.value, list):
        return {i: _class_info(item, key) for i, item in enumerate(node.value)}
    entries = scalars.by_integer(node, key, "{0: road}")
    return {i: _class_info(entries[i], key) for i in sorted(entries)}


def _colors(node: Node, key: str) -> tuple[Color, ...]:
    """Read a list of colors. A list of plain numbers is one color."""
    entries = scalars.items(node)
    if entries and all(scalars.word(entry).isdigit() for entry in entries):
        entries = [node]
    return tuple(scalars.color(entry, key) for entry in entries)


def _remap(node: Node, key: str) -> dict[int, int]:
    return {old: scalars.integer(new, key) for old, new in scalars.by_integer(node, key, "{7: 0}").items()}


def _keypoint_shape(node: Node, key: str) -> tuple[int, int]:
    sides = scalars.items(node)
    if len(sides) != 2:
        scalars.reject(node, key, "the number of keypoints and of numbers for each, such as [17, 3]")
    return scalars.integer(sides[0], key, 1, MAX_CLASSES), scalars.integer(sides[1], key, 2, 3)


def _paths(node: Node, key: str) -> tuple[str, ...]:
    return tuple(scalars.path(item, key) for item in scalars.items(node))


def _group(node: Node, key: str) -> str:
    pattern = scalars.path(node, key)
    if "{group}" not in pattern:
        scalars.reject(node, key, 'a pattern with {group} in it, such as "{group}_frame*"')
    return pattern


def _rules(node: Node, key: str) -> dict[str, str | None]:
    """Read each rule's level. The names are checked when a dataset is opened, where the rules are known."""
    levels: dict[str, str | None] = {}
    for name, level in scalars.mapping(node, key, "{unused-class: off}").items():
        if level.is_null:
            levels[name] = None
        elif scalars.word(level).lower() == "false":
            # A YAML 1.1 tool that rewrites the file turns a bare `off` into `false`.
            levels[name] = "off"
        else:
            levels[name] = scalars.choice(level, name, ("error", "warning", "off"))
    return levels


KEYS: dict[str, Callable[[Node, str], Any]] = {
    "root": scalars.path,
    "label_format": lambda node, key: scalars.choice(node, key, LABEL_FORMATS),
    "n_classes": lambda node, key: scalars.integer(node, key, 1, MAX_CLASSES),
    "ignore_index": _ignore_index,
    "classes": read_classes,
    "ignore_colors": _colors,
    "read_as": lambda node, key: scalars.choice(node, key, get_args(ReadAs)),
    "threshold": scalars.number,
    "reduce_zero_label": scalars.boolean,
    "remap": _remap,
    "remap_default": scalars.integer,
    "labels": scalars.path,
    "images": scalars.path,
    "lists": _paths,
    "unlabeled_splits": lambda node, key: tuple(scalars.text(item, key) for item in scalars.items(node)),
    "group": _group,
    "exclude": _paths,
    "category_ids": lambda node, key: scalars.choice(node, key, ("contiguous", "listed", "raw")),
    "task": lambda node, key: scalars.choice(node, key, ("detect", "segment", "pose", "obb")),
    "kpt_shape": _keypoint_shape,
    "array_key": scalars.text,
    "channel_axis": lambda node, key: scalars.choice(node, key, ("first", "last", "none")),
    "max_pixels": lambda node, key: scalars.integer(node, key, 1),
    "rules": _rules,
}


def read_setting(key: str, node: Node) -> Any:
    """Return the key's value, or None if the node clears it."""
    if key == "extends":
        node.fail("`extends` works only inside a config file. Choose the config with --config.")
    if key not in KEYS:
        node.fail(f"unknown key `{key}`.{_unknown_key_hint(key)}")
    if node.is_null:
        return None
    return KEYS[key](node, key)


def _unknown_key_hint(key: str) -> str:
    if key in _OTHER_NAMES:
        return f" Did you mean `{_OTHER_NAMES[key]}`?"
    return did_you_mean(key, [*KEYS, "extends"]) or f" The keys are: {', '.join(KEYS)}."
