"""Ultralytics' data.yaml. Its `download` key holds code, and is never looked at."""

import posixpath
from typing import Any

from labelguard._config import scalars
from labelguard._config.layers import Layer
from labelguard._config.nodes import Node, parse_yaml
from labelguard._config.schema import KEYS, MAX_CLASSES, read_classes
from labelguard._config.textfiles import beside
from labelguard._model.config import ClassInfo, Split, Trainer
from labelguard._storage import Store, join

_SPLITS = {"train": "train", "val": "val", "validation": "val", "test": "test", "minival": "minival"}
_IGNORED = 255


def read(store: Store, file: str, text: str) -> Layer | None:
    document = parse_yaml(text, file).value
    if not isinstance(document, dict) or not document.keys() & {"names", "nc"}:
        return None
    nodes = {key: node for key, node in document.items() if not node.is_null}
    splits = tuple(
        Split(name, scalars.path(item, key), item.line)
        for key, name in _SPLITS.items()
        if key in nodes
        for item in scalars.items(nodes[key])
    )
    # Without splits it may be a labelguard.yaml with a key misspelled, which deserves its own error.
    if not splits and document.keys() & {*KEYS, "extends"} - {"kpt_shape"}:
        return None

    values: dict[str, Any] = {"label_format": "yolo", **_class_map(nodes)}
    if "kpt_shape" in nodes:
        values["kpt_shape"] = KEYS["kpt_shape"](nodes["kpt_shape"], "kpt_shape")
    if "masks_dir" in nodes:
        values |= _mask_task(nodes, values)
    home = posixpath.dirname(file) or "."
    base = _base(store, file, nodes["path"]) if "path" in nodes else None
    names = tuple(info.name or "" for info in values.get("classes", {}).values())
    values |= {
        "root": base or home,
        "trainer": Trainer(file, splits, (base or home, home), names),
    }
    return Layer(values, dict.fromkeys(values, file))


def _class_map(nodes: dict[str, Node]) -> dict[str, Any]:
    count = scalars.integer(nodes["nc"], "nc", 1, MAX_CLASSES) if "nc" in nodes else None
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
    masks = scalars.path(nodes["masks_dir"], "masks_dir").strip("/")
    task: dict[str, Any] = {"label_format": "masks", "ignore_index": (_IGNORED,), "labels": f"**/{masks}"}
    if "label_mapping" in nodes:
        entries = scalars.by_integer(nodes["label_mapping"], "label_mapping", "{7: 0}")
        task["remap"] = {
            old: _IGNORED
            if new.is_null or scalars.word(new) == "ignore_label"
            else scalars.integer(new, "label_mapping")
            for old, new in entries.items()
        }
    # One name means one sigmoid output, and so two classes.
    if len(values.get("classes", ())) == 1 or values.get("n_classes") == 1:
        task |= {
            "n_classes": 2,
            "classes": {0: ClassInfo("background"), 1: values.get("classes", [ClassInfo()])[0]},
        }
    return task


def _base(store: Store, file: str, node: Node) -> str | None:
    """`path` is relative to the working directory or to a datasets folder, and often another machine's."""
    spelled = scalars.path(node, "path")
    places = (beside(store, file, spelled), store.resolve(spelled), store.resolve(join("datasets", spelled)))
    return next((place for place in places if store.kind(place) == "folder"), None)
