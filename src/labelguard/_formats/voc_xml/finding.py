"""Finds PASCAL VOC's XML annotations."""

import posixpath
import re

from labelguard._base.text import decode_head
from labelguard._discover import per_image
from labelguard._discover.lists import apply_lists
from labelguard._discover.tree import Files, Tree, peek
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._storage import join

EXTENSIONS = ("xml",)

_ROOT = re.compile(r"<annotation[\s>/]")
_LISTS = ("train.txt", "val.txt", "trainval.txt", "test.txt")
_PEEKED_FILES = 20


def candidates(tree: Tree, config: Config) -> Files:
    files = tree.having(EXTENSIONS)
    if files and (named := per_image.chosen(tree, config, files)) is not None:
        return named
    return {
        folder: names
        for folder, names in files.items()
        if (posixpath.basename(folder) == "Annotations" and config.label_format == "voc-xml")
        or any(
            _ROOT.search(decode_head(peek(tree, join(folder, name), 4096))) for name in names[:_PEEKED_FILES]
        )
    }


def discover(tree: Tree, config: Config, labels: Files) -> Dataset:
    dataset = per_image.discover(tree, config, labels)
    for base in {posixpath.dirname(folder) for folder in labels} if not config.lists else ():
        folder = join(base, "ImageSets/Main")
        lists = [tree.shown(join(folder, name)) for name in _LISTS if name in tree.files.get(folder, ())]
        # A loader opens the XML of every listed image, so none of those is a background.
        if apply_lists(dataset, lists, tree, config, base):
            dataset.backgrounds = False
    return dataset
