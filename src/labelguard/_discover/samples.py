"""Turns a pairing into samples, and settles what their missing labels mean."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from labelguard._base.wording import listed
from labelguard._discover.names import VOLUME_EXTENSIONS, split_extension, stem_of
from labelguard._discover.pairing import Pairing
from labelguard._discover.tree import Tree
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, MissingLabel, Sample
from labelguard._model.flaws import Flaw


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


def assemble(pairing: Pairing, tree: Tree, config: Config) -> Dataset:
    """Return the samples of a pairing, with a flaw for each file that has several partners."""
    root, prefix = tree.root, tree.prefix
    has_images = bool(pairing.images)
    samples, flaws = [], []
    owners: dict[str, str] = {}
    rivals: dict[str, list[str]] = defaultdict(list)
    for member, partners in zip(pairing.labels, pairing.partners):
        path = prefix + member.path
        # This loop runs for every label, and nearly all have one image.
        if len(partners) == 1:
            images: tuple[str, ...] = (prefix + partners[0],)
        else:
            images = tuple(prefix + partner for partner in partners)
            is_one_sample = member.path in pairing.with_bands
            if images and not is_one_sample and not _are_channels(images, pairing.by_channel):
                flaws.append(ambiguous_pair(path, images, "images"))
        samples.append(Sample(path, root, images, member.split, has_images and not images))
        for partner in partners:
            if owners.setdefault(partner, path) is not path:
                rivals[partner].append(path)
    for image, others in rivals.items():
        flaws.append(ambiguous_pair(prefix + image, [owners[image], *others], "labels"))
    for label, example in pairing.lacking.items():
        message = f"lacks one of its images: the other labels have one such as {prefix + example}"
        flaws.append(Flaw(prefix + label, message, rule="missing-file"))
    lone = [
        lone_image(prefix + image.path, root, image.split, config)
        for image in pairing.images
        if image.path not in owners
    ]
    if pairing.by_channel:
        lone = _once_for_each_case(lone)
    return Dataset(samples + lone, flaws)


def _are_channels(images: tuple[str, ...], numbered: bool) -> bool:
    """True for the scans of one case, such as `a_t1` and `a_flair`; false for one image saved twice."""
    stems, extensions = zip(*(split_extension(image.rpartition("/")[2]) for image in images))
    return len(set(stems)) == len(images) and (numbered or VOLUME_EXTENSIONS.issuperset(extensions))


def _once_for_each_case(lone: Sequence[Sample]) -> list[Sample]:
    """Excuse all but the first channel of a case, so that its missing label is one finding."""
    firsts: dict[str, Sample] = {}
    samples = []
    for sample in lone:
        first = firsts.setdefault(sample.path.rpartition("_")[0], sample)
        samples.append(sample if sample is first else excused(sample))
    return samples


def with_backgrounds(dataset: Dataset) -> Dataset:
    """Let images without a label count as backgrounds, except in a split that has no label at all."""
    if not dataset.unlabeled:
        return dataset
    paired_splits = {sample.split for sample in dataset.labeled if sample.images}
    samples = []
    for sample in dataset.samples:
        if sample.missing_label is MissingLabel.ERROR:
            lost = sample.split not in paired_splits and (sample.split or not paired_splits)
            meaning = MissingLabel.LOST_SPLIT if lost else MissingLabel.BACKGROUND
            sample = replace_fields(sample, missing_label=meaning)
        samples.append(sample)
    return replace(dataset, samples=samples)


def without_excluded_partners(dataset: Dataset, tree: Tree) -> Dataset:
    """Drop the unpaired files that share their stem with an excluded one."""
    gone = {split_extension(name)[0] for names in tree.excluded.values() for name in names}
    if not gone:
        return dataset
    kept = [s for s in dataset.samples if (s.label and s.images) or stem_of(s.path) not in gone]
    return replace(dataset, samples=kept)
