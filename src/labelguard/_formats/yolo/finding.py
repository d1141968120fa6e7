"""Finds YOLO and Darknet labels."""

import posixpath
import re

from labelguard._base.text import decode_head
from labelguard._config.textfiles import read_class_list
from labelguard._discover import per_image
from labelguard._discover.describe import describe_paths
from labelguard._discover.folders import read_segment, split_of
from labelguard._discover.lists import is_unlabeled
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension
from labelguard._discover.splits import FolderIndex, images_by_split
from labelguard._discover.tree import Files, Tree, is_under, peek
from labelguard._model.config import Config, Trainer
from labelguard._model.dataset import Ambiguity, Dataset, LoneImage, Sample
from labelguard._storage import join

EXTENSIONS = ("txt",)

_CLASS_LIST = re.compile(r"classes\.txt|.*\.names", re.IGNORECASE)
_NO_LABEL = re.compile(
    r"(classes|class_names|labels|label_?map|readme.*|license.*|notes|requirements|list|(train|val|test)[a-z_]*)\.txt",
    re.I,
)
_ROW = re.compile(r"^\s*\S{1,40}(?:[ \t,;]+-?[\d.,]+(?:e-?\d+)?){4}", re.MULTILINE)
_SPLITS = ("train", "val", "test")
_PEEKED_FILES = 20


def candidates(tree: Tree, config: Config) -> Files:
    texts = tree.having(EXTENSIONS)
    if not texts:
        return {}
    stems = {split_extension(name)[0] for names in tree.having(PICTURE_EXTENSIONS).values() for name in names}

    def has_rows(folder: str, name: str) -> bool:
        return bool(_ROW.search(decode_head(peek(tree, join(folder, name), 1024))))

    def is_label(folder: str, name: str) -> bool:
        """In spite of its name."""
        return name != "classes.txt" and (
            name[:-4] in stems or (name.startswith(_SPLITS) and has_rows(folder, name))
        )

    for folder, names in texts.items():
        texts[folder] = [name for name in names if not _NO_LABEL.fullmatch(name) or is_label(folder, name)]
    texts = {folder: names for folder, names in texts.items() if names}
    if (named := per_image.chosen(tree, config, texts)) is not None:
        return named

    def holds_labels(folder: str, names: list[str]) -> bool:
        paired = any(name[:-4] in stems for name in names)
        in_label_folder = any(
            read_segment(name).role == "label" for name in tree.shown(folder).split("/")[-3:]
        )
        if (paired and in_label_folder) or (config.label_format == "yolo" and (paired or in_label_folder)):
            return True
        return any(has_rows(folder, name) for name in names[:_PEEKED_FILES])

    return {folder: names for folder, names in texts.items() if holds_labels(folder, names)}


def discover(tree: Tree, config: Config, labels: Files) -> Dataset:
    dataset = None
    if config.trainer and config.trainer.splits and not config.labels:
        dataset = _as_the_trainer_does(tree, config, config.trainer, labels)
    if dataset is None or (labels and _is_a_copy(dataset, tree)):
        dataset = per_image.discover(tree, config, labels)
    for folder, names in tree.files.items():
        for name in filter(_CLASS_LIST.fullmatch, names):
            path = tree.shown(join(folder, name))
            # Darknet's folder holds the lists of other datasets too, and its .data has named the one that
            # counts.
            if name.endswith("txt") or not (config.trainer and config.trainer.name == "darknet"):
                dataset.class_lists[path] = read_class_list(tree.store, path)
    return dataset


def _is_a_copy(dataset: Dataset, tree: Tree) -> bool:
    """Whether PATH holds only labels, such as those that `fix` wrote, and the trainer reads others."""
    paired = [sample.label for sample in dataset.labels if sample.images]
    return bool(paired) and not any(map(tree.holds, paired)) and not tree.having(PICTURE_EXTENSIONS)


def _label_folders(folder: str, trainer: Trainer) -> list[str]:
    """Where the trainer looks for the labels of the images in a folder."""
    names = folder.split("/")
    swapped = ("images", "JPEGImages") if trainer.name == "darknet" else ("images",)
    last = max((i for i, name in enumerate(names) if name in swapped), default=None)
    if last is None:
        return [folder]
    apart = "/".join([*names[:last], "labels", *names[last + 1 :]])
    # Darknet's forks differ on `images`.
    return [apart, folder] if trainer.name == "darknet" and names[last] == "images" else [apart]


def _as_the_trainer_does(tree: Tree, config: Config, trainer: Trainer, labels: Files) -> Dataset:
    dataset, folder_index = Dataset(backgrounds=True), FolderIndex(tree)
    named = images_by_split(tree, config, trainer, folder_index, dataset)
    others = [image for image in folder_index.pictures_under(tree.root, config) if image not in named]
    places: dict[str, list[str]] = {}
    base = trainer.bases[0]
    elsewhere = tree.holds(trainer.file) and not tree.holds(base) and not is_under(tree.root, base)
    if trainer.name == "ultralytics" and elsewhere and all(map(tree.holds, named)):
        dataset.notes.append(f"`path` in {trainer.file} leads to {base}, which the trainer reads instead")
    found: dict[str, Sample] = {}
    left_out = []
    for image in [*named, *others]:
        folder, name = posixpath.split(image)
        if folder not in places:
            places[folder] = _label_folders(folder or ".", trainer)
        text = split_extension(name)[0] + ".txt"
        path = next(
            (join(place, text) for place in places[folder] if text in folder_index.names(place)), None
        )
        if path is None and image in named:
            dataset.lone_images.append(LoneImage(image, named[image], not is_unlabeled(named[image], config)))
        elif path is None:
            left_out.append(image)
        else:
            sample = found.setdefault(path, Sample(path, tree.root, (), named.get(image)))
            sample.images += (image,)

    for folder, names in labels.items():
        split = split_of(folder, config.unlabeled_splits)
        for path in (tree.shown(join(folder, name)) for name in names):
            found.setdefault(path, Sample(path, tree.root, (), split, orphan=bool(named or others)))
    dataset.labels = sorted(found.values(), key=lambda label: sample.label)
    dataset.ambiguities = [
        Ambiguity(sample.label, sample.images, "images") for sample in dataset.labels if sample.images[1:]
    ]
    per_image.drop_excluded_partners(dataset, tree)
    dataset.label_places = describe_paths(found)
    dataset.image_places, dataset.left_out = describe_paths(dataset.image_paths()), describe_paths(left_out)
    return dataset
