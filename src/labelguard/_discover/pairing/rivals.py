"""Settles between sets of masks that pair with the same images."""

from collections.abc import Hashable, Sequence
from itertools import permutations

from labelguard._discover.folders import CORRECTION_WORDS
from labelguard._discover.names import PHOTO_EXTENSIONS, PICTURE_EXTENSIONS
from labelguard._discover.pairing.candidates import Candidate
from labelguard._discover.pairing.matching import LabelSet
from labelguard._discover.pairing.series import spread
from labelguard._discover.tree import grouped
from labelguard._model.facts import LookFacts, MaskFacts

_FILES_COMPARED = 5
_MOST_COPIES_COMPARED = 500
_MOST_READINGS = 8


def without_losers(sets: Sequence[LabelSet]) -> list[LabelSet]:
    """Return the sets that no rival clearly beats."""
    wins = {(one, other) for one, other in _contests(sets) if _beats(one, other)}
    losers = {loser for winner, loser in wins if (loser, winner) not in wins}
    return [one for one in sets if one not in losers] or list(sets)


def readings(sets: Sequence[LabelSet]) -> list[list[LabelSet]]:
    """Return each way to choose among the rivals, or nothing if no choice is left to make."""
    contests = _contests(sets)
    if all(_are_extra_masks(one, other) or _are_extra_masks(other, one) for one, other in contests):
        return []
    contested = {one for one, _ in contests}
    in_order = sorted(sets, key=lambda one: (-len(one.labels), one.labels.entries[0].path))
    found: list[list[LabelSet]] = []
    for first in filter(contested.__contains__, in_order):
        if any(first in reading for reading in found):
            continue
        # For all other images, it takes the sets that are named most like the first.
        reading = [first]
        for one in sorted(in_order, key=lambda one: len(one.labels.marks ^ first.labels.marks)):
            if one is not first and not any((one, other) in contests for other in reading):
                reading.append(one)
        found.append(reading)
    found.sort(key=lambda reading: -sum(len(one.labels) for one in reading))
    return found[:_MOST_READINGS]


def _contests(sets: Sequence[LabelSet]) -> set[tuple[LabelSet, LabelSet]]:
    """Return each two sets that are masks for the same images, both ways round."""
    by_samples = grouped((samples, one) for one in sets for samples in _samples_of(one))
    return {
        (one, other)
        for neighbors in by_samples.values()
        for one, other in permutations(neighbors, 2)
        if 2 * len(one.label_of.keys() & other.label_of.keys()) >= min(len(one.label_of), len(other.label_of))
    }


def _samples_of(one: LabelSet) -> set[Hashable]:
    """Return the set's series of images or, for masks alone in a folder that is named for them, its group."""
    if not one.links and one.labels.folder.role and not one.labels.declared and not one.labels.siblings:
        return {one.labels.group}
    return {link.images for link in one.links}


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
    if 2 * len(other.label_of) < len(one.label_of):
        return True
    is_other_file_type = rival in masks.siblings and rival.affixes == masks.affixes
    if is_other_file_type and rival.extension in PHOTO_EXTENSIONS and masks.extension not in PHOTO_EXTENSIONS:
        return True
    if masks.extension in PICTURE_EXTENSIONS and (is_other_file_type or rival.extension == "npy"):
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
    return len(set(wished).intersection(one.template))


def _repeats(other: LabelSet, one: LabelSet) -> bool:
    """True if the other set is a rendering of the first in other values, or a copy with no mask redrawn."""
    images = [image for image in one.label_of if image in other.label_of]
    few = spread(images, _FILES_COMPARED)
    regions = _regions(one, few)
    if not any(regions) or regions != _regions(other, few):
        return False
    if _histograms(one, few) != _histograms(other, few):
        return True
    # A copy is made to be edited, and the edit may be in any one mask.
    return len(images) <= _MOST_COPIES_COMPARED and _histograms(one, images) == _histograms(other, images)


def _regions(one: LabelSet, images: Sequence[Hashable]) -> list[object]:
    """Return what the masks of these images show apart from their values. That of a blank one is false."""
    looks = one.labels.sampler.looks([one.label_of[image] for image in images])
    return [look.regions for look in looks if isinstance(look, LookFacts)]


def _histograms(one: LabelSet, images: Sequence[Hashable]) -> list[object]:
    records = one.labels.sampler.values([one.label_of[image] for image in images])
    return [(its.shape, its.stored, its.table) if isinstance(its, MaskFacts) else None for its in records]
