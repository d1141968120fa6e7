"""Settles between sets of masks that pair with the same images."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import permutations

from labelguard._discover.folders import CORRECTION_WORDS
from labelguard._discover.names import PHOTO_EXTENSIONS, PICTURE_EXTENSIONS
from labelguard._discover.pairing.candidates import Candidate
from labelguard._discover.pairing.matching import LabelSet
from labelguard._discover.pairing.series import spread
from labelguard._model.facts import Facts, LookFacts, MaskFacts

_FILES_COMPARED = 5
_MOST_COPIES_COMPARED = 500


def without_losers(sets: Sequence[LabelSet]) -> list[LabelSet]:
    """Return the sets that no rival clearly beats."""
    contests = _contests(sets)
    wins = {(one, other) for one, other in contests if _beats(one, other)}
    losers = {loser for winner, loser in wins if (loser, winner) not in wins}
    return [one for one in sets if one not in losers] or list(sets)


def is_ambiguous(sets: Sequence[LabelSet]) -> bool:
    """True if two of the sets could each be the labels of the same images."""
    return any(
        not _are_extra_masks(one, other) and not _are_extra_masks(other, one)
        for one, other in _contests(sets)
    )


def _contests(sets: Sequence[LabelSet]) -> list[tuple[LabelSet, LabelSet]]:
    """Return each two rivals, both ways round."""
    by_samples = defaultdict(list)
    for one in sets:
        for samples in _samples_of(one):
            by_samples[samples].append(one)
    pairs = dict.fromkeys(pair for neighbors in by_samples.values() for pair in permutations(neighbors, 2))
    return [pair for pair in pairs if are_rivals(*pair)]


def _samples_of(one: LabelSet) -> set[Hashable]:
    """Return the set's series of images or, for masks alone in a folder that is named for them, its group."""
    if not one.matches and one.labels.folder.role and not one.labels.declared and not one.labels.siblings:
        return {one.labels.group}
    return {match.images for match in one.matches}


def are_rivals(one: LabelSet, other: LabelSet) -> bool:
    """True if the two sets are masks for the same images."""
    if _samples_of(one).isdisjoint(_samples_of(other)):
        return False
    shared = one.label_of.keys() & other.label_of.keys()
    return 2 * len(shared) >= min(len(one.label_of), len(other.label_of))


def _are_extra_masks(few: LabelSet, many: LabelSet) -> bool:
    """True for second masks of some samples in the same folder, which a loader's listing takes in."""
    return few.labels in many.labels.siblings and 2 * len(few.label_of) < len(many.label_of)


def _beats(one: LabelSet, other: LabelSet) -> bool:
    """True if the other set is a rendering, a copy, a prediction or a small part of the first."""
    masks, rival = one.labels, other.labels
    if rival.hint == "label" != masks.hint:
        return False
    if _likeness_to_preset(masks) != _likeness_to_preset(rival):
        return _likeness_to_preset(masks) > _likeness_to_preset(rival)
    if masks.is_derived(rival):
        return False
    if rival.is_derived(masks):
        return True
    if (rival.words - masks.words) & CORRECTION_WORDS:
        return False
    if _are_extra_masks(other, one) or 2 * len(one.label_of) < len(other.label_of):
        return False
    if 2 * len(other.label_of) < len(one.label_of) or _is_lossy_copy(other, one):
        return True
    if masks.series.extension in PICTURE_EXTENSIONS and (
        _differs_only_in_file_type(rival, masks) or rival.series.extension == "npy"
    ):
        return _repeats(other, one)
    return _is_better_named(one, other)


def _is_better_named(one: LabelSet, other: LabelSet) -> bool:
    """True if the first has the plainer name for masks and the other repeats it, or if it alone fits."""
    masks, rival = one.labels, other.labels
    is_named, rival_is_named = masks.hint == "label", rival.hint == "label"
    if is_named and (not rival_is_named or masks.words < rival.words):
        return not other.sizes_agree or _repeats(other, one)
    if is_named and rival.words < masks.words:
        return False
    return one.sizes_agree and not other.sizes_agree


def _likeness_to_preset(one: Candidate) -> int:
    """Return how many of its folders a preset's `labels` names."""
    config = one.sampler.config
    wished = (config.labels or "").split("/") if "labels" in config.preset_keys else []
    return len(set(wished).intersection(one.series.template))


def _differs_only_in_file_type(one: Candidate, other: Candidate) -> bool:
    """True for files of the same names in one folder, and of another type."""
    return one in other.siblings and one.affixes == other.affixes


def _is_lossy_copy(copy: LabelSet, original: LabelSet) -> bool:
    is_lossy, other_is_lossy = (one.labels.series.extension in PHOTO_EXTENSIONS for one in (copy, original))
    return _differs_only_in_file_type(copy.labels, original.labels) and is_lossy and not other_is_lossy


def _repeats(other: LabelSet, one: LabelSet) -> bool:
    """True if the other set is a rendering of the first in other values, or a copy with no mask redrawn."""
    images = [image for image in one.label_of if image in other.label_of]
    few = spread(images, _FILES_COMPARED)
    if not _have_the_same_regions(one, other, few):
        return False
    if not _have_the_same_values(one, other, few):
        return True
    # A copy is made to be edited, and the edit may be in any one mask.
    return len(images) <= _MOST_COPIES_COMPARED and _have_the_same_values(one, other, images)


def _have_the_same_values(one: LabelSet, other: LabelSet, images: Sequence[Hashable]) -> bool:
    ours, theirs = (
        masks.labels.sampler.values([masks.label_of[image] for image in images]) for masks in (one, other)
    )
    return list(map(_histogram, ours)) == list(map(_histogram, theirs))


def _histogram(facts: Facts) -> object:
    if isinstance(facts, MaskFacts):
        return facts.shape, facts.stored, facts.table
    return None


def _have_the_same_regions(one: LabelSet, other: LabelSet, images: Sequence[Hashable]) -> bool:
    """True if the masks of these images differ in nothing but their values, and are not all blank."""
    regions = []
    for masks in (one, other):
        looks = masks.labels.sampler.looks([masks.label_of[image] for image in images])
        regions.append([look.regions for look in looks if isinstance(look, LookFacts)])
    return regions[0] == regions[1] and any(regions[0])
