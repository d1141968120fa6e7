"""Finds the images of each series that may be labels."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os.path import commonprefix

from labelguard._discover.folders import AUGMENTATION_WORDS, INFRARED_WORDS, RESOLUTION_WORDS
from labelguard._discover.names import core
from labelguard._discover.pairing.candidates import Candidate
from labelguard._discover.pairing.links import Link, Linker
from labelguard._discover.pairing.series import SeriesFile
from labelguard._model.splits import holds, purpose_of

SHARE_WITH_BAND = 0.85
"""A further image is expected of every sample once this share of them has it."""
# Past this number of pairs of series, only neighbors are compared.
_MOST_TRIALS = 20_000


@dataclass(eq=False)
class Match:
    """A series of masks and a series of images whose names pair."""

    labels: Candidate
    images: Candidate
    link: Link

    @cached_property
    def sizes_agree(self) -> bool:
        return self.labels.sampler.sizes_agree(self.link)

    @property
    def distance(self) -> tuple[bool, int]:
        """How little the two have to do with each other, going by their folders."""
        is_derived = self.images.is_derived(self.labels, as_images=True)
        if self.labels.series.template == self.images.series.template:
            return is_derived, -1
        return is_derived, len(self.labels.folder_words ^ self.images.folder_words)

    @property
    def overlap(self) -> float:
        """The share of the samples on either side that are on both."""
        paired = len(self.link.pairs)
        return paired / (len(self.labels) + len(self.link.index) - paired)


@dataclass(eq=False)
class LabelSet:
    """A series of labels with its images, if it has any."""

    labels: Candidate
    matches: list[Match]
    """Each pairs other labels. The first is the best."""
    bands: list[Match] = field(default_factory=list)
    """These give the same labels further images."""
    spare: list[Candidate] = field(default_factory=list)
    """Other versions of the images."""

    @property
    def all_matches(self) -> list[Match]:
        return [*self.matches, *self.bands]

    @cached_property
    def pairs(self) -> dict[SeriesFile, tuple[SeriesFile, ...]]:
        """The images of each label, without the bands."""
        if len(self.matches) == 1:
            return self.matches[0].link.pairs
        return {label: images for match in self.matches[::-1] for label, images in match.link.pairs.items()}

    @cached_property
    def label_of(self) -> dict[Hashable, SeriesFile]:
        """The label of each sample, which is known by its image or else by its name."""
        if not self.matches:
            return {(label.case, core(label.stem)): label for label in self.labels.series.entries}
        return {images[0]: label for label, images in self.pairs.items()}

    @property
    def sizes_agree(self) -> bool:
        return not self.matches or self.matches[0].sizes_agree


def find_sets(
    labels: Sequence[Candidate], images: Sequence[Candidate], linker: Linker, *, with_bands: bool
) -> list[LabelSet]:
    """Return a set for each series of labels that pairs with images."""
    found = [match for pair in _pairs_to_compare(labels, images) if (match := _match(*pair, linker))]
    # A series that cannot be read is rather the images of sound masks than a second set of masks.
    are_images = {match.images for match in found}
    matches = _Matches([match for match in found if match.labels not in are_images])
    sets = []
    ranked = {}
    for one, its_matches in matches.by_labels.items():
        ranked[one] = _ranked([match for match in its_matches if not matches.belongs_elsewhere(match)])
        if ranked[one]:
            sets.append(LabelSet(one, _complementary(ranked[one])))
    taken = {match.images for one in sets for match in one.matches}
    for its_set in sets:
        best = its_set.matches[0]
        spare = [match for match in ranked[its_set.labels] if match.images not in taken]
        its_set.bands = [match for match in spare if with_bands and _is_band(match, best)]
        its_set.spare = [match.images for match in spare if _is_another_version(match, best)]
    return sets


def _pairs_to_compare(
    labels: Sequence[Candidate], images: Sequence[Candidate]
) -> Iterator[tuple[Candidate, Candidate]]:
    """Yield the pairs of series to compare. Where the folders' names pair them, no others are needed."""
    by_group, by_parent = defaultdict(list), defaultdict(list)
    for one in images:
        by_group[one.group].append(one)
        by_parent[one.series.template[:-1]].append(one)
    free = [one for one in images if not one.has_named_partner]
    counts = (len(free if one.has_named_partner else images) for one in labels)
    are_many = sum(counts) > _MOST_TRIALS
    for one in labels:
        others = free if one.has_named_partner else images
        if are_many:
            others = by_parent[one.series.template[:-1]]
        yield from (
            (one, other) for other in dict.fromkeys([*by_group[one.group], *others]) if other is not one
        )


