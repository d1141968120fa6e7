"""Tells masks from images by what they hold and how they pair, where their names leave any doubt."""

from collections import defaultdict

from labelguard._base.errors import Ambiguity
from labelguard._discover.folders import Role
from labelguard._discover.links import Linker
from labelguard._discover.places import places_of
from labelguard._discover.series import series_of
from labelguard._discover.siblings import choose_kind, kind_of
from labelguard._discover.tree import Files, Tree, by_folder, subtract
from labelguard._formats.masks.evidence.asides import without_asides
from labelguard._formats.masks.evidence.clues import Candidate, Sampler
from labelguard._formats.masks.evidence.leftovers import Leftovers
from labelguard._formats.masks.evidence.matching import MaskSet, find_sets
from labelguard._formats.masks.evidence.offers import offer, readings
from labelguard._formats.masks.evidence.outcome import sorting_of
from labelguard._formats.masks.evidence.rivals import is_ambiguous, without_losers
from labelguard._formats.masks.evidence.unpaired import without_photographs
from labelguard._formats.masks.sorting import Sorting, renderings
from labelguard._model.config import Config

# Masks are rarely rougher than the first limit. The second finds them beside nearly empty images, and the
# third those that JPEG or resizing has blurred.
_ROUGHNESS_LIMITS = (0.05, 0.002, 0.35)
_MOST_SERIES = 400
_MANY_SERIES = 30


def by_evidence(by_names: Sorting, tree: Tree, config: Config) -> Sorting:
    """Return the sorting that the files' contents and pairing bear out, or else the one by names.

    Raises Ambiguity if two sets of masks pair with the same images.
    """
    candidates = _candidates(by_names, tree, config)
    linker = Linker()
    for limit in _ROUGHNESS_LIMITS:
        masks = _of_the_best_kind([one for one in candidates if _may_be_masks(one, limit, by_names)], config)
        images = [one for one in candidates if _may_be_images(one, limit, by_names)]
        if sets := find_sets(masks, images, linker):
            break
    else:
        return without_photographs(candidates, by_names, tree)
    settled = {one.masks for one in sets}
    settled.update(match.images for one in sets for match in (*one.matches, *one.bands))
    others = [one for one in candidates if one not in settled]
    chosen = sets
    if not by_names.names_files:
        chosen = without_losers(without_asides(sets))
        if is_ambiguous(chosen):
            choices = {}
            for reading in readings(chosen):
                masks = _masks_with_leftovers(others, Leftovers(reading, by_names.pairing, limit), config)
                with_strays = offer([one.series for one in masks], by_names.rasters)
                choices.update(with_strays or offer([one.masks.series for one in reading], by_names.rasters))
            raise Ambiguity(tree.root, choices)
    return _with_leftovers(chosen, others, Leftovers(chosen, by_names.pairing, limit), by_names, config)


def _candidates(by_names: Sorting, tree: Tree, config: Config) -> list[Candidate]:
    """Return a candidate for each series, or none if the files fall into no order."""
    rasters = subtract(by_names.rasters, renderings(by_names))
    places, folders = places_of(rasters), by_names.layout.folders
    parts: dict[Role | None, Files] = {"label": by_names.declared_labels, "image": by_names.declared_images}
    parts[None] = subtract(rasters, *parts.values())
    series = [(one, role) for role, files in parts.items() for one in series_of(files, places)]
    if len(series) > _MOST_SERIES:
        return []
    sampler = Sampler(tree, config, files_per_series=3 if len(series) <= _MANY_SERIES else 1)
    candidates = [Candidate(one, folders[one.entries[0].folder], sampler, role) for one, role in series]
    by_template = defaultdict(list)
    for one in candidates:
        by_template[one.series.template].append(one)
    for one in candidates:
        one.siblings = [other for other in by_template[one.series.template] if other is not one]
    return candidates


def _may_be_masks(one: Candidate, limit: float, by_names: Sorting) -> bool:
    if by_names.declared_labels and one.declared != "label":
        return False
    return _looks_like_masks(one, limit, by_names)


def _may_be_images(one: Candidate, limit: float, by_names: Sorting) -> bool:
    if by_names.declared_images and one.declared != "image":
        return False
    return not _looks_like_masks(one, limit, by_names) and not one.holds_vectors


def _looks_like_masks(one: Candidate, limit: float, by_names: Sorting) -> bool:
    """Go by the names where they say what a series is, unless its folder holds series that look otherwise.

    Masks that are all wrong must not hand their place to others that look right.
    """
    if one.declared == "image":
        return False
    if one.declared and by_names.names_files:
        return True
    if one.holds_vectors:
        return False
    if one.hint == "label":
        if one.role_in_names == "label" or not any(other.is_plain(limit) for other in one.siblings):
            return True
        return not one.is_rough(limit)
    if one.role_in_names == "image":
        return False
    if one.hint == "image" and not any(other.is_rough(limit) for other in one.siblings):
        return False
    return one.is_plain(limit)


def _of_the_best_kind(masks: list[Candidate], config: Config) -> list[Candidate]:
    """Drop the renderings that well-known datasets keep beside their files of class ids."""
    if not any(kind_of(one.series.entries[0].name) for one in masks):
        return masks
    samples = {one: one.series.entries[0] for one in masks}
    kept = choose_kind(by_folder(entry.path for entry in samples.values()), config)
    return [one for one, entry in samples.items() if entry.name in kept.get(entry.folder, ())]


def _masks_with_leftovers(others: list[Candidate], leftovers: Leftovers, config: Config) -> list[Candidate]:
    """Return the chosen masks, and those of the others that are masks without images."""
    masks = [one.masks for one in leftovers.chosen]
    masks += _of_the_best_kind([*masks, *filter(leftovers.are_masks, others)], config)
    return list(dict.fromkeys(masks))


def _with_leftovers(
    chosen: list[MaskSet], others: list[Candidate], leftovers: Leftovers, by_names: Sorting, config: Config
) -> Sorting:
    masks = _masks_with_leftovers(others, leftovers, config)
    paths = {entry.path for one in masks for entry in one.series.entries}
    images = [one for one in others if one not in masks and leftovers.are_images(one, paths)]
    return sorting_of(chosen, masks, images, by_names)
