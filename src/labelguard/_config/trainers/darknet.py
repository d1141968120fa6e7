"""Darknet's .data file."""

import posixpath
from typing import Any

from labelguard._config import scalars
from labelguard._config.layers import Layer
from labelguard._config.nodes import Node
from labelguard._config.schema import MAX_CLASSES
from labelguard._config.textfiles import beside, read_class_list
from labelguard._model.config import ClassInfo, Split, Trainer
from labelguard._storage import Store


def read(store: Store, file: str, text: str) -> Layer | None:
    nodes = {}
    for number, line in enumerate(text.split("\n"), 1):
        key, equals, value = line.partition("=")
        if equals and value.strip() and not line.lstrip().startswith(("#", ";")):
            nodes[key.strip()] = Node(value.strip(), f"{file}, line {number}")
    if not nodes.keys() & {"train", "valid"}:
        return None
    home = posixpath.dirname(file) or "."
    splits = [
        Split(key, scalars.path(nodes[key], key), nodes[key].line)
        for key in ("train", "valid")
        if key in nodes
    ]
    values: dict[str, Any] = {"label_format": "yolo", "root": home}
    if "classes" in nodes:
        values["n_classes"] = scalars.integer(nodes["classes"], "classes", 1, MAX_CLASSES)

    names: tuple[str, ...] = ()
    faults = []
    if node := nodes.get("names"):
        spelled = scalars.path(node, "names")
        places = (
            store.resolve(spelled),
            beside(store, file, spelled),
            beside(store, file, posixpath.basename(spelled)),
        )
        if found := next((place for place in places if store.kind(place) == "file"), None):
            names = read_class_list(store, found)
        else:
            faults.append(("missing-file", node.line, f"names the class list {spelled}, which is not there"))
        if found and len(names) != values.get("n_classes", len(names)):
            disagreement = f"says {values['n_classes']} classes, but {found} names {len(names)}"
            faults.append(("class-map-mismatch", nodes["classes"].line, disagreement))
        elif names:
            values["classes"] = {i: ClassInfo(name) for i, name in enumerate(names)}
    values["trainer"] = Trainer("darknet", file, tuple(splits), (".", home), names, tuple(faults))
    return Layer(values, dict.fromkeys(values, file))