def _match(labels: Candidate, images: Candidate, linker: Linker) -> Match | None:
    if labels.split and images.split and not _is_same_split(labels.split, images.split):
        return None
    link = linker.link(labels.series, images.series)
    if link is None:
        return None
    is_named = labels.hint == "label"
    # A name such as rgb_7.png does not make an image of what looks like a mask.
    if not is_named and not images.declared and _are_as_plain(labels, images, link):
        return None
    # A figure may have the number of some sample.
    if not images.declared and images.is_in_demo_folder([labels]) and 2 * len(link.pairs) < len(labels):
        return None
    # In a folder of all sorts of files, the names of some two sorts pair by chance.
    if not link.is_exact and not is_named and images in labels.siblings and labels.has_many_siblings:
        return None
    match = Match(labels, images, link)
    return match if link.is_exact or _is_confirmed(match) else None


def _is_confirmed(match: Match) -> bool:
    """True if names, or place and size, bear out a pairing that was learned. Numbers coincide easily."""
    labels, images = match.labels, match.images
    if labels.role_in_names or (labels.hint, images.hint) == ("label", "image"):
        return True
    is_near = len(set(labels.series.template).difference(images.series.template)) <= 1
    return (is_near or labels.hint == "label") and match.sizes_agree


def _are_as_plain(labels: Candidate, images: Candidate, link: Link) -> bool:
    """True if the images look like masks. If they cannot be read, sound masks of the very same names tell."""
    if images.is_unknown and (images.hint == "image" or (link.is_exact and not labels.is_unknown)):
        return False
    return images.is_plain(0)


def _is_same_split(one: str, other: str) -> bool:
    """True for `val` and `valid`, and for `train` and `trainval`."""
    if purpose_of(one) and purpose_of(other):
        return purpose_of(one) is purpose_of(other) or holds(one, other) or holds(other, one)
    return one.startswith(other) or other.startswith(one)


class _Matches:
    """All the matches, by either side."""

    def __init__(self, matches: Sequence[Match]) -> None:
        self.by_labels: dict[Candidate, list[Match]] = defaultdict(list)
        self._by_images: dict[Candidate, list[Match]] = defaultdict(list)
        for match in matches:
            self.by_labels[match.labels].append(match)
            self._by_images[match.images].append(match)

    def belongs_elsewhere(self, match: Match) -> bool:
        """True for `part2/masks` with `part1/images`, if `part1/masks` is there."""
        closer = self._closer_to_its_images(match)
        if not closer:
            return False
        if not any(_is_second_set(match, other) for other in closer):
            return True
        return not all(map(self._closer_to_its_images, self.by_labels[match.labels]))

    def _closer_to_its_images(self, match: Match) -> list[Match]:
        """Return the matches of the same images whose labels' folders have more of the images' words."""
        return [
            other
            for other in self._by_images[match.images]
            if _words_only_in_images(other) < _words_only_in_images(match)
        ]


def _words_only_in_images(match: Match) -> frozenset[str]:
    """Return the words in the images' folders that the masks' folders do not have."""
    return match.images.folder_words - match.labels.folder_words


