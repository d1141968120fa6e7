"""Finds the labels.txt that says which names LabelMe files may use."""

import posixpath
from collections.abc import Iterable, Iterator

from labelguard._config.textfiles import read_class_list
from labelguard._discover.folder_index import FolderIndex
from labelguard._discover.tree import Tree
from labelguard._storage import join

_NAMES = ("labels.txt", "classes.txt", "class_names.txt")
_IGNORED, _BACKGROUND = "__ignore__", "_background_"


def find_class_lists(tree: Tree, index: FolderIndex, labels: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Return the nearest class list of each folder of labels: beside it, above it, or just above PATH."""
    lists: dict[str, tuple[str, ...]] = {}
    for folder in sorted({posixpath.dirname(label) or "." for label in labels}):
        for path, is_inside in _candidates(tree, index, folder):
            if path in lists:
                break
            lines = read_class_list(tree.store, path)
            # Outside PATH, a list may belong to anything, unless it starts as labelme's do.
            is_ours = is_inside or lines[:1] in ((_IGNORED,), (_BACKGROUND,))
            # labelme's converters give `__ignore__` the id -1.
            names = tuple(line for line in lines if line != _IGNORED)
            if is_ours and names:
                lists[path] = names
                break
    return lists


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
