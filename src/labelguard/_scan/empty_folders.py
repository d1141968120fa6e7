"""Finds the folders that were made for a split, and hold nothing."""

import posixpath

from labelguard._discover.folders import split_of, without_splits
from labelguard._discover.tree import Tree, is_under
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset


def empty_split_folders(tree: Tree, dataset: Dataset, config: Config) -> dict[str, str]:
    """Return the split of each empty folder that lies beside another split's samples, and is named alike."""
    # Where the user or a trainer's file names the folders, no others matter.
    if (config.labels and "labels" not in config.preferences) or (config.trainer and config.trainer.splits):
        return {}
    empty = {
        folder: split
        for folder, names in tree.files.items()
        if not any(map(_is_content, names)) and not split_of(posixpath.dirname(folder))
        if (split := split_of(folder)) and not _has_content(tree, folder)
    }
    if not empty:
        return {}
    paths = (path for one in dataset.labeled if one.split for path in (one.label, *one.images))
    folders = {tree.relative(posixpath.dirname(path) or ".") for path in paths}
    in_use = {without_splits(_top(folder)) for folder in folders if split_of(folder)}
    return {tree.shown(folder): split for folder, split in empty.items() if without_splits(folder) in in_use}


def _is_content(name: str) -> bool:
    """False for what keeps an empty folder in git, and for the cache that a trainer leaves behind."""
    return not name.startswith(".") and not name.endswith(".cache")


def _has_content(tree: Tree, top: str) -> bool:
    """True if anything lies below the folder, even if it is excluded or could not be listed."""
    filled = (folder for folder, names in tree.files.items() if any(map(_is_content, names)))
    return any(is_under(path, top) for path in (*filled, *tree.excluded, *tree.problems, *tree.skipped))


def _top(folder: str) -> str:
    """Return the highest folder on this path that names its split."""
    while split_of(parent := posixpath.dirname(folder)):
        folder = parent
    return folder
