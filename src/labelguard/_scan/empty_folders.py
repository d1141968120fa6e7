"""Finds the folders that were made for a split, and hold nothing."""

import posixpath

from labelguard._discover.folders import split_of, without_splits
from labelguard._discover.tree import Tree
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset


def empty_split_folders(tree: Tree, dataset: Dataset, config: Config) -> dict[str, str]:
    """Return the split of each empty folder that lies beside another split's samples, and is named alike."""
    # Where the user or a trainer's file names the folders, no others matter.
    if config.is_given("labels") or (config.trainer and config.trainer.splits):
        return {}
    empty = {
        folder: split
        for folder in tree.empty_folders()
        if (split := split_of(folder)) and not split_of(posixpath.dirname(folder))
    }
    if not empty:
        return {}
    paths = (path for one in dataset.labeled if one.split for path in (one.label, *one.images))
    folders = {tree.relative(posixpath.dirname(path) or ".") for path in paths}
    in_use = {without_splits(_top(folder)) for folder in folders if split_of(folder)}
    return {tree.shown(folder): split for folder, split in empty.items() if without_splits(folder) in in_use}


def _top(folder: str) -> str:
    """Return the highest folder on this path that names its split."""
    while split_of(parent := posixpath.dirname(folder)):
        folder = parent
    return folder
