"""Pairs YOLO labels as a trainer does: from each image that its file names, to the label's path."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from labelguard._discover.describe import describe_paths
from labelguard._discover.folder_index import FolderIndex
from labelguard._discover.folders import split_of
from labelguard._discover.names import split_extension
from labelguard._discover.samples import ambiguous_pair, lone_image, without_excluded_partners
from labelguard._discover.splits import TrainerSplits
from labelguard._discover.tree import Files, Tree, is_under
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.trainer import Habits, Trainer
from labelguard._storage import join


def pair_as_the_trainer_does(tree: Tree, config: Config, trainer: Trainer, labels: Files) -> Dataset:
    """Return the samples that the trainer reads, and those of the other `labels` under PATH."""
    index = FolderIndex(tree)
    splits = TrainerSplits(tree, trainer)
    named = splits.images(index, config)
    others = [image for image in index.pictures_under(tree.root, config) if image not in named]
    images_of, unpaired = _look_up_labels([*named, *others], index, trainer.habits)
    found = {
        path: Sample(path, tree.root, tuple(images), named.get(images[0]))
        for path, images in images_of.items()
    }
    for folder, names in labels.items():
        split = split_of(folder, config.unlabeled_splits)
        for name in names:
            path = tree.shown(join(folder, name))
            if path not in found:
                found[path] = Sample(path, tree.root, (), split, orphan=bool(named or others))
    samples = [found[path] for path in sorted(found)]
    flaws = splits.flaws + [ambiguous_pair(s.label, s.images, "images") for s in samples if len(s.images) > 1]
    samples += [lone_image(image, tree.root, named[image], config) for image in unpaired if image in named]
    dataset = without_excluded_partners(Dataset(samples, flaws), tree)
    return dataset.described(
        labels=describe_paths(found),
        images=describe_paths(dataset.image_paths()),
        left_out=describe_paths(image for image in unpaired if image not in named),
        notes=_notes(tree, trainer, named),
    )


def _look_up_labels(
    images: Iterable[str], index: FolderIndex, habits: Habits
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the images of each label that exists, and the images whose label does not."""
    images_of: dict[str, list[str]] = defaultdict(list)
    unpaired = []
    places: dict[str, list[str]] = {}
    for image in images:
        folder, name = posixpath.split(image)
        if folder not in places:
            places[folder] = _label_folders(folder or ".", habits)
        text = split_extension(name)[0] + ".txt"
        for place in places[folder]:
            if text in index.names(place):
                images_of[join(place, text)].append(image)
                break
        else:
            unpaired.append(image)
    return images_of, unpaired


def _label_folders(folder: str, habits: Habits) -> list[str]:
    """Return where the trainer looks for the labels of the images in a folder."""
    names = folder.split("/")
    last = max((i for i, name in enumerate(names) if name in habits.image_folders), default=None)
    if last is None:
        return [folder]
    apart = "/".join([*names[:last], "labels", *names[last + 1 :]])
    if names[last] in habits.labels_also_beside:
        return [apart, folder]
    return [apart]


def _notes(tree: Tree, trainer: Trainer, images: Iterable[str]) -> list[str]:
    """Say so if the trainer's file lies under PATH, but leads the trainer to another copy of the data."""
    base = trainer.bases[0]
    if trainer.habits.paths_from_working_directory or tree.holds(base) or is_under(tree.root, base):
        return []
    if tree.holds(trainer.file) and all(map(tree.holds, images)):
        return [f"`path` in {trainer.file} leads to {base}, which the trainer reads instead"]
    return []
