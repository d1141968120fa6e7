"""Which labels a class file speaks for, going by where it lies."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate

from labelguard._discover.folders import read_segment, roles_in
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension
from labelguard._discover.tree import Tree, is_under
from labelguard._model.dataset import Dataset
from labelguard._storage import join

# Trainers come with the class lists of public datasets.
_SHIPPED = re.compile(r"(coco|voc|imagenet|openimages|9k)(?![a-z])", re.IGNORECASE)


def scopes_of(
    tree: Tree, files: Collection[str], dataset: Dataset, trainers_file: str = ""
) -> dict[str, str]:
    """Return the folder that each class file speaks for, those with the most labels first.

    One that lies apart from the labels is left out if it is another's, or if all have a nearer one.
    """
    if not files:
        return {}
    sizes = _labels_by_folder(dataset)
    scopes = {file: scope_of(file, tree.root, sizes) for file in files}
    nearer = {*scopes.values(), scope_of(trainers_file, tree.root, sizes)} - {tree.root}
    all_have_nearer = _count_under(nearer, sizes) == sizes.total()

    def is_foreign(file: str) -> bool:
        if _SHIPPED.match(posixpath.basename(file)) and posixpath.dirname(file) not in sizes:
            return True
        folders = list(accumulate(tree.relative(file).split("/")[:-1], join))
        apart = [one for one in map(tree.shown, folders) if not _count_under([one], sizes)]
        if not apart or scopes[file] != tree.root:
            return False
        # A model's own list, such as `cfg/coco.names`, would let any id pass.
        return (
            all_have_nearer or not _is_beside_labels(apart[0], tree, sizes) or _has_other_labels(tree, apart)
        )

    kept = [file for file in files if not is_foreign(file)]
    counts = {scope: _count_under([scope], sizes) for scope in set(scopes.values())}
    return {file: scopes[file] for file in sorted(kept, key=lambda file: -counts[scopes[file]])}


def _is_beside_labels(folder: str, tree: Tree, sizes: Counter[str]) -> bool:
    """True if a folder without labels is one of the dataset's own, such as `meta` beside `labels`."""
    parent = posixpath.dirname(folder) or "."
    return any(scope_of(join(one, "x"), tree.root, sizes) == parent for one in sizes)


def _has_other_labels(tree: Tree, folders: Sequence[str]) -> bool:
    """True if the innermost of these that is no part holds a folder of labels, or rows beside pictures."""
    top = next((tree.relative(folder) for folder in reversed(folders) if not is_part(folder)), None)
    if top is None:
        return False
    for folder, names in tree.files.items():
        if names and is_under(folder, top):
            parts = list(map(split_extension, names))
            pictures = {stem for stem, extension in parts if extension in PICTURE_EXTENSIONS}
            has_rows = sum(extension == "txt" and stem in pictures for stem, extension in parts) > 1
            if has_rows or "label" in roles_in(folder[len(top) :]):
                return True
    return False


def too_few(scopes: Collection[str], dataset: Dataset) -> str | None:
    """Return why class files for these folders cannot be the class map, if most labels lie elsewhere."""
    sizes = _labels_by_folder(dataset)
    covered = _count_under(scopes, sizes)
    if 2 * covered > sizes.total() or not sizes:
        return None
    return f"it is for only {covered:,} of the {sizes.total():,} labels"


def scope_of(file: str, root: str, label_folders: Collection[str]) -> str:
    """Return the dataset that a file speaks for: the nearest folder that holds labels and is no part."""
    folder = posixpath.dirname(file)
    while len(folder) > len("" if root == "." else root):
        holds_labels = any(is_under(one, folder) for one in label_folders)
        if holds_labels and not is_part(folder):
            return folder
        folder = posixpath.dirname(folder)
    return root


def is_part(folder: str) -> bool:
    """True for a folder that is named as if it held only a split of a dataset, or only its labels."""
    segment = read_segment(posixpath.basename(folder))
    return bool(segment.split or segment.role)


def _labels_by_folder(dataset: Dataset) -> Counter[str]:
    return Counter([sample.path.rpartition("/")[0] for sample in dataset.labeled])


def _count_under(scopes: Collection[str], sizes: Counter[str]) -> int:
    return sum(
        size for folder, size in sizes.items() if any(one == "." or is_under(folder, one) for one in scopes)
    )
