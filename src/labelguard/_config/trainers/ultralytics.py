"""Ultralytics' data.yaml. Its `download` key holds code, which is never run."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._base.paths import absolute_path
from labelguard._config import scalars
from labelguard._config.layers import Layer
from labelguard._config.nodes import MAX_BYTES, Node, from_python, parse_yaml, yaml_scalar
from labelguard._config.overrides import flow
from labelguard._config.schema import KEYS, MAX_CLASSES, read_classes
from labelguard._config.textfiles import beside
from labelguard._config.trainers.moved import by_ending, is_foreign, moved_splits, rebased, written_elsewhere
from labelguard._config.trainers.paths import has_drive, is_absolute
from labelguard._model.config import INDEX_OR_GRAY, ClassInfo
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import Habits, ListFault, Relocation, SplitEntry, Trainer
from labelguard._storage import Store, join, read_limited

_SPLITS = {"train": "train", "val": "val", "validation": "val", "test": "test", "minival": "minival"}
_MISTAKEN_FOR_VAL = "valid"
_OF_THE_TASK = ("kpt_shape", "flip_idx", "channels")
_DEFAULT_MASKS = "masks"
_IGNORED = 255
_HIGHEST_BYTE = 255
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
    splits = _splits(nodes)
    # Without splits it may be a labelguard.yaml with a key misspelled, which deserves its own error.
    labelguard_keys = {*KEYS, "extends"} - {"kpt_shape", "task"}
    if not splits and document.keys() & labelguard_keys:
        return None

    values: dict[str, Any] = {"label_format": "yolo", **_class_map(nodes)}
    if "kpt_shape" in nodes:
        values["kpt_shape"] = KEYS["kpt_shape"](nodes["kpt_shape"], "kpt_shape")
    flaws = [*_absent_splits(file, nodes), *_bad_flips(file, nodes, values.get("kpt_shape"))]
    flaws += [*_refused_tabs(file, text), *_empty_counts(file, document, nodes)]
    flaws += _misread_paths(store, file, text, nodes)
    home = posixpath.dirname(file) or "."
    root = (_base(store, file, nodes["path"], splits) if "path" in nodes else None) or home
    moved = moved_splits(store, file, splits)
    flaws += _stale_paths(store, file, nodes.get("path"), root, moved)
    masks, notes = _masks_folder(store, root, nodes)
    habits = _HABITS
    if masks is not None:
        values |= _mask_task(masks, nodes, values)
        flaws += _bad_targets(file, nodes, values.get("remap", {}))
        extensions = ("png", *sorted(habits.image_extensions - {"png"}))
        habits = habits._replace(
            label_folder=masks, label_extensions=extensions, highest_mask_value=_HIGHEST_BYTE
        )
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


def relocated(store: Store, file: str, text: str, relocation: Relocation) -> dict[str, str]:
    """Return the data.yaml of a copy. Without `path`, the trainer takes the splits from the file's folder."""
    document = _document(file, text)
    left_out = ["path", "download", *(["label_mapping"] if relocation.is_converted else [])]
    values = {key: flow(node, keep_quotes=True) for key, node in document.items()}
    new_values = {key: value for key, value in values.items() if key not in left_out}
    for key in new_values.keys() & {*_SPLITS, _MISTAKEN_FOR_VAL}:
        items = [item for item in scalars.items(document[key]) if not item.is_null]
        spelled = [scalars.path(item, key) for item in items]
        places = [relocation.splits.get(one, one) for one in spelled]
        if places != [item.value for item in items]:
            new_values[key] = _one_or_list(places)
    if _MISTAKEN_FOR_VAL in document and document.keys().isdisjoint(["val", "validation"]):
        new_values["val"] = new_values.pop(_MISTAKEN_FOR_VAL)
    if relocation.class_names:
        new_values["names"] = _names(relocation.class_names)
        if "nc" in document:
            new_values["nc"] = str(len(relocation.class_names))
    # A file that needs no change keeps its comments.
    return {posixpath.basename(file): text if new_values == values else _lines(new_values)}


