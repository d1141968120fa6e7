"""Recognizes the sets of masks that pair with images of their own, and still are no part of the dataset."""

import re
from collections.abc import Sequence

from labelguard._discover.folders import is_altered, is_derived
from labelguard._formats.masks.evidence.kin import is_kin
from labelguard._formats.masks.evidence.matching import MaskSet

# Keras saves what its generators yield as PREFIX_INDEX_HASH.
_GENERATED_STEM = re.compile(r"[^\W\d_]+_\d+_\d{4,7}")


def without_asides(sets: Sequence[MaskSet]) -> list[MaskSet]:
    """Drop predictions, a README's figures, and the old copy of a whole dataset."""
    proper = [one for one in sets if not _is_output(one)] or list(sets)
    largest = max(proper, key=lambda one: len(one.masks))
    proper = [one for one in proper if not _is_figure(one, largest)]
    return [one for one in proper if not any(_is_old_copy(one, other) for other in proper)]


def _is_output(one: MaskSet) -> bool:
    """True if the names say so, or if the masks lie among what a program saved beside them."""
    masks = one.masks
    if masks.is_derived(one.images) or "runs" in masks.series.template:
        return True
    if one.images not in masks.siblings:
        return False
    if any(map(is_altered, masks.folder_words)):
        return 2 * sum(bool(_GENERATED_STEM.fullmatch(mask.stem)) for mask in one.pairs) > len(one.pairs)
    is_in_output = any(map(is_derived, masks.series.template)) or masks.folder.role == "other"
    return is_in_output and one.images.is_derived(masks)


def _is_figure(one: MaskSet, largest: MaskSet) -> bool:
    masks = one.masks
    if not masks.may_be_a_figure(len(largest.masks)):
        return False
    return masks not in largest.masks.siblings and not is_kin(masks, largest.masks, largest.images)


def _is_old_copy(one: MaskSet, other: MaskSet) -> bool:
    """True for `masks_old` with `images_old`, if they repeat the samples of `masks` with `images`."""
    words, other_words = one.masks.folder_words, other.masks.folder_words
    if not other_words < words or not all(map(is_derived, words - other_words)):
        return False
    stems = {mask.stem for mask in other.pairs}
    return 2 * sum(mask.stem in stems for mask in one.pairs) > len(one.pairs)
