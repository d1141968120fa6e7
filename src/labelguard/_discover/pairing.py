"""Matches labels with images by name, never by position."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix

from msgspec import Struct

from labelguard._discover.names import core, split_channel, without_label_suffix


class Member(Struct, gc=False):
    """A file on one side of the pairing. Two files can pair only within one group."""

    path: str
    group: Hashable
    stem: str
    split: str | None


@dataclass
class Pairing:
    """Labels and images, and which images belong to each label."""

    labels: Sequence[Member]
    images: Sequence[Member]
    partners: list[tuple[str, ...]]
    """The image paths of each label."""
    by_channel: bool = False
    """Some labels were paired with a file for each channel, as in nnU-Net."""
    with_bands: set[str] = field(default_factory=set)
    """The labels whose several images make one sample."""
    lacking: dict[str, str] = field(default_factory=dict)
    """The labels that lack one of those images, each with such an image of another sample."""

    def count(self) -> int:
        """Return the number of labels that have an image."""
        return sum(map(bool, self.partners))


_Grouping = Callable[[Member], Hashable]
_Index = dict[Hashable, dict[str, tuple[str, ...]]]
"""Image paths by group, and then by stem."""

_FIRST_CHANNEL = "_0000"
_CHANNEL_SUFFIX_LENGTH = len(_FIRST_CHANNEL)


def pair(labels: Sequence[Member], images: Sequence[Member], *, exact: bool = False) -> Pairing:
    """Find the images of each label.

    With `exact`, groups and stems must be equal as they are: they came from a pattern's captures.
    """
    if exact or not images:
        index = _index(images, lambda member: member.group, str)
        return Pairing(labels, images, [index[label.group].get(label.stem, ()) for label in labels])
    for grouping in _groupings(labels, images):
        partners = _by_usual_affixes(labels, images, grouping)
        if not all(partners):
            channel_files = _by_channel(labels, images, grouping)
            if any(channel_files):
                partners = [found or channels for found, channels in zip(partners, channel_files)]
                return Pairing(labels, images, partners, by_channel=True)
        if not any(partners):
            partners = _by_shared_endings(labels, images, grouping)
        if any(partners):
            return Pairing(labels, images, partners)
    return Pairing(labels, images, [()] * len(labels))


def _groupings(labels: Sequence[Member], images: Sequence[Member]) -> Iterator[_Grouping]:
    """Yield the groupings to try: the folders' own, then coarser ones in case that pairs nothing."""
    yield lambda member: member.group
    if {label.group for label in labels} & {image.group for image in images}:
        return
    yield lambda member: member.split
    if not any(label.split for label in labels) or not any(image.split for image in images):
        yield lambda member: None


def _index(images: Sequence[Member], grouping: _Grouping, normalize: Callable[[str], str]) -> _Index:
    """Index the images by their group and their normalized stem."""
    index: _Index = defaultdict(dict)
    for image in images:
        stems = index[grouping(image)]
        stem = normalize(image.stem)
        if stem in stems:
            stems[stem] += (image.path,)
        else:
            stems[stem] = (image.path,)
    return index


def _by_usual_affixes(
    labels: Sequence[Member], images: Sequence[Member], grouping: _Grouping
) -> list[tuple[str, ...]]:
    """Return each label's images: by its stem, else without a label suffix, else without any affix."""
    by_stem = _index(images, grouping, str)
    by_core: _Index | None = None
    partners = []
    for label in labels:
        stems = by_stem[grouping(label)]
        found = stems.get(label.stem) or stems.get(without_label_suffix(label.stem))
        if not found:
            if by_core is None:
                by_core = _index(images, grouping, core)
            found = by_core[grouping(label)].get(core(label.stem), ())
        partners.append(found)
    return partners


def _by_channel(
    labels: Sequence[Member], images: Sequence[Member], grouping: _Grouping
) -> list[tuple[str, ...]]:
    """Return each label's channel files, such as `case_0000` for `case`, or [] if none has a first one."""
    cases = {image.stem[:-_CHANNEL_SUFFIX_LENGTH] for image in images if image.stem.endswith(_FIRST_CHANNEL)}
    if cases.isdisjoint(label.stem for label in labels):
        return []
    channel_files = [image for image in images if split_channel(image.stem)]
    index = _index(channel_files, grouping, lambda stem: stem[:-_CHANNEL_SUFFIX_LENGTH])
    return [index[grouping(label)].get(label.stem, ()) for label in labels]


def _by_shared_endings(
    labels: Sequence[Member], images: Sequence[Member], grouping: _Grouping
) -> list[tuple[str, ...]]:
    """Return each label's images, ignoring the ending that all the stems on one side share.

    This is for a project's own suffixes, such as `_pre` on every image and `_roads` on every label.
    """
    label_ending = _shared_ending(labels)
    image_ending = _shared_ending(images)
    index = _index(images, grouping, lambda stem: stem.removesuffix(image_ending))
    return [index[grouping(label)].get(label.stem.removesuffix(label_ending), ()) for label in labels]


def _shared_ending(members: Sequence[Member]) -> str:
    """Return the longest ending that all the stems share and that starts with a separator."""
    if len(members) < 2:
        return ""
    ending = commonprefix([member.stem[::-1] for member in members])[::-1]
    for i, character in enumerate(ending):
        if character in "_-. ":
            return ending[i:]
    return ""
