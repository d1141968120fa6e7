"""Turns a layout into samples, and settles what their missing labels mean."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache

from msgspec.structs import replace as replace_fields

from labelguard._base.wording import listed
from labelguard._discover.folders import read_segment, split_of
from labelguard._discover.pairing.layout import Layout
from labelguard._discover.pairing.series import SeriesFile
from labelguard._discover.tree import Tree, is_under
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, MissingLabel, Sample
from labelguard._model.flaws import Flaw
from labelguard._storage.base import as_prefix


def ambiguous_pair(path: str, partners: Sequence[str], kind: str) -> Flaw:
    """Return the flaw of a file with several partners. `kind` says what they are: images or labels."""
    message = f"matches {len(partners)} {kind}: {listed(partners, 3)}"
    return Flaw(path, message, rule="ambiguous-pair", files=tuple(partners))


def listed_twice(image: str, first_split: str, second_split: str) -> Flaw:
    return Flaw(image, f"is listed in both {first_split} and {second_split}", rule="split-leak")


def lone_image(path: str, root: str, split: str | None, config: Config) -> Sample:
    """Return the sample of an image without a label, which needs one outside `unlabeled_splits`."""
    meaning = MissingLabel.UNLABELED_SPLIT if config.is_unlabeled(split) else MissingLabel.ERROR
    return Sample("", root, (path,), split, missing_label=meaning)


def excused(sample: Sample) -> Sample:
    """Return the sample as one that needs no label."""
    return replace_fields(sample, missing_label=MissingLabel.ALLOWED)


def assemble(layout: Layout, tree: Tree, config: Config) -> Dataset:
    """Return the samples of a layout, with a flaw for each file that has several partners."""
    root, has_images = tree.root, bool(layout.images)
    folders = layout.label_files.keys() | layout.image_files.keys()
    starts = {folder: as_prefix(tree.shown(folder)) for folder in folders}
    splits = {folder: split_of(folder, config.unlabeled_splits) for folder in folders}

    def shown(entry: SeriesFile) -> str:
        return starts[entry.folder] + entry.name

    def split(entry: SeriesFile) -> str | None:
        return layout.captures.get(entry.path, {}).get("split", splits[entry.folder])

    samples, flaws = [], []
    owners: dict[SeriesFile, str] = {}
    rivals: dict[SeriesFile, list[str]] = defaultdict(list)
    for label in layout.labels:
        path = starts[label.folder] + label.name
        partners = layout.partners.get(label, ())
        # This loop runs for every label, and nearly all have one image.
        if len(partners) == 1:
            images: tuple[str, ...] = (starts[partners[0].folder] + partners[0].name,)
        else:
            images = tuple(map(shown, partners))
            if images and not layout.make_one_sample(label):
                flaws.append(ambiguous_pair(path, images, "images"))
        its_split = split(label) if layout.captures else splits[label.folder]
        samples.append(Sample(path, root, images, its_split, has_images and not images))
        for partner in partners:
            if owners.setdefault(partner, path) is not path:
                rivals[partner].append(path)
    flaws += [ambiguous_pair(shown(image), [owners[image], *rivals[image]], "labels") for image in rivals]
    for label, example in layout.lacking.items():
        message = f"lacks one of its images: the other labels have one such as {shown(example)}"
        flaws.append(Flaw(shown(label), message, rule="missing-file"))
    for image in layout.images if len(owners) < len(layout.images) else ():
        if image not in owners:
            sample = lone_image(shown(image), root, split(image), config)
            samples.append(excused(sample) if image in layout.further_bands else sample)
    return Dataset(samples, flaws)


def with_backgrounds(dataset: Dataset) -> Dataset:
    """Let images without a label count as backgrounds, except in a split that has no label at all."""
    if not dataset.unlabeled:
        return dataset
    paired = [sample for sample in dataset.labeled if sample.images]
    paired_splits = {sample.split for sample in paired}
    paired_folders = {sample.images[0].rpartition("/")[0] for sample in paired}

    @cache
    def is_lost(folder: str, split: str | None) -> bool:
        if split not in paired_splits:
            return bool(split or not paired_splits)
        # One of several parts may have lost its split, while `train/backgrounds` never had labels.
        name = read_segment(folder.rpartition("/")[2])
        is_whole_split = name.split or (name.role == "image" and not name.rest)
        return bool(split and is_whole_split) and not any(is_under(one, folder) for one in paired_folders)

    samples = []
    for sample in dataset.samples:
        if sample.missing_label is MissingLabel.ERROR:
            lost = is_lost(sample.path.rpartition("/")[0], sample.split)
            meaning = MissingLabel.LOST_SPLIT if lost else MissingLabel.BACKGROUND
            sample = replace_fields(sample, missing_label=meaning)
        samples.append(sample)
    return replace(dataset, samples=samples)


def without_excluded_partners(dataset: Dataset, tree: Tree, pair: Callable[[Tree], Layout]) -> Dataset:
    """Drop the files whose partner is excluded.

    Excluded files take no part in detection, so it takes a second pairing with them to tell.
    """
    if not tree.excluded or (not dataset.flaws and all(one.label and one.images for one in dataset.samples)):
        return dataset
    whole = pair(tree.with_excluded())
    partners = whole.partners
    dataset = _without_excluded_bands(dataset, tree, whole)
    labeled = {image for sample in dataset.labeled for image in sample.images}
    # An excluded folder of other labels for the same images is a copy, which makes up for no lost label.
    second_sets = {
        label.folder for label, images in partners.items() if tree.shown(images[0].path) in labeled
    }
    copies = {folder for folder in second_sets if not tree.files.get(folder)}
    paired = (file for label in partners if label.folder not in copies for file in (label, *partners[label]))
    return without_lone_files(dataset, {tree.shown(file.path) for file in paired})


def _without_excluded_bands(dataset: Dataset, tree: Tree, whole: Layout) -> Dataset:
    """Drop the flaws of the labels that lack an image only because it is excluded."""
    complete = {tree.shown(label.path) for label in whole.with_bands if label not in whole.lacking}
    flaws = [flaw for flaw in dataset.flaws if flaw.rule != "missing-file" or flaw.path not in complete]
    return replace(dataset, flaws=flaws)


def without_lone_files(dataset: Dataset, paths: Collection[str]) -> Dataset:
    """Return the dataset without those of these files that have no partner in it."""
    kept = [one for one in dataset.samples if (one.label and one.images) or one.path not in paths]
    return replace(dataset, samples=kept)
