"""Darknet's .data file."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from labelguard._config import scalars
from labelguard._config.layers import Layer
from labelguard._config.nodes import Node
from labelguard._config.schema import MAX_CLASSES
from labelguard._config.textfiles import beside, read_class_list
from labelguard._config.trainers.moved import by_ending, moved_splits, rebased, written_elsewhere
from labelguard._model.config import ClassInfo
from labelguard._model.flaws import Flaw, missing_file
from labelguard._model.trainer import Habits, Relocation, SplitEntry, Trainer
from labelguard._storage import Store

_ENDINGS = (".jpg", ".jpeg", ".png", ".bmp", ".ppm", ".tiff")
_COMMENT = re.compile(r"\s(?:[#;]|//).*")
_SPLITS = ("train", "valid")
_HABITS = Habits(
    image_folders=("images", "JPEGImages"),
    # Darknet's forks differ on `images`.
    labels_also_beside=("images",),
    paths_from_working_directory=True,
    names_its_class_list=True,
    fatal_list_faults=frozenset(),
    plain_boxes=True,
    labeled_endings=(*_ENDINGS, *map(str.upper, _ENDINGS)),
)


def read(store: Store, file: str, text: str) -> Layer | None:
    """Return the settings in a .data file, or None if it names no split."""
    nodes, comment_flaws = _parse(file, text)
    splits = [
        SplitEntry(key, scalars.path(nodes[key], key), nodes[key].line) for key in _SPLITS if key in nodes
    ]
    if not splits:
        return None
    home = posixpath.dirname(file) or "."
    values: dict[str, Any] = {"label_format": "yolo", "root": home}
    # Darknet reads no box at all from a file with the mark.
    values["rules"] = {"byte-order-mark": "error"}
    if "classes" in nodes:
        values["n_classes"] = scalars.integer(nodes["classes"], "classes", 1, MAX_CLASSES)
    names_file = _class_list(store, file, nodes)
    names = read_class_list(store, names_file) if names_file else ()
    flaws = list(_class_list_flaws(file, nodes, names_file, len(names), values.get("n_classes")))
    if names and not flaws:
        values["classes"] = {i: ClassInfo(name) for i, name in enumerate(names)}
    if "train" not in nodes:
        message = "has no `train`, so Darknet does not train on this dataset: add `train = LIST`"
        flaws.append(Flaw(file, message, None, "malformed", ("train",)))
    if moved := moved_splits(store, file, splits):
        flaws.append(written_elsewhere(file, moved))
    values["trainer"] = Trainer(
        file,
        rebased(splits, moved, home),
        (".", home),
        names,
        (*comment_flaws, *flaws),
        habits=_HABITS,
        names_file=names_file,
    )
    return Layer(values, dict.fromkeys(values, file) | {"classes": names_file})


def relocated(store: Store, file: str, text: str, relocation: Relocation) -> dict[str, str]:
    """Return the .data file of a copy, and its class list. Darknet's paths start at the working directory."""
    nodes, _ = _parse(file, text)
    places = {key: relocation.splits.get(scalars.path(nodes[key], key)) for key in _SPLITS if key in nodes}
    texts = {}
    if (names_file := _class_list(store, file, nodes)) and (names := read_class_list(store, names_file)):
        places["names"] = class_list = posixpath.basename(scalars.path(nodes["names"], "names"))
        texts[class_list] = "\n".join(relocation.class_names or names) + "\n"
    lines = text.split("\n")
    if relocation.class_names and "classes" in nodes:
        lines[(nodes["classes"].line or 1) - 1] = f"classes = {len(relocation.class_names)}"
    for key, place in places.items():
        if place:
            lines[(nodes[key].line or 1) - 1] = f"{key} = {posixpath.join(relocation.folder, place)}"
    return {posixpath.basename(file): "\n".join(lines), **texts}


def _parse(file: str, text: str) -> tuple[dict[str, Node], list[Flaw]]:
    """Return the value of each `key = value` line, and a flaw for each comment that does harm.

    Darknet knows only comments that fill a line. It reads a number up to its last digit, and a path whole.
    """
    nodes = {}
    flaws = []
    for number, line in enumerate(text.split("\n"), 1):
        key, equals, value = (part.strip() for part in line.partition("="))
        if not equals or not value or key.startswith(("#", ";")):
            continue
        bare = _COMMENT.sub("", value).rstrip()
        if key == "classes":
            bare = re.split("[#;]", bare)[0]
        elif key in (*_SPLITS, "names") and bare != value:
            message = f"has a comment after `{key}`, which Darknet reads as part of the path: remove it"
            flaws.append(Flaw(file, message, number, "malformed", (key,)))
        nodes[key] = Node(bare, f"{file}, line {number}", line=number)
    return nodes, flaws


def _class_list(store: Store, file: str, nodes: dict[str, Node]) -> str:
    """Return the file that `names` leads to, or ""."""
    if "names" not in nodes:
        return ""
    spelled = scalars.path(nodes["names"], "names")
    places = (store.resolve(spelled), beside(store, file, spelled), *by_ending(store, file, spelled))
    return next((place for place in places if store.kind(place) == "file"), "")


def _class_list_flaws(
    file: str, nodes: dict[str, Node], found: str, n_names: int, n_classes: int | None
) -> Iterator[Flaw]:
    """Yield a flaw if the class list is missing, or of another length."""
    if "names" in nodes and not found:
        absence = f"names the class list {scalars.path(nodes['names'], 'names')}, which is not there"
        yield missing_file(file, absence, absence, nodes["names"].line)
    elif found and n_classes not in (None, n_names):
        disagreement = f"says {n_classes} classes, but {found} names {n_names}"
        yield Flaw(file, disagreement, nodes["classes"].line, "class-map-mismatch", (disagreement,))
