"""Learns from two series' names how they pair, in any language."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

from labelguard._discover.names import normalized, numbers_in, split_channel
from labelguard._discover.pairing.candidates import FILES_LOOKED_AT, Candidate, Index
from labelguard._discover.pairing.series import MOST_KINDS, SEPARATORS, Series, SeriesFile, spread
from labelguard._discover.tree import grouped
from labelguard._model.facts import Facts, ImageFacts
from labelguard._model.shapes import fits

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


@dataclass(eq=False)
class Link:
    """A series of labels, a series of images, and the keys by which their files pair."""

    labels: Candidate
    images: Candidate
    label_key: NameKey
    image_key: NameKey
    by_case: bool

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

    @cached_property
    def index(self) -> Index:
        """The images by their keys. Other links to the same images share it."""
        entries, indexes, way = self.images.entries, self.images.indexes, (self.image_key, self.by_case)
        if way not in indexes:
            lookups = _lookups(entries, *way)
            # Nearly always each key has one file, and this is much the quicker way to index those.
            indexes[way] = dict(zip(lookups, zip(entries)))
            if len(indexes[way]) < len(lookups):
                indexes[way] = grouped(zip(lookups, entries))
        return indexes[way]

    @cached_property
    def sizes_agree(self) -> bool:
        """True unless most of a few labels differ in size from their image. Damage tells nothing."""
        labels = spread(list(self.pairs), FILES_LOOKED_AT)
        images = [self.pairs[label][0] for label in labels]
        headers = self.labels.sampler.headers
        return 2 * sum(map(_may_have_one_size, headers(labels), headers(images))) > len(labels)

    @property
    def distance(self) -> tuple[bool, int]:
        """How little the two have to do with each other, going by their folders."""
        is_derived = self.images.is_derived(self.labels, as_images=True)
        if self.labels.template == self.images.template:
            return is_derived, -1
        return is_derived, len(self.labels.folder_words ^ self.images.folder_words)

    @property
    def overlap(self) -> float:
        """The share of the samples on either side that are on both."""
        return len(self.pairs) / (len(self.labels) + len(self.index) - len(self.pairs))


def find_link(labels: Candidate, images: Candidate, *, only_by_stem: bool) -> Link | None:
    """Return the plainest way in which at least half of the smaller series pairs, if there is one.

    A looser key that pairs more would hide the few names that are wrong.
    """
    for by_case in (True, False):
        keys = [(NameKey(), NameKey())] if only_by_stem else _keys(labels, images)
        for label_key, image_key in keys:
            if _pairs_enough_files(link := Link(labels, images, label_key, image_key, by_case)):
                return link
        if bool(labels.entries[0].case) == bool(images.entries[0].case):
            break
    return None


def _may_have_one_size(label: Facts, image: Facts) -> bool:
    if not isinstance(label, ImageFacts) or not isinstance(image, ImageFacts):
        return True
    # Either may have an axis of channels, and a turned photo has its sides exchanged.
    return (
        fits(label.shape, label.file_type, image.shape, image.file_type)
        or fits(image.shape, image.file_type, label.shape, label.file_type)
        or label.shape == image.shape[::-1]
    )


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
    has_a_folder_each = len({entry.folder for entry in labels.entries} - {""}) == len(labels)
    if has_a_folder_each and labels.template == images.template and len(images) <= MOST_KINDS * len(labels):
        yield NameKey("folder"), NameKey("folder")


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
