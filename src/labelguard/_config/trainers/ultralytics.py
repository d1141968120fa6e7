"""Ultralytics' data.yaml. Its `download` key holds code, and is never looked at."""

import posixpath
from typing import Any

from labelguard._config import scalars
from labelguard._config.layers import Layer
from labelguard._config.nodes import Node, parse_yaml
from labelguard._config.schema import KEYS, MAX_CLASSES, read_classes
from labelguard._config.textfiles import beside
from labelguard._model.config import ClassInfo
from labelguard._model.trainer import Split, Trainer
from labelguard._storage import Store, join

_SPLITS = {"train": "train", "val": "val", "validation": "val", "test": "test", "minival": "minival"}
_IGNORED = 255


def read(store: Store, file: str, text: str) -> Layer | None:
    """Return the settings in a data.yaml, or None if the text is not one."""
    document = parse_yaml(text, file).value
    if not isinstance(document, dict) or not document.keys() & {"names", "nc"}:
        return None
    nodes = {key: node for key, node in document.items() if not node.is_null}
    splits = _splits(nodes)
    # Without splits it may be a labelguard.yaml with a key misspelled, which deserves its own error.
    labelguard_keys = {*KEYS, "extends"} - {"kpt_shape"}
    if not splits and document.keys() & labelguard_keys:
        return None

    values: dict[str, Any] = {"label_format": "yolo", **_class_map(nodes)}
    if "kpt_shape" in nodes:
        values["kpt_shape"] = KEYS["kpt_shape"](nodes["kpt_shape"], "kpt_shape")
    if "masks_dir" in nodes:
        values |= _mask_task(nodes, values)
    home = posixpath.dirname(file) or "."
    root = home
    if "path" in nodes:
        root = _base(store, file, nodes["path"]) or home
    names = tuple(info.name or "" for info in values.get("classes", {}).values())
    values["root"] = root
    values["trainer"] = Trainer(file, splits, (root, home), names)
    return Layer(values, dict.fromkeys(values, file))


def _splits(nodes: dict[str, Node]) -> tuple[Split, ...]:
    splits = []
    for key, name in _SPLITS.items():
        if key in nodes:
            for item in scalars.items(nodes[key]):
                splits.append(Split(name, scalars.path(item, key), item.line))
    return tuple(splits)


def _class_map(nodes: dict[str, Node]) -> dict[str, Any]:
    """Return the setting that `names` or `nc` stands for. Raise ScanError if the two disagree."""
    count = None
    if "nc" in nodes:
        count = scalars.integer(nodes["nc"], "nc", 1, MAX_CLASSES)
    if "names" not in nodes:
        return {"n_classes": count}
    classes = read_classes(nodes["names"], "names")
    if list(classes) != list(range(len(classes))):
        nodes["names"].fail(
            f"the ids in `names` must run from 0 to {len(classes) - 1}, and they start at {min(classes)} "
            f"and end at {max(classes)}."
        )
    if count not in (None, len(classes)):
        nodes["nc"].fail(f"`nc` is {count}, but `names` has {len(classes)} classes. They must agree.")
    return {"classes": classes}


def _mask_task(nodes: dict[str, Node], values: dict[str, Any]) -> dict[str, Any]:
    """Return the settings for semantic segmentation, which `masks_dir` turns on."""
    masks = scalars.path(nodes["masks_dir"], "masks_dir").strip("/")
    task: dict[str, Any] = {"label_format": "masks", "ignore_index": (_IGNORED,), "labels": f"**/{masks}"}
    if "label_mapping" in nodes:
        entries = scalars.by_integer(nodes["label_mapping"], "label_mapping", "{7: 0}")
        task["remap"] = {old: _mapped_id(new) for old, new in entries.items()}
    # One name means one sigmoid output, and so two classes.
    if len(values.get("classes", ())) == 1 or values.get("n_classes") == 1:
        foreground = values.get("classes", {0: ClassInfo()})[0]
        task["n_classes"] = 2
        task["classes"] = {0: ClassInfo("background"), 1: foreground}
    return task


def _mapped_id(node: Node) -> int:
    """Return the id that an entry of `label_mapping` maps to."""
    if node.is_null or scalars.word(node) == "ignore_label":
        return _IGNORED
    return scalars.integer(node, "label_mapping")


def _base(store: Store, file: str, node: Node) -> str | None:
    """Return the folder that `path` names, or None if it is not here, as when it is another machine's.

    It may be relative to the file, to the working directory, or to a `datasets` folder.
    """
    spelled = scalars.path(node, "path")
    places = (beside(store, file, spelled), store.resolve(spelled), store.resolve(join("datasets", spelled)))
    return next((place for place in places if store.kind(place) == "folder"), None)
