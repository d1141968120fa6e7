"""Learns from two series' names how they pair, in any language."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

from labelguard._discover.names import normalized, numbers_in, split_channel
from labelguard._discover.pairing.series import MOST_KINDS, SEPARATORS, Series, SeriesFile, spread

_NAMES_TRIED = 64
# Pictures that are so many times fewer than the labels pair by their very names, or not at all.
_FEW_IMAGES = 50


class NameKey(NamedTuple):
    """One way to get the name of its sample from a file's name."""

    kept: Literal["stem", "channel", "middle", "words", "numbers", "folder"] = "stem"
    """`middle` is the stem less the affixes. `words` also drops case, punctuation and leading zeros."""
    prefix: str = ""
    suffix: str = ""

    @property
    def dropped(self) -> tuple[str, str, bool]:
        """What the key leaves out of a name: a prefix, a suffix, and whether all of its words."""
        return self.prefix, self.suffix, self.kept == "numbers"

    def of_all(self, entries: Sequence[SeriesFile]) -> list[str]:
        if self.kept == "folder":
            return [entry.folder for entry in entries]
        stems = [entry.stem for entry in entries]
        if self.kept == "stem":
            return stems
        if self.kept == "channel":
            return [stem.rpartition("_")[0] for stem in stems]
        if self.kept == "numbers":
            return list(map(numbers_in, stems))
        _, prefix, suffix = self
        middles = [stem.removesuffix(suffix).removeprefix(prefix).strip(SEPARATORS) for stem in stems]
        return middles if self.kept == "middle" else list(map(normalized, middles))


_Index = dict[Hashable, tuple[SeriesFile, ...]]


@dataclass(eq=False)
class Link:
    """A series of labels, a series of images, and the keys by which their files pair."""

    labels: Series
    images: Series
    label_key: NameKey
    image_key: NameKey
    by_case: bool
    index: _Index

    @property
    def is_exact(self) -> bool:
        """True if partners have the very same stem."""
        return self.label_key.kept == "stem"

    @property
    def is_by_channel(self) -> bool:
        """True if a label has an image for each channel, as in nnU-Net, or all those in its folder."""
        return self.image_key.kept in ("channel", "folder")

    @cached_property
    def pairs(self) -> dict[SeriesFile, tuple[SeriesFile, ...]]:
        """The images of each label that has some."""
        labels = self.labels.entries
        found = map(self.index.get, _lookups(labels, self.label_key, self.by_case))
        return {label: images for label, images in zip(labels, found) if images}


class Linker:
    """Links series, and indexes each at most once for each key."""

    def __init__(self, *, learns: bool) -> None:
        """Unless it `learns`, only equal stems pair."""
        self._learns = learns
        self._indexes: dict[tuple[Series, NameKey, bool], _Index] = {}

    def link(self, labels: Series, images: Series) -> Link | None:
        """Return the plainest way in which at least half of the smaller series pairs, if there is one.

        A looser key that pairs more would hide the few names that are wrong.
        """
        for by_case in (True, False):
            for label_key, image_key in _keys(labels, images) if self._learns else [(NameKey(), NameKey())]:
                link = Link(
                    labels, images, label_key, image_key, by_case, self._index(images, image_key, by_case)
                )
                if _pairs_enough_files(link):
                    return link
            if bool(labels.entries[0].case) == bool(images.entries[0].case):
                break
        return None

    def _index(self, series: Series, key: NameKey, by_case: bool) -> _Index:
        if (series, key, by_case) not in self._indexes:
            lookups = _lookups(series.entries, key, by_case)
            # Nearly always each key has one file, and this is much the quicker way to index those.
            index: _Index = dict(zip(lookups, zip(series.entries)))
            if len(index) < len(lookups):
                index = grouped(zip(lookups, series.entries))
            self._indexes[series, key, by_case] = index
        return self._indexes[series, key, by_case]


def grouped(keyed: Iterable[tuple[Hashable, SeriesFile]]) -> _Index:
    """Return the entries of each key."""
    groups = defaultdict(list)
    for key, entry in keyed:
        groups[key].append(entry)
    return {key: tuple(entries) for key, entries in groups.items()}


def _lookups(entries: Sequence[SeriesFile], key: NameKey, by_case: bool) -> Sequence[Hashable]:
    if by_case and entries[0].case:
        return list(zip([entry.case for entry in entries], key.of_all(entries)))
    return key.of_all(entries)


def _keys(labels: Series, images: Series) -> Iterator[tuple[NameKey, NameKey]]:
    """Yield the keys to try for the labels and for the images, those that drop the least first."""
    surveyed = spread(images.entries, _NAMES_TRIED)
    is_numbered = 2 * sum(bool(split_channel(entry.stem)) for entry in surveyed) > len(surveyed)
    if is_numbered and any(entry.stem.endswith("_0000") for entry in images.entries):
        yield NameKey(), NameKey("channel")
    yield NameKey(), NameKey()
    if _FEW_IMAGES * len(images) < len(labels):
        return
    affixes = list(product(_affixes(labels), _affixes(images)))
    yield from ((NameKey("middle", *ours), NameKey("middle", *theirs)) for ours, theirs in affixes)
    yield from ((NameKey("words", *ours), NameKey("words", *theirs)) for ours, theirs in affixes)
    yield NameKey("numbers"), NameKey("numbers")
    if (
        labels.template == images.template
        and _has_a_folder_each(labels)
        and len(images) <= MOST_KINDS * len(labels)
    ):
        yield NameKey("folder"), NameKey("folder")


def _has_a_folder_each(series: Series) -> bool:
    return len({entry.folder for entry in series.entries} - {""}) == len(series)


def _affixes(series: Series) -> list[tuple[str, str]]:
    return list(product(["", *series.prefixes], ["", *series.suffixes]))


def _pairs_enough_files(link: Link) -> bool:
    """True if the keys tell the samples apart, and pair at least half of the smaller series."""
    labels, images = link.labels, link.images
    if not (link.is_exact or link.is_by_channel) and 2 * len(link.index) <= len(images):
        return False
    tried = labels.entries
    if len(labels) <= 2 * len(images):
        tried = spread(tried, _NAMES_TRIED)
    lookups = _lookups(tried, link.label_key, link.by_case)
    samples = {lookup for lookup in lookups if lookup in link.index}
    # Where nothing is left of the names, only a folder of their own says that two files belong together.
    if samples == {""}:
        return tried[lookups.index("")].folder == link.index[""][0].folder != ""
    return bool(samples) and 2 * len(samples) * len(labels) >= len(tried) * min(len(labels), len(link.index))
