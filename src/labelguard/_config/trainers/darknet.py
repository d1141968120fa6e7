"""Darknet's .data file."""

import posixpath
from typing import Any

from labelguard._config import scalars
from labelguard._config.layers import Layer
from labelguard._config.nodes import Node
from labelguard._config.schema import MAX_CLASSES
from labelguard._config.textfiles import beside, read_class_list
from labelguard._model.config import ClassInfo, Habits, Split, Trainer
from labelguard._model.flaws import Flaw, missing_file
from labelguard._storage import Store

_HABITS = Habits(
    image_folders=("images", "JPEGImages"),
    # Darknet's forks differ on `images`.
    labels_also_beside=("images",),
    paths_from_working_directory=True,
    names_its_class_list=True,
)


def read(store: Store, file: str, text: str) -> Layer | None:
    nodes = {}
    for number, line in enumerate(text.split("\n"), 1):
        key, equals, value = line.partition("=")
        if equals and value.strip() and not line.lstrip().startswith(("#", ";")):
            nodes[key.strip()] = Node(value.strip(), f"{file}, line {number}", line=number)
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
    flaws = []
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
            absence = f"names the class list {spelled}, which is not there"
            flaws.append(missing_file(file, absence, absence, node.line))
        if found and len(names) != values.get("n_classes", len(names)):
            disagreement = f"says {values['n_classes']} classes, but {found} names {len(names)}"
            flaws.append(
                Flaw(file, disagreement, nodes["classes"].line, "class-map-mismatch", (disagreement,))
            )
        elif names:
            values["classes"] = {i: ClassInfo(name) for i, name in enumerate(names)}
    values["trainer"] = Trainer(file, tuple(splits), (".", home), names, tuple(flaws), habits=_HABITS)
    return Layer(values, dict.fromkeys(values, file))
