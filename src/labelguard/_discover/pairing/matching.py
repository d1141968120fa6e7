"""Finds the images of each series that may be labels."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os.path import commonprefix

from labelguard._discover.folders import AUGMENTATION_WORDS, INFRARED_WORDS, RESOLUTION_WORDS
from labelguard._discover.names import core
from labelguard._discover.pairing.candidates import Candidate
from labelguard._discover.pairing.links import Link, find_link
from labelguard._discover.pairing.series import SeriesFile
from labelguard._discover.tree import grouped
from labelguard._model.splits import holds, purpose_of

SHARE_WITH_BAND = 0.85
"""A further image is expected of every sample once this share of them has it."""
# Past this number of pairs of series, only neighbors are compared.
_MOST_TRIALS = 20_000


@dataclass(eq=False)
class LabelSet:
    """A series of labels with its images, if it has any."""

    labels: Candidate
    links: list[Link]
    """Each pairs other labels. The first is the best."""
    bands: list[Link] = field(default_factory=list)
    """These give the same labels further images."""
    spare: list[Candidate] = field(default_factory=list)
    """Other versions of the images."""

    @property
    def all_links(self) -> list[Link]:
        return [*self.links, *self.bands]

    @cached_property
    def pairs(self) -> dict[SeriesFile, tuple[SeriesFile, ...]]:
        """The images of each label, without the bands."""
        if len(self.links) == 1:
            return self.links[0].pairs
        return {label: images for link in self.links[::-1] for label, images in link.pairs.items()}

    @cached_property
    def label_of(self) -> dict[Hashable, SeriesFile]:
        """The label of each sample, which is known by its image or else by its name."""
        if not self.links:
            return {(label.case, core(label.stem)): label for label in self.labels.entries}
        return {images[0]: label for label, images in self.pairs.items()}

    @property
    def sizes_agree(self) -> bool:
        return not self.links or self.links[0].sizes_agree


def find_sets(labels: Sequence[Candidate], images: Sequence[Candidate], *, are_masks: bool) -> list[LabelSet]:
    """Return a set for each series of labels that pairs with images. Only masks have affixes and bands."""
    tried = (find_link(*pair, only_by_stem=not are_masks) for pair in _pairs_to_compare(labels, images))
    found = [link for link in tried if link and _makes_sense(link)]
    # A series that cannot be read is rather the images of sound masks than a second set of masks.
    are_images = {link.images for link in found}
    found = [link for link in found if link.labels not in are_images]
    sets = []
    ranked = {}
    for one, links in grouped((link.labels, link) for link in _without_other_parts(found)).items():
        ranked[one] = _ranked(links)
        sets.append(LabelSet(one, _complementary(ranked[one])))
    taken = {link.images for one in sets for link in one.links}
    for its_set in sets:
        best = its_set.links[0]
        spare = [link for link in ranked[its_set.labels] if link.images not in taken]
        its_set.bands = [link for link in spare if are_masks and _is_band(link, best)]
        its_set.spare = [link.images for link in spare if _is_another_version(link, best)]
    return sets


def _pairs_to_compare(
    labels: Sequence[Candidate], images: Sequence[Candidate]
) -> Iterator[tuple[Candidate, Candidate]]:
    """Yield the pairs of series to compare. Where the folders' names pair them, no others are needed."""
    by_group = grouped((one.group, one) for one in images)
    by_parent = grouped((one.template[:-1], one) for one in images)
    free = [one for one in images if not one.has_named_partner]
    counts = (len(free if one.has_named_partner else images) for one in labels)
    are_many = sum(counts) > _MOST_TRIALS
    for one in labels:
        others: Sequence[Candidate] = free if one.has_named_partner else images
        if are_many:
            others = by_parent.get(one.template[:-1], ())
        for other in dict.fromkeys([*by_group.get(one.group, ()), *others]):
            if other is not one and _may_be_one_split(one.split, other.split):
                yield one, other


def _makes_sense(link: Link) -> bool:
    labels, images = link.labels, link.images
    is_named = labels.hint == "label"
    # A name such as rgb_7.png does not make an image of what looks like a mask.
    if not is_named and not images.declared and _are_as_plain(link):
        return False
    # A figure may have the number of some sample.
    if not images.declared and images.is_in_demo_folder([labels]) and 2 * len(link.pairs) < len(labels):
        return False
    if link.is_exact:
        return True
    # In a folder of all sorts of files, the names of some two sorts pair by chance.
    if not is_named and images in labels.siblings and labels.has_many_siblings:
        return False
    # Numbers coincide easily, so names, or place and size, must bear out a pairing that was learned.
    if labels.role_in_names or (is_named and images.hint == "image"):
        return True
    is_near = len(set(labels.template).difference(images.template)) <= 1
    return (is_near or is_named) and link.sizes_agree


def _are_as_plain(link: Link) -> bool:
    """True if the images look like masks. If they cannot be read, sound masks of the very same names tell."""
    labels, images = link.labels, link.images
    if images.is_unknown and (images.hint == "image" or (link.is_exact and not labels.is_unknown)):
        return False
    return images.is_plain(0)


