"""Learns from two series' names how they pair, in any language."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from labelguard._discover.names import normalized, numbers_in, split_channel
from labelguard._discover.series import Entry, Series, spread

_NAMES_TRIED = 64
# Pictures that are so many times fewer than the labels pair by their very names, or not at all.
_FEW_IMAGES = 50


class Key(NamedTuple):
    """One way to get the name of its sample from a file's name."""

    kept: Literal["stem", "channel", "words", "numbers"] = "stem"
    prefix: str = ""
    suffix: str = ""

    def of(self, entry: Entry) -> str:
        if self.kept == "stem":
            return entry.stem
        if self.kept == "channel":
            return entry.stem.rpartition("_")[0]
        if self.kept == "numbers":
            return numbers_in(entry.stem)
        return normalized(entry.stem.removesuffix(self.suffix).removeprefix(self.prefix))


_Index = dict[Hashable, list[Entry]]


@dataclass(eq=False)
class Link:
    """A series of labels, a series of images, and the keys by which their files pair."""

    labels: Series
    images: Series
    label_key: Key
    image_key: Key
    by_case: bool
    index: _Index

    @property
    def is_exact(self) -> bool:
        """True if partners have the very same stem."""
        return self.image_key.kept in ("stem", "channel")

    @cached_property
    def pairs(self) -> dict[Entry, list[Entry]]:
        """The images of each label that has some."""
        found = ((label, self.partners(label)) for label in self.labels.entries)
        return {label: images for label, images in found if images}

    def partners(self, label: Entry) -> list[Entry]:
        return self.index.get(_lookup(label, self.label_key, self.by_case), [])


class Linker:
    """Links series, and indexes each at most once for each key."""

    def __init__(self) -> None:
        self._indexes: dict[tuple[Series, Key, bool], _Index] = {}

    def link(self, labels: Series, images: Series) -> Link | None:
        """Return the plainest way in which at least half of the smaller series pairs, if there is one.

        A looser key that pairs more would hide the few names that are wrong.
        """
        for by_case in (True, False):
            for label_key, image_key in _keys(labels, images):
                link = Link(
                    labels, images, label_key, image_key, by_case, self._index(images, image_key, by_case)
                )
                if _holds(link):
                    return link
            if bool(labels.entries[0].case) == bool(images.entries[0].case):
                break
        return None

    def _index(self, series: Series, key: Key, by_case: bool) -> _Index:
        if (series, key, by_case) not in self._indexes:
            index: _Index = defaultdict(list)
            for entry in series.entries:
                index[_lookup(entry, key, by_case)].append(entry)
            self._indexes[series, key, by_case] = index
        return self._indexes[series, key, by_case]


def _lookup(entry: Entry, key: Key, by_case: bool) -> Hashable:
    if by_case and entry.case:
        return entry.case, key.of(entry)
    return key.of(entry)


def _keys(labels: Series, images: Series) -> Iterator[tuple[Key, Key]]:
    """Yield the keys to try for the labels and for the images, those that drop the least first."""
    yield Key(), Key()
    if _FEW_IMAGES * len(images) < len(labels):
        return
    is_numbered = all(split_channel(entry.stem) for entry in spread(images.entries, _NAMES_TRIED))
    if is_numbered and any(entry.stem.endswith("_0000") for entry in images.entries):
        yield Key(), Key("channel")
    for label_key in _word_keys(labels):
        for image_key in _word_keys(images):
            yield label_key, image_key
    yield Key("numbers"), Key("numbers")


def _word_keys(series: Series) -> list[Key]:
    prefixes, suffixes = ["", *series.prefixes], ["", *series.suffixes]
    return [Key("words", prefix, suffix) for prefix in prefixes for suffix in suffixes]


def _holds(link: Link) -> bool:
    """True if the keys tell the samples apart, and pair at least half of the smaller series."""
    labels, images = link.labels, link.images
    if link.image_key.kept != "channel" and 2 * len(link.index) <= len(images) and not link.is_exact:
        return False
    tried = labels.entries
    if len(labels) <= 2 * len(images):
        tried = spread(tried, _NAMES_TRIED)
    paired = [label for label in tried if link.partners(label)]
    # Where nothing is left of the names, only a folder of their own says that two files belong together.
    if paired and not link.label_key.of(paired[0]) and not paired[0].case:
        return paired[0].folder == link.partners(paired[0])[0].folder != ""
    samples = {_lookup(label, link.label_key, link.by_case) for label in paired}
    return bool(samples) and 2 * len(samples) * len(labels) >= len(tried) * min(len(labels), len(link.index))
