"""Finds the labels.txt that says which names LabelMe files and VOC XML may use."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from labelguard._base.wording import listed
from labelguard._config.textfiles import read_class_list
from labelguard._discover.folder_index import FolderIndex
from labelguard._discover.tree import Tree
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._storage import join

_NAMES = ("labels.txt", "classes.txt", "class_names.txt")
IGNORED, _BACKGROUND = "__ignore__", "_background_"


def with_name_lists(
    dataset: Dataset, tree: Tree, config: Config, parse: Callable[[Sequence[str]], Sequence[str]] = tuple
) -> Dataset:
    """Return the dataset with the nearest list of each folder of labels: beside it, or up to just above PATH.

    `parse` returns the names in a file's lines, or raises ValueError with the reason to pass it over.
    """
    # Names are what the labels store, so only one list's order can matter, and the config's comes first.
    if config.classes:
        return dataset
    index = FolderIndex(tree)
    lists: dict[str, tuple[str, ...]] = {}
    notes = []
    for folder in sorted({posixpath.dirname(sample.label) or "." for sample in dataset.labeled}):
        for path, is_inside in _candidates(tree, index, folder):
            if path in lists:
                break
            lines = read_class_list(tree.store, path)
            # Outside PATH, a list may belong to anything, unless it starts as labelme's do.
            if not is_inside and lines[:1] not in ((IGNORED,), (_BACKGROUND,)):
                continue
            try:
                # labelme's converters give `__ignore__` the id -1.
                if names := tuple(name for name in parse(lines) if name != IGNORED):
                    lists[path] = names
                    break
            except ValueError as error:
                notes.append(f"{path} was not used: {error}")
    if lists:
        notes.append(f"the class names are those in {listed(list(lists), 2)}")
    return replace(dataset, class_lists=lists).with_notes(notes)


def _candidates(tree: Tree, index: FolderIndex, folder: str) -> Iterator[tuple[str, bool]]:
    """Yield the files that may be a folder's class list, nearest first, and whether each is within PATH."""
    places = [folder]
    # Where single files were named, the tree is empty, and their folder stands for PATH.
    while tree.files and places[-1] != tree.root:
        places.append(posixpath.dirname(places[-1]) or ".")
    inside = len(places)
    # In a bucket, the user may have no right to look outside PATH.
    if "://" not in folder:
        places += tree.worth_trying([tree.store.resolve(join(places[-1], ".."))])
    for depth, place in enumerate(places):
        present = {name.lower(): name for name in index.names(place)}
        for name in _NAMES:
            if name in present and join(place, present[name]) not in index.excluded:
                yield join(place, present[name]), depth < inside
