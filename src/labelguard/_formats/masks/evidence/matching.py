"""Finds the images of each series that may be masks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os.path import commonprefix

from labelguard._discover.folders import is_altered
from labelguard._discover.links import Link, Linker
from labelguard._discover.series import Entry
from labelguard._formats.masks.evidence.clues import Candidate
from labelguard._formats.masks.evidence.kin import is_kin

# A further image of each sample is there for at least this share of them.
_SHARE_WITH_BAND = 0.85


@dataclass(eq=False)
class Match:
    """A series of masks and a series of images whose names pair."""

    masks: Candidate
    images: Candidate
    link: Link

    @cached_property
    def sizes_agree(self) -> bool:
        return self.masks.sampler.sizes_agree(self.link)

    @property
    def distance(self) -> tuple[bool, int]:
        """How little the two have to do with each other, going by their folders."""
        is_derived = self.images.is_derived(self.masks, as_images=True)
        if self.masks.series.template == self.images.series.template:
            return is_derived, -1
        return is_derived, len(self.masks.folder_words ^ self.images.folder_words)

    @property
    def overlap(self) -> float:
        """The share of the samples on either side that are on both."""
        paired = len(self.link.pairs)
        return paired / (len(self.masks) + len(self.link.index) - paired)


@dataclass(eq=False)
class MaskSet:
    """A series of masks with its images."""

    masks: Candidate
    matches: list[Match]
    """Each pairs other masks. The first is the best."""
    bands: list[Match] = field(default_factory=list)
    """These give the same masks further images."""
    spare: list[Candidate] = field(default_factory=list)
    """Other versions of the images, in folders of their own."""

    @cached_property
    def pairs(self) -> dict[Entry, list[Entry]]:
        """The images of each mask, without the bands."""
        pairs: dict[Entry, list[Entry]] = {}
        for match in reversed(self.matches):
            pairs.update(match.link.pairs)
        return pairs

    @cached_property
    def mask_of(self) -> dict[Entry, Entry]:
        return {images[0]: mask for mask, images in self.pairs.items()}

    @property
    def images(self) -> Candidate:
        return self.matches[0].images


def find_sets(masks: Sequence[Candidate], images: Sequence[Candidate], linker: Linker) -> list[MaskSet]:
    """Return a set for each series of masks that pairs with images."""
    matches = [match for one in masks for other in images if (match := _match(one, other, linker))]
    matches = [match for match in matches if not _belongs_elsewhere(match, matches)]
    by_masks = {one: _ranked([match for match in matches if match.masks is one]) for one in masks}
    sets = [MaskSet(one, _complementary(ranked)) for one, ranked in by_masks.items() if ranked]
    taken = {match.images for one in sets for match in one.matches}
    for one in sets:
        spare = [match for match in by_masks[one.masks] if match.images not in taken]
        one.bands = [match for match in spare if _is_band(match, one.matches[0])]
        one.spare = [match.images for match in spare if _is_another_version(match, one.matches[0])]
    return sets


def _match(masks: Candidate, images: Candidate, linker: Linker) -> Match | None:
    if masks.split and images.split and not _is_same_split(masks.split, images.split):
        return None
    link = linker.link(masks.series, images.series)
    if link is None:
        return None
    # A name such as rgb_7.png does not make an image of what looks like a mask.
    if masks.hint != "label" and not images.declared and images.is_plain(0):
        return None
    # A figure may have the number of some sample.
    if not images.declared and images.is_among_documents([masks]) and 2 * len(link.pairs) < len(masks):
        return None
    match = Match(masks, images, link)
    # Numbers coincide easily, so a pairing that was learned must be confirmed.
    if link.is_exact or (masks.hint == "label" and images.hint == "image") or match.sizes_agree:
        return match
    return None


def _is_same_split(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def _belongs_elsewhere(match: Match, matches: Sequence[Match]) -> bool:
    """True for `part2/masks` with `part1/images`, if `part1/masks` is there."""
    closer = _closer_to_its_images(match, matches)
    if not closer:
        return False
    if not any(_is_second_set(match, other) for other in closer):
        return True
    return any(other.masks is match.masks and not _closer_to_its_images(other, matches) for other in matches)


def _closer_to_its_images(match: Match, matches: Sequence[Match]) -> list[Match]:
    """Return the matches of the same images whose masks' folders have more of the images' words."""
    lacking = _lacking(match)
    return [other for other in matches if other.images is match.images and _lacking(other) < lacking]


def _lacking(match: Match) -> frozenset[str]:
    """Return the words in the images' folders that the masks' folders do not have."""
    return match.images.folder_words - match.masks.folder_words


def _is_second_set(match: Match, first: Match) -> bool:
    """True for `masks/annotator2` beside `masks/clinic_gt`, where both fit `images/clinic`.

    Masks that are named like the first set are another part, which has lost its images.
    """
    images = match.images.series.template
    own, theirs = (len(commonprefix([one.masks.series.template, images])) for one in (match, first))
    if own < theirs or is_kin(match.masks, first.masks, first.images):
        return False
    return match.sizes_agree


def _ranked(matches: list[Match]) -> list[Match]:
    """Return the matches of one series of masks, the best first."""
    if len(matches) < 2:
        return matches

    def rank(match: Match) -> tuple[object, ...]:
        key = match.link.label_key
        dropped = len(key.prefix) + len(key.suffix)
        is_loose = key.kept == "numbers"
        return match.distance, not match.sizes_agree, is_loose, dropped, -round(match.overlap, 1)

    return sorted(matches, key=rank)


def _complementary(ranked: list[Match]) -> list[Match]:
    """Return the best match, and those that mostly pair masks which the better ones do not."""
    kept = []
    paired: set[Entry] = set()
    for match in ranked:
        fresh = match.link.pairs.keys() - paired
        if 2 * len(fresh) > len(match.link.pairs):
            kept.append(match)
            paired |= fresh
    return kept


def _is_of_the_same_part(match: Match, best: Match) -> bool:
    """False for the images in part2, if those in part1 pair with the masks in part1_gt."""
    return best.images.folder_words & match.masks.folder_words <= match.images.folder_words


def _is_another_version(match: Match, best: Match) -> bool:
    return match.images not in best.images.siblings and _is_of_the_same_part(match, best)


def _is_band(match: Match, best: Match) -> bool:
    """True if the match gives each sample a further image: another band, date or modality."""
    images, first = match.images, best.images
    if images.is_derived(first) or any(map(is_altered, images.words - first.words)):
        return False
    if not _is_of_the_same_part(match, best):
        return False
    # With more dropped from the masks' names, cat1.jpg would pass for an image of dog1.png.
    key, best_key = match.link.label_key, best.link.label_key
    if (key.prefix, key.suffix, key.kept == "numbers") != (
        best_key.prefix,
        best_key.suffix,
        best_key.kept == "numbers",
    ):
        return False
    if images in first.siblings and images.affixes == first.affixes:
        return _differ_in_channels(images, first)
    unnamed_neighbors = not images.hint and not first.hint
    unnamed_neighbors &= images.series.template[:-1] == first.series.template[:-1]
    if match.distance != best.distance and not unnamed_neighbors:
        return False
    shared = match.link.pairs.keys() & best.link.pairs.keys()
    if len(shared) < _SHARE_WITH_BAND * len(best.link.pairs):
        return False
    return match.sizes_agree or not best.sizes_agree


def _differ_in_channels(one: Candidate, other: Candidate) -> bool:
    """True for a.jpg and a.tif as colors and heights; false for one picture saved twice."""
    headers = one.sampler.headers([one.series.entries[0], other.series.entries[0]])
    return len({getattr(header, "channels", None) for header in headers}) > 1
