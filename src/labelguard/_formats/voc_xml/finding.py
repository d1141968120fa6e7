"""Finds PASCAL VOC's XML annotations."""

import posixpath
import re
from collections.abc import Sequence
from functools import partial

from labelguard._discover.list_notes import notes_on_unused_lists
from labelguard._discover.lists import Lists
from labelguard._discover.misplaced_files import with_lost_images
from labelguard._discover.per_image import pair_with_images
from labelguard._discover.samples import with_backgrounds
from labelguard._discover.selection import select
from labelguard._discover.tree import Tree, peek_text
from labelguard._formats.claims import Claim, Strength, claim_as_named, claim_of
from labelguard._formats.class_files import read_names
from labelguard._formats.name_lists import with_name_lists
from labelguard._formats.unsupported import kind_of_file
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._model.facts import Facts, ObjectFacts
from labelguard._model.splits import Split
from labelguard._storage import join

_REASON = "XML files of boxes, as in the preset voc-detection"
_ROOT = re.compile(r"<annotation[\s>/]")
_LISTS = tuple(f"{split.value}.txt" for split in Split)
_PEEKED_FILES = 20


def claim(tree: Tree, config: Config) -> Claim:
    files = tree.having(["xml"])
    if files and (named := select("labels", config, tree, files)):
        return claim_as_named(named, _REASON)
    labels = {}
    for folder, names in files.items():
        is_expected = posixpath.basename(folder) == "Annotations" and config.label_format == "voc-xml"
        heads = (peek_text(tree, join(folder, name), 4096) for name in names[:_PEEKED_FILES])
        if is_expected or any(map(_ROOT.search, heads)):
            labels[folder] = [name for name in names if not _is_an_export(tree, folder, name)]
    return claim_of(
        {folder: names for folder, names in labels.items() if names}, Strength.RECOGNIZED, _REASON
    )


def _is_an_export(tree: Tree, folder: str, name: str) -> bool:
    """True for a tool's file of a whole dataset, such as CVAT's, beside the labels that were made from it."""
    return name.startswith("annotations") and kind_of_file(tree, join(folder, name)) is not None


def find(tree: Tree, config: Config, claim: Claim) -> Dataset:
    dataset = pair_with_images(tree, config, claim.files, "xml")
    dataset = with_name_lists(dataset, tree, config, partial(_class_names, most=config.n_classes))
    if config.lists:
        return with_backgrounds(dataset)
    entries = 0
    for base in sorted({posixpath.dirname(folder) for folder in claim.files}):
        lists = Lists(dataset, _lists_under(base, tree), tree, config, base)
        dataset = lists.apply()
        entries += lists.entries
    # A loader opens the XML of every listed image, so none of those is a background.
    if entries or not dataset.labeled:
        return dataset
    return with_backgrounds(dataset).with_notes(notes_on_unused_lists(tree, config, dataset))


def _class_names(lines: Sequence[str], most: int | None) -> list[str]:
    """Return the names in a class file, which may have them all on one line."""
    classes = read_names("\n".join(lines[0].split(",") if len(lines) == 1 else lines))
    if most and len(classes) > most:
        raise ValueError(f"it names {len(classes):,} classes")
    return [info.name or "" for info in classes.values()]


def _lists_under(base: str, tree: Tree) -> list[str]:
    """Return the lists in ImageSets/Main, or else those directly in ImageSets."""
    folder = join(base, "ImageSets/Main")
    names = [name for name in _LISTS if name in tree.files.get(folder, ())]
    if not names:
        folder = join(base, "ImageSets")
        names = [name for name in _LISTS if name in tree.files.get(folder, ())]
        # The script that YOLO's tutorials write these with puts val and test into `trainval`.
        if "train.txt" in names:
            names = [name for name in names if name != "trainval.txt"]
    return [tree.shown(join(folder, name)) for name in names]


def link(tree: Tree, config: Config, dataset: Dataset, facts: Sequence[Facts]) -> Dataset:
    """Say where the image in `<filename>` is, for each label that pairs with none by its own name."""
    names = {
        sample.label: record.images[0].name
        for sample, record in zip(dataset.labeled, facts)
        if sample.orphan and isinstance(record, ObjectFacts) and record.images
    }
    return with_lost_images(dataset, tree, names) if names else dataset