def merged(
    texts: Mapping[str, str], splits: Mapping[str, Sequence[str]], names: Sequence[str]
) -> tuple[str, str]:
    """Return the name and the text of the data.yaml of several datasets. `texts` has the sources' own."""
    values = {split: _one_or_list(places) for split, places in splits.items()}
    values |= {"nc": str(len(names)), "names": _names(names)}
    for key in _OF_THE_TASK:
        given = {
            flow(node, keep_quotes=True): file
            for file, text in texts.items()
            if re.search(rf"^{key}\s*:", text, re.MULTILINE) and (node := _document(file, text).get(key))
        }
        if len(given) > 1:
            raise ScanError(f"{' and '.join(given.values())} differ in `{key}`, so no model trains on both.")
        if given:
            values[key] = next(iter(given))
    return "data.yaml", _lines(values)


def _document(file: str, text: str) -> dict[str, Node]:
    document = parse_yaml(text, file).value
    assert isinstance(document, dict)
    return document


def _lines(values: Mapping[str, str]) -> str:
    return "".join(f"{yaml_scalar(key)}: {value}\n" for key, value in values.items())


def _one_or_list(paths: Sequence[str]) -> str:
    spelled = list(map(yaml_scalar, paths))
    return spelled[0] if len(spelled) == 1 else f"[{', '.join(spelled)}]"


def _names(names: Sequence[str]) -> str:
    return flow(from_python(names, ""), keep_quotes=True)


def _splits(nodes: dict[str, Node]) -> tuple[SplitEntry, ...]:
    keys = {key: name for key, name in _SPLITS.items() if key in nodes}
    if "val" in keys:
        keys.pop("validation", None)
    if "val" not in keys.values() and _MISTAKEN_FOR_VAL in nodes:
        keys[_MISTAKEN_FOR_VAL] = "val"
    splits = []
    for key, name in keys.items():
        is_list = isinstance(nodes[key].value, list)
        for item in scalars.items(nodes[key]):
            splits.append(SplitEntry(name, scalars.path(item, key), item.line, is_list))
    return tuple(splits)


def _absent_splits(file: str, nodes: dict[str, Node]) -> Iterator[Flaw]:
    """Yield a flaw for each split that the trainer insists on, unless the file is only a class list."""
    if nodes.keys().isdisjoint([*_SPLITS, _MISTAKEN_FOR_VAL, "path"]):
        return
    given = {name for key, name in _SPLITS.items() if key in nodes and nodes[key].value}
    for name in ("train", "val"):
        if name in given:
            continue
        if name == "val" and _MISTAKEN_FOR_VAL in nodes:
            message = f"has `{_MISTAKEN_FOR_VAL}`, and Ultralytics stops unless that key is called `val`"
            yield Flaw(file, message, nodes[_MISTAKEN_FOR_VAL].line, "malformed", (name,))
        else:
            yield Flaw(file, f"has no `{name}`, and Ultralytics stops without it", None, "malformed", (name,))


def _refused_tabs(file: str, text: str) -> Iterator[Flaw]:
    """Yield a flaw if PyYAML, which the trainer uses, stops at a tab that labelguard forgives."""
    import yaml

    if "\t" not in text:
        return
    try:
        for _ in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            pass
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        yield Flaw(
            file,
            "has a tab where YAML needs spaces, and Ultralytics stops at it",
            line,
            "malformed",
            ("tab",),
        )


def _empty_counts(file: str, document: dict[str, Node], nodes: dict[str, Node]) -> Iterator[Flaw]:
    for key in ("nc", "channels"):
        if key in document and key not in nodes:
            message = f"has an empty `{key}`, and Ultralytics stops at it: give it a number, or remove it"
            yield Flaw(file, message, document[key].line, "malformed", (key,))


def _misread_paths(store: Store, file: str, text: str, nodes: dict[str, Node]) -> Iterator[Flaw]:
    """Yield a flaw for each path that the scan forgives, and the trainer takes for another."""
    for key in filter(nodes.__contains__, ("path", "train", "val", "validation", "masks_dir")):
        for item in scalars.items(nodes[key]):
            written = scalars.text(item, key)
            # A path with a drive is stale anyway.
            if "\\" in written and os.sep == "/" and not has_drive(written):
                slip = "a backslash, which separates folders on Windows only"
            elif not written.isascii() and written in text and not _is_in_utf_8(store, file, written):
                slip = "letters that Ultralytics drops, because the file is not saved as UTF-8"
            else:
                continue
            yield Flaw(
                file, f"has a `{key}` with {slip}", item.line, "stale-path", (key, slip), is_fatal=True
            )


