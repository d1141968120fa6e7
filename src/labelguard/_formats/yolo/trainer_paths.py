"""Pairs YOLO labels as a trainer does: from each image that its file names, to the label's path."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from labelguard._discover.describe import describe_paths
from labelguard._discover.folder_index import FolderIndex
from labelguard._discover.folders import read_segment, split_of
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension, stem_of
from labelguard._discover.samples import ambiguous_pair, lone_image, without_excluded_partners
from labelguard._discover.splits import TrainerSplits
from labelguard._discover.tree import Files, Tree, is_under, paths_of
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import Habits, Trainer
from labelguard._storage import join


def pair_as_the_trainer_does(tree: Tree, config: Config, trainer: Trainer, labels: Files) -> Dataset:
    """Return the samples that the trainer reads, and those of the other `labels` under PATH."""
    index = FolderIndex(tree)
    splits = TrainerSplits(tree, trainer)
    named = splits.images(index, config)
    habits = trainer.habits
    pictures = index.pictures_under(tree.root, config, PICTURE_EXTENSIONS | habits.image_extensions)
    others = [image for image in pictures if image not in named]
    images_of, unpaired = _look_up_labels([*named, *others], index, habits)
    unseen = _unseen(named, splits.hidden, habits)
    lone = [image for image in unpaired if image in named and image not in unseen]
    left_out = set(unpaired).difference(lone)
    flaws = list(splits.flaws)
    for image in sorted(unseen.keys() - left_out):
        flaws.append(Flaw(image, unseen[image], rule="skipped-image"))
    needy = [image for image in lone if not config.is_unlabeled(named[image])]
    for image, label in _misplaced(needy, tree, labels, images_of).items():
        images_of[label].append(image)
        flaws.append(label_not_found(image, label, _sought(image, habits)))
    paired = {image for images in images_of.values() for image in images}
    samples = _labeled_samples(tree, config, images_of, named, labels, has_images=bool(named or others))
    found = [sample.label for sample in samples]
    flaws += [ambiguous_pair(s.label, s.images, "images") for s in samples if len(s.images) > 1]
    samples += [lone_image(image, tree.root, named[image], config) for image in lone if image not in paired]
    dataset = without_excluded_partners(Dataset(samples, flaws), tree)
    return dataset.described(
        labels=describe_paths(found),
        images=describe_paths(dataset.image_paths()),
        left_out=describe_paths(sorted(left_out)),
        notes=[*trainer.notes, *_notes(tree, trainer, named)],
    )


def _labeled_samples(
    tree: Tree,
    config: Config,
    images_of: Mapping[str, list[str]],
    splits: Mapping[str, str],
    labels: Files,
    *,
    has_images: bool,
) -> list[Sample]:
    """Return a sample for each label, with or without an image, in the order of their paths."""
    found = {
        path: Sample(path, tree.root, tuple(images), splits.get(images[0]))
        for path, images in images_of.items()
    }
    for folder, names in labels.items():
        split = split_of(folder, config.unlabeled_splits)
        for name in names:
            path = tree.shown(join(folder, name))
            if path not in found:
                found[path] = Sample(path, tree.root, (), split, orphan=has_images)
    return [found[path] for path in sorted(found)]


def label_not_found(image: str, label: str, sought: str) -> Flaw:
    """Return the flaw of an image whose label is not where, or not named as, the trainer looks for it."""
    message = f"trains as background: the trainer looks for {sought}, and its label is {label}"
    return Flaw(image, message, rule="missing-label", files=(label,))


def _unseen(images: Iterable[str], hidden: Collection[str], habits: Habits) -> dict[str, str]:
    """Return the images that the trainer passes over for their names, each with the reason."""
    reasons = dict.fromkeys(hidden, "is skipped, because a dot starts its name or its folder's")
    if habits.image_extensions:
        for image in images:
            extension = split_extension(image)[1]
            if extension not in habits.image_extensions:
                reasons[image] = f"is skipped, because the trainer does not take .{extension} files"
    return reasons


def _misplaced(images: list[str], tree: Tree, labels: Files, taken: Collection[str]) -> dict[str, str]:
    """Return the label that was meant for each of these images, where one without an image lies near it."""
    if not images:
        return {}
    spare: dict[str, list[str]] = defaultdict(list)
    for label in map(tree.shown, paths_of(labels)):
        if label not in taken:
            spare[stem_of(label).casefold()].append(label)
    meant = {}
    for image in images:
        namesakes = spare.get(stem_of(image).casefold(), ())
        if near := [label for label in namesakes if _lies_near(label, image)]:
            meant[image] = near[0]
    return meant


def _lies_near(label: str, image: str) -> bool:
    """True if the label lies beside the image, or where a folder of labels replaces one in its path."""
    ours, theirs = label.split("/")[:-1], image.split("/")[:-1]
    if len(ours) != len(theirs):
        return False
    differing = [(read_segment(our), read_segment(their)) for our, their in zip(ours, theirs) if our != their]
    return len(differing) <= 1 and all(
        our.role == "label" and our.split == their.split for our, their in differing
    )


def _sought(image: str, habits: Habits) -> str:
    """Return the path at which the trainer first looks for an image's label."""
    folder = _label_folders(posixpath.dirname(image) or ".", habits)[0]
    return join(folder, stem_of(image) + ".txt")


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
