"""Tells labels from images and pairs them, in any layout.

Files fall into `series`. Names, and contents where names leave a doubt, give each its `roles`. `links` pair
the names of two series, `matching` keeps the links that make sense, and `unrelated_sets` and `rivals`
choose among the sets of labels. The `extent` of the dataset then judges the series that pair with nothing.
"""

from collections.abc import Sequence

from labelguard._discover.pairing.candidates import ROUGHNESS_LIMITS, Candidate, Sampler, candidates_of
from labelguard._discover.pairing.extent import Extent
from labelguard._discover.pairing.layout import Layout, layout_by_captures, layout_of
from labelguard._discover.pairing.matching import LabelSet, find_sets
from labelguard._discover.pairing.offers import offer
from labelguard._discover.pairing.renderings import without_renderings
from labelguard._discover.pairing.rivals import readings, without_losers
from labelguard._discover.pairing.roles import ONLY_NAMES, lone_masks, sides
from labelguard._discover.pairing.unrelated_sets import without_unrelated_sets
from labelguard._discover.selection import Selection
from labelguard._discover.tree import Files, Tree
from labelguard._model.config import Config


def pair_masks(
    tree: Tree, config: Config, rasters: Files, labels: Selection | None, images: Selection | None
) -> Layout:
    """Return the layout of masks and images, of which the user may have named either."""
    if layout := layout_by_captures(labels, images):
        return layout
    candidates = candidates_of(rasters, labels, images, Sampler(tree, config))
    if labels and labels.names_files:
        sets, limit = _sets_of_masks(candidates)
        return layout_of(Extent(sets, [], candidates, limit), labels)
    candidates = without_renderings(candidates, config)
    sets, limit = _sets_of_masks(candidates)
    chosen = without_losers(without_unrelated_sets(sets)) if sets else []
    choices = readings(chosen)
    extents = [
        Extent(reading, [one.labels for one in sets if one not in reading], candidates, limit)
        for reading in choices or [chosen]
    ]
    layout = layout_of(extents[0], labels)
    for reading, extent in zip(choices, extents):
        layout.choices |= offer(extent.labels, rasters) or offer([one.labels for one in reading], rasters)
    return layout


def pair_objects(
    tree: Tree, config: Config, pictures: Files, labels: Selection, images: Selection | None
) -> Layout:
    """Return the layout of labels that are no pictures. Trainers find those by the image's very name."""
    if layout := layout_by_captures(labels, images):
        return layout
    candidates = candidates_of(pictures, labels, images, Sampler(tree.unread(), config), by_kind=False)
    own = [one for one in candidates if one.declared == "label"]
    others = [one for one in candidates if one.declared == "image"]
    if not images:
        # A folder such as `masks` or `previews` holds pictures under the same names.
        free = (one for one in candidates if not one.declared)
        others = [one for one in free if one.folder.role in ("image", None) or one.siblings]
    sets = find_sets(own, others, are_masks=False)
    paired = {one.labels for one in sets}
    sets += [LabelSet(one, []) for one in own if one not in paired]
    return layout_of(Extent(sets, [], others, None), labels, allows_affixes=False)


def _sets_of_masks(candidates: Sequence[Candidate]) -> tuple[list[LabelSet], float]:
    """Return the masks with their images, or else the masks alone, and the roughness that told them."""
    for limit in (*ROUGHNESS_LIMITS, ONLY_NAMES):
        masks, images = sides(candidates, limit)
        if limit == ONLY_NAMES:
            images = [one for one in images if one.hint != "other"]
        if sets := find_sets(masks, images, are_masks=True):
            return sets, limit
    return [LabelSet(one, []) for one in lone_masks(candidates)], ROUGHNESS_LIMITS[0]
