"""Settles between sets of masks that pair with the same images."""

from collections.abc import Sequence
from itertools import permutations

from labelguard._discover.folders import is_correction
from labelguard._discover.names import PHOTO_EXTENSIONS
from labelguard._discover.series import Entry, spread
from labelguard._formats.masks.evidence.matching import MaskSet
from labelguard._model.facts import Facts, LookFacts, MaskFacts

_FILES_COMPARED = 5
_MOST_COPIES_COMPARED = 500


def without_losers(sets: Sequence[MaskSet]) -> list[MaskSet]:
    """Return the sets that no rival clearly beats."""
    contests = [(one, other) for one, other in permutations(sets, 2) if are_rivals(one, other)]
    wins = {(one, other) for one, other in contests if _beats(one, other)}
    losers = {loser for winner, loser in wins if (loser, winner) not in wins}
    return [one for one in sets if one not in losers] or list(sets)


def is_ambiguous(sets: Sequence[MaskSet]) -> bool:
    """True if two of the sets could each be the labels of the same images."""
    return any(
        are_rivals(one, other) and not _are_strays(one, other) and not _are_strays(other, one)
        for one, other in permutations(sets, 2)
    )


def are_rivals(one: MaskSet, other: MaskSet) -> bool:
    """True if the two sets are masks for the same images."""
    if {match.images for match in one.matches}.isdisjoint(match.images for match in other.matches):
        return False
    shared = one.mask_of.keys() & other.mask_of.keys()
    return 2 * len(shared) >= min(len(one.mask_of), len(other.mask_of))


def _are_strays(few: MaskSet, many: MaskSet) -> bool:
    """True for second masks of some samples in the same folder, which a loader's listing takes in."""
    return few.masks in many.masks.siblings and 2 * len(few.pairs) < len(many.pairs)


def _beats(one: MaskSet, other: MaskSet) -> bool:
    """True if the other set is a rendering, a copy, a prediction or a small part of the first."""
    masks, rival = one.masks, other.masks
    is_named, rival_is_named = masks.hint == "label", rival.hint == "label"
    if rival_is_named and not is_named:
        return False
    if masks.is_derived(rival):
        return False
    if rival.is_derived(masks):
        return True
    if any(map(is_correction, rival.words - masks.words)):
        return False
    if _are_strays(other, one) or 2 * len(one.pairs) < len(other.pairs):
        return False
    if 2 * len(other.pairs) < len(one.pairs) or _is_lossy_copy(other, one):
        return True
    if is_named and (not rival_is_named or masks.words < rival.words):
        return not other.matches[0].sizes_agree or _repeats(other, one)
    if is_named and rival.words < masks.words:
        return False
    return one.matches[0].sizes_agree and not other.matches[0].sizes_agree


def _is_lossy_copy(copy: MaskSet, original: MaskSet) -> bool:
    return (
        copy.masks in original.masks.siblings
        and copy.masks.affixes == original.masks.affixes
        and copy.masks.series.extension in PHOTO_EXTENSIONS
        and original.masks.series.extension not in PHOTO_EXTENSIONS
    )


def _repeats(other: MaskSet, one: MaskSet) -> bool:
    """True if the other set is a rendering of the first in other values, or a copy with no mask redrawn."""
    images = [image for image in one.mask_of if image in other.mask_of]
    few = spread(images, _FILES_COMPARED)
    if not _have_the_same_regions(one, other, few):
        return False
    if not _have_the_same_values(one, other, few):
        return True
    # A copy is made to be edited, and the edit may be in any one mask.
    return len(images) <= _MOST_COPIES_COMPARED and _have_the_same_values(one, other, images)


def _have_the_same_values(one: MaskSet, other: MaskSet, images: Sequence[Entry]) -> bool:
    ours, theirs = (
        masks.masks.sampler.values([masks.mask_of[image] for image in images]) for masks in (one, other)
    )
    return list(map(_histogram, ours)) == list(map(_histogram, theirs))


def _histogram(facts: Facts) -> object:
    if isinstance(facts, MaskFacts):
        return facts.shape, facts.stored, facts.table
    return None


def _have_the_same_regions(one: MaskSet, other: MaskSet, images: Sequence[Entry]) -> bool:
    """True if the masks of these images differ in nothing but their values, and are not all blank."""
    regions = []
    for masks in (one, other):
        looks = masks.masks.sampler.looks([masks.mask_of[image] for image in images])
        regions.append([look.regions for look in looks if isinstance(look, LookFacts)])
    return regions[0] == regions[1] and any(regions[0])
