"""Tells labels from images and pairs them, in any layout.

Files fall into `series`. Names, and contents where names leave a doubt, give each its `roles`. `links` pair
the names of two series, `matching` keeps the links that make sense, and `unrelated_sets` and `rivals`
choose among the sets of labels. The `extent` of the dataset then judges the series that pair with nothing.
"""

from collections.abc import Sequence

from labelguard._discover.pairing.candidates import ROUGHNESS_LIMITS, Candidate, Sampler, candidates_of
from labelguard._discover.pairing.extent import Extent
from labelguard._discover.pairing.layout import Layout, layout_by_captures, layout_of
from labelguard._discover.pairing.links import Linker
from labelguard._discover.pairing.matching import LabelSet, find_sets
from labelguard._discover.pairing.offers import offer, readings
from labelguard._discover.pairing.renderings import without_renderings
from labelguard._discover.pairing.rivals import is_ambiguous, without_losers
from labelguard._discover.pairing.roles import ONLY_NAMES, lone_masks, sides
from labelguard._discover.pairing.unrelated_sets import without_unrelated_sets
from labelguard._discover.selection import Selection, shared_captures
from labelguard._discover.tree import Files, Tree
from labelguard._model.config import Config


def pair_masks(
    tree: Tree, config: Config, rasters: Files, labels: Selection | None, images: Selection | None
) -> Layout:
    """Return the layout of masks and images, of which the user may have named either."""
    if labels and images and _pair_by_captures(labels, images):
        return layout_by_captures(labels, images)
    candidates = candidates_of(rasters, labels, images, Sampler(tree, config))
    are_files_named = bool(labels and labels.names_files)
    if not are_files_named:
        candidates = without_renderings(candidates, config)
    sets, limit = _sets_of_masks(candidates)
    chosen = sets
    if sets and not are_files_named:
        chosen = without_losers(without_unrelated_sets(sets))

    def extent_of(reading: list[LabelSet]) -> Extent:
        return Extent(reading, [one.labels for one in sets if one not in reading], candidates, limit)

    if are_files_named or not is_ambiguous(chosen):
        return layout_of(extent_of(chosen), labels)
    extents = list(map(extent_of, readings(chosen)))
    layout = layout_of(extents[0], labels)
    for extent in extents:
        with_strays = offer([one.series for one in extent.labels], rasters)
        layout.choices |= with_strays or offer([one.labels.series for one in extent.chosen], rasters)
    return layout


def pair_objects(
    tree: Tree, config: Config, pictures: Files, labels: Selection, images: Selection | None
) -> Layout:
    """Return the layout of labels that are no pictures. Trainers find those by the image's very name."""
    if images and _pair_by_captures(labels, images):
        return layout_by_captures(labels, images)
    sampler = Sampler(tree.unread(), config)
    candidates = candidates_of(pictures, labels, images, sampler, by_kind=False)
    own = [one for one in candidates if one.declared == "label"]
    others = [one for one in candidates if one.declared != "label" and (one.declared or not images)]
    # A folder such as `masks` or `previews` holds pictures under the same names.
    others = [one for one in others if one.declared or one.folder.role in ("image", None) or one.siblings]
    sets = find_sets(own, others, Linker(learns=False), with_bands=False)
    paired = {one.labels for one in sets}
    sets += [LabelSet(one, []) for one in own if one not in paired]
    return layout_of(Extent(sets, [], others, None), labels, allows_affixes=False)


def _pair_by_captures(labels: Selection, images: Selection) -> bool:
    return bool(set(shared_captures(labels, images)) - {"split"})


def _sets_of_masks(candidates: Sequence[Candidate]) -> tuple[list[LabelSet], float]:
    """Return the masks with their images, or else the masks alone, and the roughness that told them."""
    linker = Linker(learns=True)
    for limit in (*ROUGHNESS_LIMITS, ONLY_NAMES):
        masks, images = sides(candidates, limit)
        if limit == ONLY_NAMES:
            images = [one for one in images if one.hint != "other"]
        if sets := find_sets(masks, images, linker, with_bands=True):
            return sets, limit
    return [LabelSet(one, []) for one in lone_masks(candidates)], ROUGHNESS_LIMITS[0]
