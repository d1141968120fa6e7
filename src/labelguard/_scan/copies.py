"""Finds the images that copy their mask, or one of another split or class. Each step reads more of fewer."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import chain

from msgspec.structs import replace

from labelguard._model.facts import DigestFacts, Facts, ImageFacts, LabelFacts, ObjectFacts, PixelFacts
from labelguard._model.flaws import Flaw
from labelguard._model.request import Request
from labelguard._model.splits import disjoint_splits
from labelguard._storage import Storage
from labelguard._survey import Survey
from labelguard._survey.image_classes import classes_of_images


def measure_same_name_copies(store: Storage, survey: Survey) -> dict[str, Facts]:
    """Return the facts of each image whose name, size and bytes occur in several splits."""
    samples = survey.dataset.samples
    apart = disjoint_splits(sample.split for sample in samples)
    # The names of a shard's cells are only their rows.
    if survey.config.from_shards or len(apart) < 2:
        return {}
    splits = {image: sample.split for sample in samples if sample.split in apart for image in sample.images}
    paths = _in_several(splits, list(splits), list(map(_name, splits)))
    paths = _in_several(splits, paths, [(_name(path), store.size(path)) for path in paths])
    digests = _digests(survey, [path for path in paths if path in survey.headers])
    paths = _in_several(splits, list(digests), [(_name(path), digest) for path, digest in digests.items()])
    if not paths:
        return {}
    # One of each is decoded, because a blank image may well be in two splits.
    one_of_each = {digests[path]: path for path in paths}
    request = Request("pixels", max_pixels=survey.config.max_pixels)
    decoded = dict(zip(one_of_each, survey.measure_again(list(one_of_each.values()), request)))
    return {
        path: replace(facts, thumbnail=b"")
        for path in paths
        if type(facts := decoded[digests[path]]) is PixelFacts
    }


def measure_class_copies(store: Storage, survey: Survey) -> dict[str, bytes]:
    """Return the digest of each image that may have a copy in another class."""
    classes = classes_of_images(survey)
    paths = [path for path in classes if path in survey.headers]
    paths = _in_several(classes, paths, [survey.headers[path].shape for path in paths])
    paths = _in_several(classes, paths, list(map(store.size, paths)))
    if paths:
        paths = _in_several(classes, paths, survey.measure_again(paths, Request("middle")))
    return _digests(survey, paths)


def find_masks_as_images(store: Storage, survey: Survey) -> list[Flaw]:
    """Return a flaw for each image that has the bytes of its own mask."""
    if not survey.config.traits.is_mask or survey.config.is_off("mask-as-image"):
        return []
    headers = survey.headers
    pairs = [
        (image, sample.label)
        for sample, facts in survey.masks or survey.object_labels
        for image in sample.images
        if image in headers and _may_be_one_file(headers[image], facts) and image != sample.label
    ]
    pairs = [(image, mask) for image, mask in pairs if store.size(image) == store.size(mask)]
    for kind in ("middle", "digest"):
        digests = _digests(survey, list(dict.fromkeys(chain.from_iterable(pairs))), kind)
        pairs = [
            (image, mask) for image, mask in pairs if image in digests and digests[image] == digests.get(mask)
        ]
    return [
        Flaw(image, f"is a copy of its mask, {mask}", rule="mask-as-image", files=(mask,))
        for image, mask in pairs
    ]


def _may_be_one_file(header: ImageFacts, mask: LabelFacts) -> bool:
    """False for a blank mask, and where what has been read of the two tells them apart."""
    if type(mask) is ObjectFacts:
        return bool(mask.stored) and not header.is_jpeg
    if header.is_jpeg and not mask.lossy:
        return False
    # A header counts a palette's three channels, and a reader that converts leaves fewer than the file has.
    has_fewer_channels = mask.channels < header.channels and not mask.palette and not mask.form.read_as
    return len(mask.stored) != 1 and not has_fewer_channels


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _digests(survey: Survey, paths: Sequence[str], kind: str = "digest") -> dict[str, bytes]:
    measured = survey.measure_again(paths, Request(kind)) if paths else ()
    return {path: facts.digest for path, facts in zip(paths, measured) if type(facts) is DigestFacts}


def _in_several(groups: Mapping[str, object], paths: Sequence[str], keys: Sequence[Hashable]) -> list[str]:
    """Return the paths whose key also occurs in another group."""
    some_group = dict(zip(keys, map(groups.__getitem__, paths)))
    shared = {key for key, path in zip(keys, paths) if some_group[key] != groups[path]}
    return [path for key, path in zip(keys, paths) if key in shared]
