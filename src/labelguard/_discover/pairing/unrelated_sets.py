"""Recognizes the sets of masks that are no part of the dataset, though they may have images too."""

import re
from collections.abc import Sequence

from labelguard._discover.folders import AUGMENTATION_WORDS, is_derived
from labelguard._discover.pairing.candidates import Candidate
from labelguard._discover.pairing.matching import LabelSet

# Keras saves what its generators yield as PREFIX_INDEX_HASH.
_GENERATED_STEM = re.compile(r"[^\W\d_]+_\d+_\d{4,7}")
_DATASET_RATIO = 10


def without_unrelated_sets(sets: Sequence[LabelSet]) -> list[LabelSet]:
    """Drop predictions, a README's figures, a demo, and the old copy of a whole dataset."""
    proper = [one for one in sets if one.labels.declared or not _is_output(one, sets)]
    largest = max((one.labels for one in sets), key=len)
    # Beside a mere example, masks in a folder named `output` are the dataset's.
    if all(_is_demo(one.labels, largest) for one in proper):
        proper = list(sets)
    largest = max(proper, key=lambda one: len(one.labels)).labels
    proper = [one for one in proper if not _is_demo(one.labels, largest)]
    copies = [one for one in proper if any(map(is_derived, one.labels.folder_words))]
    old = {one for one in copies if any(_is_old_copy(one, other) for other in proper)}
    return [one for one in proper if one not in old]


def _is_output(one: LabelSet, sets: Sequence[LabelSet]) -> bool:
    """True if the names say so, or if the masks lie among what a program saved beside them."""
    masks = one.labels
    if "runs" in masks.template:
        return True
    if not one.links:
        return any(masks.is_derived(other.labels) and not other.labels.is_derived(masks) for other in sets)
    images = one.links[0].images
    if masks.is_derived(images):
        return True
    if images not in masks.siblings:
        return False
    if masks.folder_words & AUGMENTATION_WORDS:
        return 2 * sum(bool(_GENERATED_STEM.fullmatch(mask.stem)) for mask in one.pairs) > len(one.pairs)
    is_in_output = any(map(is_derived, masks.template)) or masks.folder.role == "other"
    return is_in_output and images.is_derived(masks)


def _is_demo(masks: Candidate, largest: Candidate) -> bool:
    """True for a few masks that lie apart from the dataset, or for a small set in a folder such as `demo`."""
    if masks.declared or masks in largest.siblings:
        return False
    if masks.is_in_demo_folder([largest]):
        return 2 * len(masks) <= len(largest)
    is_as_deep = len(masks.template) == len(largest.template)
    top = masks.template[:-1][:1]
    lies_apart = bool(top) and not is_as_deep and top != largest.template[:1]
    # The one sample that came with a project's template lies in a folder that is named for masks too.
    if lies_apart and not masks.split and len(masks) == 1 and len(largest) >= _DATASET_RATIO:
        return True
    return masks.is_few(len(largest)) and not (is_as_deep and masks.is_like_samples([largest]))


def _is_old_copy(one: LabelSet, other: LabelSet) -> bool:
    """True for `masks_old` with `images_old`, if they repeat the samples of `masks` with `images`."""
    words, other_words = one.labels.folder_words, other.labels.folder_words
    if not other_words < words or not all(map(is_derived, words - other_words)):
        return False
    stems = {mask.stem for mask in other.label_of.values()}
    return 2 * sum(mask.stem in stems for mask in one.label_of.values()) > len(one.label_of)
