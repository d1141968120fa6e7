"""Where a data.yaml leads the scan, and where that differs from where it leads the trainer."""

import os
import posixpath
from collections.abc import Iterator, Sequence

from labelguard._base.paths import absolute_path
from labelguard._config import scalars
from labelguard._config.nodes import MAX_BYTES, Node
from labelguard._config.textfiles import beside
from labelguard._config.trainers.moved import by_ending, is_foreign, written_elsewhere
from labelguard._config.trainers.paths import has_drive, is_absolute
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import SplitEntry
from labelguard._storage import Store, join, read_limited

SPLITS = {"train": "train", "val": "val", "validation": "val", "test": "test", "minival": "minival"}
MISTAKEN_FOR_VAL = "valid"


def read_splits(nodes: dict[str, Node]) -> tuple[SplitEntry, ...]:
    keys = {key: name for key, name in SPLITS.items() if key in nodes}
    if "val" in keys:
        keys.pop("validation", None)
    if "val" not in keys.values() and MISTAKEN_FOR_VAL in nodes:
        keys[MISTAKEN_FOR_VAL] = "val"
    splits = []
    for key, name in keys.items():
        is_list = isinstance(nodes[key].value, list)
        for item in scalars.items(nodes[key]):
            splits.append(SplitEntry(name, scalars.path(item, key), item.line, is_list))
    return tuple(splits)


def base_folder(store: Store, file: str, node: Node, splits: Sequence[SplitEntry]) -> str | None:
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


def stale_paths(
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


def misread_paths(store: Store, file: str, text: str, nodes: dict[str, Node]) -> Iterator[Flaw]:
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