def _may_be_one_split(one: str | None, other: str | None) -> bool:
    """True for `val` and `valid`, and for `train` and `trainval`."""
    if not one or not other:
        return True
    if purpose_of(one) and purpose_of(other):
        return purpose_of(one) is purpose_of(other) or holds(one, other) or holds(other, one)
    return one.startswith(other) or other.startswith(one)


def _without_other_parts(links: Sequence[Link]) -> Iterator[Link]:
    """Yield the links, except that of `part2/masks` with `part1/images` if `part1/masks` is there."""
    by_images = grouped((link.images, link) for link in links)
    # Closer links to the same images are those whose labels' folders lack fewer of the images' words.
    lacked = {link: link.images.folder_words - link.labels.folder_words for link in links}
    closer = {link: [one for one in by_images[link.images] if lacked[one] < lacked[link]] for link in links}
    with_own_images = {link.labels for link in links if not closer[link]}
    for link in links:
        may_be_second_set = link.labels not in with_own_images
        if not closer[link] or (may_be_second_set and any(_is_second_set(link, one) for one in closer[link])):
            yield link


def _is_second_set(link: Link, first: Link) -> bool:
    """True for `masks/annotator2` beside `masks/clinic_gt`, where both fit `images/clinic`.

    Masks that are named like the first set are another part, which has lost its images.
    """
    images = link.images.template
    own, theirs = (len(commonprefix([one.labels.template, images])) for one in (link, first))
    telling = first.labels.marks - first.images.marks
    is_as_deep = len(link.labels.template) == len(first.labels.template)
    if own < theirs or (is_as_deep and telling <= link.labels.marks):
        return False
    return link.sizes_agree


def _ranked(links: Sequence[Link]) -> list[Link]:
    """Return the links of one series of masks, the best first."""
    if len(links) < 2:
        return list(links)

    def rank(link: Link) -> tuple[object, ...]:
        prefix, suffix, is_loose = link.label_key.dropped
        return link.distance, not link.sizes_agree, is_loose, len(prefix + suffix), -round(link.overlap, 1)

    return sorted(links, key=rank)


def _complementary(ranked: list[Link]) -> list[Link]:
    """Return the best link, and those that mostly pair masks which the better ones do not."""
    kept = []
    paired: set[SeriesFile] = set()
    for link in ranked:
        fresh = link.pairs.keys() - paired
        if 2 * len(fresh) > len(link.pairs) and _lie_alike(link.images, ranked[0].images):
            kept.append(link)
            paired |= fresh
    return kept


def _lie_alike(one: Candidate, first: Candidate) -> bool:
    """True for `val` or `night` beside `train` or `day`. A picture elsewhere is not a label's lost image."""
    if one.declared or one.home == first.home:
        return True
    are_neighbors = one.template[:-1] == first.template[:-1] or bool(one.split and first.split)
    return are_neighbors and one.hint == first.hint and not one.is_in_demo_folder([first])


def _is_of_the_same_part(link: Link, best: Link) -> bool:
    """False for the images in part2, if those in part1 pair with the masks in part1_gt."""
    return best.images.folder_words & link.labels.folder_words <= link.images.folder_words


def _is_another_version(link: Link, best: Link) -> bool:
    """True for the same pictures in another folder, or in another file type."""
    if link.images in best.images.siblings:
        return link.images.affixes == best.images.affixes
    return _is_of_the_same_part(link, best)


def _is_band(link: Link, best: Link) -> bool:
    """True if the link gives the samples a further image: another band, date or modality.

    Its size does not count, because a band that does not fit is a finding.
    """
    images, first = link.images, best.images
    # Beside infrared pictures, `vis` is visible light and no visualization.
    is_derived = images.is_derived(first) and not first.words & INFRARED_WORDS
    if is_derived or (images.words - first.words) & AUGMENTATION_WORDS:
        return False
    if not _is_of_the_same_part(link, best):
        return False
    # With more dropped from the masks' names, cat1.jpg would pass for an image of dog1.png.
    if link.label_key.dropped != best.label_key.dropped:
        return False
    if images in first.siblings and images.affixes == first.affixes:
        return _differ_in_channels(images, first)
    unnamed_neighbors = images.hint != "image" and first.hint != "image"
    unnamed_neighbors &= images.template[:-1] == first.template[:-1]
    if link.distance != best.distance and not unnamed_neighbors:
        return False
    shared = link.pairs.keys() & best.pairs.keys()
    if images not in first.siblings and len(shared) < SHARE_WITH_BAND * len(best.pairs):
        return False
    is_resized = first.words < images.words or (images.words ^ first.words) & RESOLUTION_WORDS
    return not is_resized or link.sizes_agree or not best.sizes_agree


def _differ_in_channels(one: Candidate, other: Candidate) -> bool:
    """True for a.jpg and a.tif as colors and heights; false for one picture saved twice."""
    headers = one.sampler.headers([one.entries[0], other.entries[0]])
    return len({getattr(header, "channels", None) for header in headers}) > 1