def _is_second_set(match: Match, first: Match) -> bool:
    """True for `masks/annotator2` beside `masks/clinic_gt`, where both fit `images/clinic`.

    Masks that are named like the first set are another part, which has lost its images.
    """
    images = match.images.series.template
    own, theirs = (len(commonprefix([one.labels.series.template, images])) for one in (match, first))
    telling = first.labels.marks - first.images.marks
    is_as_deep = len(match.labels.series.template) == len(first.labels.series.template)
    if own < theirs or (is_as_deep and telling <= match.labels.marks):
        return False
    return match.sizes_agree


def _ranked(matches: list[Match]) -> list[Match]:
    """Return the matches of one series of masks, the best first."""
    if len(matches) < 2:
        return matches

    def rank(match: Match) -> tuple[object, ...]:
        prefix, suffix, is_loose = match.link.label_key.dropped
        return match.distance, not match.sizes_agree, is_loose, len(prefix + suffix), -round(match.overlap, 1)

    return sorted(matches, key=rank)


def _complementary(ranked: list[Match]) -> list[Match]:
    """Return the best match, and those that mostly pair masks which the better ones do not."""
    kept = []
    paired: set[SeriesFile] = set()
    for match in ranked:
        fresh = match.link.pairs.keys() - paired
        if 2 * len(fresh) > len(match.link.pairs) and _lie_alike(match.images, ranked[0].images):
            kept.append(match)
            paired |= fresh
    return kept


def _lie_alike(one: Candidate, first: Candidate) -> bool:
    """True for `val` or `night` beside `train` or `day`. A picture elsewhere is not a label's lost image."""
    if one.declared or one.home == first.home:
        return True
    are_neighbors = one.series.template[:-1] == first.series.template[:-1] or bool(one.split and first.split)
    return are_neighbors and one.hint == first.hint and not one.is_in_demo_folder([first])


def _is_of_the_same_part(match: Match, best: Match) -> bool:
    """False for the images in part2, if those in part1 pair with the masks in part1_gt."""
    return best.images.folder_words & match.labels.folder_words <= match.images.folder_words


def _is_another_version(match: Match, best: Match) -> bool:
    """True for the same pictures in another folder, or in another file type."""
    if match.images in best.images.siblings:
        return match.images.affixes == best.images.affixes
    return _is_of_the_same_part(match, best)


def _is_band(match: Match, best: Match) -> bool:
    """True if the match gives the samples a further image: another band, date or modality.

    Its size does not count, because a band that does not fit is a finding.
    """
    images, first = match.images, best.images
    # Beside infrared pictures, `vis` is visible light and no visualization.
    is_derived = images.is_derived(first) and not first.words & INFRARED_WORDS
    if is_derived or (images.words - first.words) & AUGMENTATION_WORDS:
        return False
    if not _is_of_the_same_part(match, best):
        return False
    # With more dropped from the masks' names, cat1.jpg would pass for an image of dog1.png.
    if match.link.label_key.dropped != best.link.label_key.dropped:
        return False
    if images in first.siblings and images.affixes == first.affixes:
        return _differ_in_channels(images, first)
    unnamed_neighbors = images.hint != "image" and first.hint != "image"
    unnamed_neighbors &= images.series.template[:-1] == first.series.template[:-1]
    if match.distance != best.distance and not unnamed_neighbors:
        return False
    shared = match.link.pairs.keys() & best.link.pairs.keys()
    if images not in first.siblings and len(shared) < SHARE_WITH_BAND * len(best.link.pairs):
        return False
    is_resized = first.words < images.words or (images.words ^ first.words) & RESOLUTION_WORDS
    return not is_resized or match.sizes_agree or not best.sizes_agree


def _differ_in_channels(one: Candidate, other: Candidate) -> bool:
    """True for a.jpg and a.tif as colors and heights; false for one picture saved twice."""
    headers = one.sampler.headers([one.series.entries[0], other.series.entries[0]])
    return len({getattr(header, "channels", None) for header in headers}) > 1