def _is_in_utf_8(store: Store, file: str, words: str) -> bool:
    return words in read_limited(store, file, MAX_BYTES).decode(errors="ignore")


def _stored_channels(nodes: dict[str, Node]) -> int | None:
    """Return `channels`, unless the trainer converts every image to so many."""
    if "channels" not in nodes:
        return None
    channels = scalars.integer(nodes["channels"], "channels", 1)
    return None if channels in _CONVERTED_CHANNELS else channels


def _bad_targets(file: str, nodes: dict[str, Node], remap: Mapping[int, int]) -> Iterator[Flaw]:
    """Yield a flaw for each entry of `label_mapping` that the trainer's table of bytes cannot hold."""
    for old, new in remap.items():
        if 0 <= old <= _HIGHEST_BYTE and not 0 <= new <= _HIGHEST_BYTE:
            message = f"maps {old} to {new}, and Ultralytics takes only 0 to 255 or `ignore_label`"
            yield Flaw(file, message, nodes["label_mapping"].line, "malformed", (f"label_mapping {old}",))


def _bad_flips(file: str, nodes: dict[str, Node], kpt_shape: tuple[int, int] | None) -> Iterator[Flaw]:
    """Yield a flaw unless `flip_idx`, if it is given, names each keypoint once."""
    node = nodes.get("flip_idx")
    if node is None or not node.value:
        return
    if kpt_shape is None:
        message = "has a `flip_idx` but no `kpt_shape`, and the pose task stops without it"
        yield Flaw(file, message, node.line, "malformed", ("kpt_shape",))
        return
    count = kpt_shape[0]
    entries = [scalars.word(item) for item in scalars.items(node)]
    if len(entries) != count:
        message = f"has a `flip_idx` of length {len(entries)}, and `kpt_shape` needs {count}"
    elif set(entries) != set(map(str, range(count))):
        message = f"has a `flip_idx` that does not name each keypoint from 0 to {count - 1} once"
    else:
        return
    yield Flaw(file, message, node.line, "malformed", ("flip_idx",))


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


def _base(store: Store, file: str, node: Node, splits: Sequence[SplitEntry]) -> str | None:
    """Return the folder that `path` names, or None if it is not here, as when it is another machine's.

    It may be relative to the file, to the working directory, or to a `datasets` folder. Where the splits lie
    in none of these, nor beside the file, its ending may lead to them.
    """
    spelled = scalars.path(node, "path")
    places = (beside(store, file, spelled), store.resolve(spelled), store.resolve(join("datasets", spelled)))
    folders = [place for place in places if store.kind(place) == "folder"]
    relative = [split.source for split in splits if not is_absolute(split.source)]

    def holds_a_split(folder: str) -> bool:
        return any(store.kind(store.resolve(join(folder, source))) for source in relative)

    if folders:
        return max(folders, key=holds_a_split)
    if holds_a_split(posixpath.dirname(file)):
        return None
    endings = (place for place in by_ending(store, file, spelled) if store.kind(place) == "folder")
    return next((place for place in endings if holds_a_split(place) or not relative), None)


def _stale_paths(
    store: Store, file: str, node: Node | None, root: str, moved: dict[SplitEntry, str]
) -> Iterator[Flaw]:
    """Yield a flaw if `path` or an absolute split does not lead the trainer to where the scan reads."""
    base = None
    # The trainer reads a copy of a bucket or an archive, and nobody knows where that will lie.
    if node and "://" not in file and not store.is_archived(file):
        spelled = scalars.path(node, "path")
        if is_foreign(store, spelled):
            base = SplitEntry("path", spelled, node.line)
        elif not _leads_the_trainer_to(store, spelled, root):
            problem = "which Ultralytics looks for in the working directory"
            message = f"has `path: {spelled}`, {problem}. The data was read from {root}"
            yield Flaw(file, message, node.line, "stale-path", (spelled,))
    if base or moved:
        yield written_elsewhere(file, moved, base, root)


def _leads_the_trainer_to(store: Store, path: str, root: str) -> bool:
    usual = posixpath.normpath(posixpath.join("datasets", path))
    places = (store.resolve(path), store.resolve(usual))
    if found := next((place for place in places if store.kind(place) == "folder"), None):
        return found == root
    # The trainer's own `datasets` folder is a setting, and may be the one that holds the data.
    return absolute_path(root).endswith(f"/{usual}")
