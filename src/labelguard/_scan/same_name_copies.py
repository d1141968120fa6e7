"""Finds the images that have a copy under the same name in another split, while reading few of them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from contextlib import closing

from msgspec.structs import replace

from labelguard._measure.meter import Meter, Options
from labelguard._model.facts import DigestFacts, Facts, PixelFacts
from labelguard._model.request import Request
from labelguard._model.splits import disjoint_splits
from labelguard._storage import Storage
from labelguard._survey import Survey


def measure_same_name_copies(store: Storage, survey: Survey, options: Options) -> dict[str, Facts]:
    """Return the facts of each image whose name, size and bytes occur in several splits."""
    samples = survey.dataset.samples
    apart = disjoint_splits(sample.split for sample in samples)
    # The names of a shard's cells are only their rows.
    if survey.config.from_shards or len(apart) < 2:
        return {}
    splits = {image: sample.split for sample in samples if sample.split in apart for image in sample.images}
    suspects = [(key, path) for key, path in _of_one_name_and_size(store, splits) if path in survey.headers]
    if not suspects:
        return {}
    with closing(Meter(store, options)) as meter:
        digests = meter.measure([path for _, path in suspects], Request("digest"))
        by_bytes = (
            ((key, facts), path)
            for (key, path), facts in zip(suspects, digests)
            if type(facts) is DigestFacts
        )
        copies = list(_across_splits(by_bytes, splits).values())
        # One of each is decoded, because a blank image may well be in two splits.
        request = Request("pixels", max_pixels=survey.config.max_pixels)
        decoded = meter.measure([paths[0] for paths in copies], request)
    return {
        path: replace(facts, thumbnail=b"")
        for paths, facts in zip(copies, decoded)
        if type(facts) is PixelFacts
        for path in paths
    }


def _of_one_name_and_size(store: Storage, splits: Mapping[str, str | None]) -> list[tuple[Hashable, str]]:
    """Return each image that shares these with one in another split, after what they share."""
    groups = _across_splits(((path.rpartition("/")[2], path) for path in splits), splits)
    by_size = (((name, store.size(path)), path) for name, paths in groups.items() for path in paths)
    return [(key, path) for key, paths in _across_splits(by_size, splits).items() for path in paths]


def _across_splits(
    keyed: Iterable[tuple[Hashable, str]], splits: Mapping[str, str | None]
) -> dict[Hashable, list[str]]:
    """Group the images by their keys, and keep the groups that reach into several splits."""
    firsts: dict[Hashable, str] = {}
    others: dict[Hashable, list[str]] = defaultdict(list)
    for key, path in keyed:
        if firsts.setdefault(key, path) is not path:
            others[key].append(path)
    return {
        key: [firsts[key], *paths]
        for key, paths in others.items()
        if any(splits[path] != splits[firsts[key]] for path in paths)
    }
