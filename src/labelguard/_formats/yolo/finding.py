"""Finds YOLO and Darknet labels."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from labelguard._config.textfiles import read_class_list
from labelguard._config.trainers import USUAL_NAMES
from labelguard._discover.folders import demo_words, read_segment, split_of
from labelguard._discover.names import PICTURE_EXTENSIONS, stems_of, without_digits
from labelguard._discover.pairing.side_folders import FEWEST_SAMPLES
from labelguard._discover.per_image import pair_with_images
from labelguard._discover.samples import with_backgrounds
from labelguard._discover.selection import select
from labelguard._discover.trainer_paths import label_not_found, pair_as_the_trainer_does
from labelguard._discover.tree import Files, Tree, is_under, peek, peek_text
from labelguard._formats.claims import Claim, Strength, claim_as_named, claim_of
from labelguard._formats.class_files import find_class_file
from labelguard._formats.class_scopes import scopes_of, too_few
from labelguard._formats.yolo.other_formats import without_other_formats
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._model.flaws import Flaw
from labelguard._model.splits import Split
from labelguard._storage import join

_REASON = "text files of rows"
_CLASS_LIST = re.compile(r"classes\.txt|.*\.names|_darknet\.labels", re.IGNORECASE)
_SPLITS = tuple(split.value for split in Split)
_NO_LABEL = re.compile(
    r"(classes|class_names|labels|label_?map|readme.*|license.*|notes|requirements|list"
    rf"|({'|'.join(_SPLITS)})[a-z_]*)\.txt",
    re.IGNORECASE,
)
_ROW = re.compile(r"^\s*\S{1,40}(?:[ \t,;]+-?[\d.,]+(?:e-?\d+)?){4}", re.MULTILINE)
_PEEKED_FILES = 20


def claim(tree: Tree, config: Config) -> Claim:
    stems = set().union(*map(stems_of, tree.having(PICTURE_EXTENSIONS).values()))
    texts = _possible_labels(tree, stems)
    if named := select("labels", config, tree, texts):
        return claim_as_named(named, _REASON)
    is_expected = config.label_format == "yolo"
    found = {folder for folder in texts if _holds_labels(tree, folder, texts[folder], stems, is_expected)}
    # Beside labels/train, the files in labels/val are labels too, however empty or broken.
    parents = {posixpath.dirname(folder) for folder in found if _is_split(folder)}
    found |= {folder for folder in texts if _is_split(folder) and posixpath.dirname(folder) in parents}
    # Where PATH holds nothing but text files, it is the label folder that the config speaks of.
    if is_expected and not found and not stems:
        found = set(texts)
    labels = {folder: names for folder, names in texts.items() if folder in found}
    return claim_of(without_other_formats(labels, tree, config), Strength.RECOGNIZED, _REASON)


def _holds_labels(
    tree: Tree, folder: str, names: list[str], image_stems: set[str], is_expected: bool
) -> bool:
    paired = any(name[:-4] in image_stems for name in names)
    in_label_folder = any(read_segment(name).role == "label" for name in folder.split("/")[-3:])
    # Training logs have rows of numbers too.
    if image_stems and not (paired or in_label_folder or _is_split(folder)) and _may_be_logs(folder, names):
        return False
    hints = [is_expected, paired, in_label_folder]
    return hints.count(True) >= 2 or any(_has_rows(tree, folder, name) for name in names[:_PEEKED_FILES])


def _named_like(pattern: re.Pattern[str], names: list[str]) -> list[str]:
    """Return the names that match a pattern which treats all digits alike."""
    if not any(map(pattern.fullmatch, set(without_digits(names)))):
        return []
    return list(filter(pattern.fullmatch, names))


def _may_be_logs(folder: str, names: list[str]) -> bool:
    return len(names) < FEWEST_SAMPLES or bool(demo_words(folder))


def _is_split(folder: str) -> bool:
    return split_of(posixpath.basename(folder)) is not None


def _has_rows(tree: Tree, folder: str, name: str) -> bool:
    return bool(_ROW.search(peek_text(tree, join(folder, name), 1024)))


def _possible_labels(tree: Tree, image_stems: set[str]) -> Files:
    """Return the text files, less the lists, class files and notes among them."""

    def is_label_after_all(folder: str, name: str) -> bool:
        """True if a file named like train.txt is really a YOLO label."""
        if name == "classes.txt":
            return False
        # A trainer plots `labels.jpg`, so a picture of its name does not settle it.
        if name[:-4] in image_stems:
            return _has_rows(tree, folder, name) or not peek(tree, join(folder, name), 1024).strip()
        return name.startswith(_SPLITS) and _has_rows(tree, folder, name)

    texts = tree.having(["txt"])
    for folder, names in texts.items():
        if others := {name for name in _named_like(_NO_LABEL, names) if not is_label_after_all(folder, name)}:
            texts[folder] = [name for name in names if name not in others]
    return {folder: names for folder, names in texts.items() if names}


def find(tree: Tree, config: Config, claim: Claim) -> Dataset:
    dataset = None
    if config.trainer and config.trainer.splits and not config.labels:
        dataset = pair_as_the_trainer_does(tree, config, config.trainer, claim.files)
    if dataset is None:
        dataset = pair_with_images(tree, config, claim.files, "txt")
        if not config.labels:
            dataset = dataset.with_flaws(_other_extensions(dataset, config))
    return _with_class_lists(with_backgrounds(dataset), tree, config)


def _other_extensions(dataset: Dataset, config: Config) -> Iterator[Flaw]:
    """Yield a flaw for each label that ends in .TXT or the like. Trainers look for .txt alone."""
    for sample in dataset.labeled:
        if not sample.label.endswith(".txt") and sample.images:
            yield label_not_found(sample.images[0], sample.label, sample.label[:-4] + ".txt", config)


def _with_class_lists(dataset: Dataset, tree: Tree, config: Config) -> Dataset:
    """Return the dataset with the names in its class files, and a note on each that is of no use."""
    lists = _class_lists(tree, config)
    scopes = scopes_of(tree, lists, dataset, config.trainer.file if config.trainer else "")
    notes = [f"{path} is empty" for path in scopes if not lists[path]]
    notes += [f"{path} is empty" for path in _empty_trainer_files(tree)]
    lists = {path: lists[path] for path in scopes if lists[path]}
    if lists and config.n_classes is None and (problem := too_few({scopes[one] for one in lists}, dataset)):
        notes.append(f"{next(iter(lists))} was not used: {problem}")
        lists = {}
    # Files of other names may have other uses, so they count only where nothing else gives the classes.
    if not lists and config.n_classes is None and (other := find_class_file(tree, dataset)):
        if other.names:
            lists[other.path] = other.names
        elif f"{other.path} is empty" not in notes:
            notes.append(f"{other.path} was not used: {other.problem or 'its ids do not run from 0'}")
    return replace(dataset, class_lists=lists).with_notes(notes)


def _empty_trainer_files(tree: Tree) -> list[str]:
    """Return the blank files at the top that are named like a trainer's."""
    names = [name for name in tree.files.get("", ()) if name in USUAL_NAMES]
    return [tree.shown(name) for name in names if not peek_text(tree, name, 1024).strip()]


def _class_lists(tree: Tree, config: Config) -> dict[str, tuple[str, ...]]:
    skips_names_files = config.trainer is not None and config.trainer.habits.names_its_class_list
    extent = config.trainer.extent if config.trainer else ""
    lists = {}
    for folder, names in tree.files.items():
        for name in _named_like(_CLASS_LIST, names):
            path = tree.shown(join(folder, name))
            if (name.endswith("txt") or not skips_names_files) and (not folder or is_under(path, extent)):
                lists[path] = read_class_list(tree.store, path)
    return lists
