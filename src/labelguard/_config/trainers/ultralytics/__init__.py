"""Ultralytics' data.yaml. Its `download` key holds code, which is never run."""

import posixpath
from typing import Any

from msgspec.structs import replace

from labelguard._config import scalars
from labelguard._config.layers import Layer
from labelguard._config.nodes import Node, parse_yaml
from labelguard._config.schema import KEYS, MAX_CLASSES, read_classes
from labelguard._config.trainers.moved import moved_splits, rebased
from labelguard._config.trainers.ultralytics.checks import HIGHEST_BYTE, malformed_keys
from labelguard._config.trainers.ultralytics.places import (
    base_folder,
    misread_paths,
    read_splits,
    stale_paths,
)
from labelguard._config.trainers.ultralytics.rewriting import merged, relocated
from labelguard._model.config import INDEX_OR_GRAY, ClassInfo
from labelguard._model.trainer import Habits, ListFault, Trainer
from labelguard._storage import Store, join

__all__ = ["merged", "read", "relocated"]

_DEFAULT_MASKS = "masks"
_IGNORED = 255
_CONVERTED_CHANNELS = (1, 3)
_HABITS = Habits(
    optional_splits=("test", "minival"),
    fatal_list_faults=frozenset(
        [ListFault.ENCODING, ListFault.PADDING, ListFault.INVISIBLE, ListFault.BACKSLASH]
    ),
    refuses_mixed_rows=True,
    drops_repeated_rows=True,
    image_extensions=frozenset(
        ["avif", "bmp", "dng", "heic", "heif", "jp2", "jpeg", "jpg", "mpo", "png", "tif", "tiff", "webp"]
    ),
    skips_hidden_images=True,
    refused_image_types=("GIF", "PPM"),
    shortest_image_side=10,
    turns_images=True,
)


def read(store: Store, file: str, text: str) -> Layer | None:
    """Return the settings in a data.yaml, or None if the text is not one."""
    document = parse_yaml(text, file).value
    if not isinstance(document, dict) or not document.keys() & {"names", "nc"}:
        return None
    nodes = {key: node for key, node in document.items() if not node.is_null and node.value != "None"}
    splits = read_splits(nodes)
    # Without splits it may be a labelguard.yaml with a key misspelled, which deserves its own error.
    labelguard_keys = {*KEYS, "extends"} - {"kpt_shape", "task"}
    if not splits and document.keys() & labelguard_keys:
        return None

    values: dict[str, Any] = {"label_format": "yolo", **_class_map(nodes)}
    if "kpt_shape" in nodes:
        values["kpt_shape"] = KEYS["kpt_shape"](nodes["kpt_shape"], "kpt_shape")
    home = posixpath.dirname(file) or "."
    root = (base_folder(store, file, nodes["path"], splits) if "path" in nodes else None) or home
    moved = moved_splits(store, file, splits)
    masks, notes = _masks_folder(store, root, nodes)
    habits = _HABITS
    if masks is not None:
        values |= _mask_task(masks, nodes, values)
        extensions = ("png", *sorted(habits.image_extensions - {"png"}))
        habits = replace(
            habits, label_folder=masks, label_extensions=extensions, highest_mask_value=HIGHEST_BYTE
        )
    flaws = malformed_keys(file, text, document, nodes, values)
    flaws += [
        *misread_paths(store, file, text, nodes),
        *stale_paths(store, file, nodes.get("path"), root, moved),
    ]
    names = tuple(info.name or "" for info in values.get("classes", {}).values())
    values["root"] = root
    values["trainer"] = Trainer(
        file,
        rebased(splits, moved, root),
        (root, home),
        names,
        tuple(flaws),
        labels=values.get("labels"),
        channels=_stored_channels(nodes),
        habits=habits,
        can_download="download" in nodes,
        notes=notes,
    )
    return Layer(values, dict.fromkeys(values, file))


def _stored_channels(nodes: dict[str, Node]) -> int | None:
    """Return `channels`, unless the trainer converts every image to so many."""
    if "channels" not in nodes:
        return None
    channels = scalars.integer(nodes["channels"], "channels", 1)
    return None if channels in _CONVERTED_CHANNELS else channels


def _class_map(nodes: dict[str, Node]) -> dict[str, Any]:
    """Return the setting that `names` or `nc` stands for. Raise ScanError if the two disagree."""
    count = None
    if "nc" in nodes:
        count = scalars.integer(nodes["nc"], "nc", 1, MAX_CLASSES)
    if "names" not in nodes:
        return {"n_classes": count}
    classes = read_classes(_with_nameless(nodes["names"]), "names")
    if list(classes) != list(range(len(classes))):
        nodes["names"].fail(
            f"the ids in `names` must run from 0 to {len(classes) - 1}, and they start at {min(classes)} "
            f"and end at {max(classes)}."
        )
    if count not in (None, len(classes)):
        nodes["nc"].fail(f"`nc` is {count}, but `names` has {len(classes)} classes. They must agree.")
    return {"classes": classes}


def _with_nameless(names: Node) -> Node:
    """Return `names` with a class that has no name for each blank entry, which the trainer allows."""

    def entry(node: Node) -> Node:
        is_blank = isinstance(node.value, str) and not node.value.strip()
        return Node({}, node.where) if is_blank else node

    if isinstance(names.value, list):
        return Node(list(map(entry, names.value)), names.where)
    if isinstance(names.value, dict):
        return Node({key: entry(node) for key, node in names.value.items()}, names.where)
    return names


def _masks_folder(store: Store, root: str, nodes: dict[str, Node]) -> tuple[str | None, tuple[str, ...]]:
    """Return the folder of masks if they are the labels to check, and a note if they are passed over."""
    if "masks_dir" in nodes:
        return scalars.path(nodes["masks_dir"], "masks_dir").strip("/"), ()
    if any(store.kind(join(root, name)) != "folder" for name in (_DEFAULT_MASKS, "images")):
        return None, ()
    # With both kinds of label, the task decides, and the file does not name the task.
    if store.kind(join(root, "labels")) == "folder":
        folder = join(root, _DEFAULT_MASKS)
        return None, (f"the semantic task reads {folder} instead: `masks_dir: {_DEFAULT_MASKS}` checks that",)
    return _DEFAULT_MASKS, ()


def _mask_task(masks: str, nodes: dict[str, Node], values: dict[str, Any]) -> dict[str, Any]:
    """Return the settings for semantic segmentation from the folder `masks`."""
    task: dict[str, Any] = {"label_format": "masks", "ignore_index": (_IGNORED,), "labels": f"**/{masks}"}
    task["read_as"] = INDEX_OR_GRAY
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
