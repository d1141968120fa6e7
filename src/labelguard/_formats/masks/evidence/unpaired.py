"""Sets photographs apart where nothing pairs, and the names alone would take every picture for a mask."""

from collections.abc import Sequence
from dataclasses import replace

from labelguard._discover.describe import describe
from labelguard._discover.names import PICTURE_EXTENSIONS
from labelguard._discover.pairing import pair
from labelguard._discover.series import files_of
from labelguard._discover.tree import Tree, count, subtract
from labelguard._formats.masks.evidence.clues import Candidate
from labelguard._formats.masks.sorting import Sorting

# Even blurred masks are far plainer than this.
_PHOTO_ROUGHNESS = 0.5
# Fewer are checked as masks, which says what is wrong with each.
_FEWEST_PHOTOS = 3


def without_photographs(candidates: Sequence[Candidate], by_names: Sorting, tree: Tree) -> Sorting:
    """Return the sorting with the photographs as images that lack their masks, and without figures."""
    by_names = _without_figures(candidates, by_names)
    if by_names.images or by_names.error or by_names.declared_labels:
        return by_names
    photos = [one for one in candidates if one.folder.path in by_names.labels and _are_photographs(one)]
    if not photos:
        return by_names
    masks = subtract(by_names.labels, files_of([one.series for one in photos]))
    if not masks and count(by_names.labels) < _FEWEST_PHOTOS:
        return by_names
    if not masks:
        places = ", ".join(describe(by_names.labels, tree))
        return replace(by_names, labels={}, pairing=pair([], []), remark=f"{places} look like photographs")
    images = files_of([one.series for one in photos if not one.may_be_a_figure(count(masks))])
    layout = by_names.layout
    pairing = pair(layout.members(masks), layout.members(images))
    return replace(by_names, labels=masks, images=images, pairing=pairing)


def _without_figures(candidates: Sequence[Candidate], by_names: Sorting) -> Sorting:
    """Return the sorting without its images, if they all lie among documents and few have a mask."""
    if by_names.declared_images or 2 * by_names.pairing.count() > count(by_names.images):
        return by_names
    masks = [one for one in candidates if one.folder.path in by_names.labels]
    images = [one for one in candidates if one.folder.path in by_names.images]
    if not masks or not images or not all(one.is_among_documents(masks) for one in images):
        return by_names
    return replace(by_names, images={}, pairing=pair(by_names.pairing.labels, []))


def _are_photographs(one: Candidate) -> bool:
    if one.hint == "label" or one.series.extension not in PICTURE_EXTENSIONS:
        return False
    return one.is_rough(_PHOTO_ROUGHNESS)
