"""Says which series may be masks, and which may be images. Names come first, and need no read."""

from collections.abc import Sequence
from os.path import commonprefix

from labelguard._discover.folders import read_segment
from labelguard._discover.names import PICTURE_EXTENSIONS
from labelguard._discover.pairing.candidates import Candidate
from labelguard._model.levels import PHOTO_ROUGHNESS

ONLY_NAMES = -1
"""The limit under which nothing is plain, for images that are as plain as their masks."""
# Fewer photographs are checked as masks, which says what is wrong with each.
_FEWEST_PHOTOS = 3


def sides(candidates: Sequence[Candidate], limit: float) -> tuple[list[Candidate], list[Candidate]]:
    """Return the series that may be masks, and those that may be images.

    One that has no telling name and cannot be read may be either.
    """
    masks = [one for one in candidates if one.declared == "label"]
    images = [one for one in candidates if one.declared == "image"]
    free = [one for one in candidates if not one.declared and not one.holds_vectors]
    if not masks or not images:
        plain = {one for one in free if looks_like_masks(one, limit)}
        images = images or [one for one in free if one not in plain or one.is_unknown]
        masks = masks or [one for one in free if one in plain]
    return masks, images


def looks_like_masks(one: Candidate, limit: float) -> bool:
    """Go by the names where they say what a series is, unless its folder holds series that look otherwise.

    Masks that are all wrong must not hand their place to others that look right.
    """
    if one.hint == "label":
        if one.role_in_names == "label" or not any(other.is_plain(limit) for other in one.siblings):
            return True
        return not one.is_rough(limit)
    if one.role_in_names == "image" or (one.hint == "image" and one.has_named_partner):
        return False
    if one.hint == "image" and not any(other.is_rough(limit) for other in one.siblings):
        return False
    return one.is_plain(limit)


def lone_masks(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the series to check as masks where none pairs with images."""
    if declared := [one for one in candidates if one.declared == "label"]:
        return declared
    free = [one for one in candidates if not one.declared and not one.holds_vectors]
    if named := [one for one in free if one.hint == "label"]:
        return named
    # A word such as `rgb` in its name does not make an image of what looks like a mask.
    unnamed = [one for one in free if one.hint is None or (one.role_in_names and one.is_plain(0))]
    if _lie_among_images(free) or _have_named_images(unnamed, candidates):
        return []
    if sum(map(len, unnamed)) < _FEWEST_PHOTOS:
        return unnamed
    return [one for one in unnamed if not are_photographs(one)]


def _have_named_images(unnamed: Sequence[Candidate], candidates: Sequence[Candidate]) -> bool:
    """True if there are images other than figures. Pictures that pair with none of those are no masks."""
    size = sum(map(len, unnamed))
    images = [one for one in candidates if one.hint == "image" and one not in unnamed]
    return not all(one.is_in_demo_folder(unnamed) or one.is_few(size) for one in images)


def _lie_among_images(candidates: Sequence[Candidate]) -> bool:
    """True if the folders that hold them all are named for images."""
    roles = [read_segment(name).role for name in commonprefix([one.template for one in candidates])]
    return next(filter(None, reversed(roles)), None) == "image"


def are_photographs(one: Candidate) -> bool:
    if one.hint == "label" or one.has_many_siblings or one.extension not in PICTURE_EXTENSIONS:
        return False
    return one.roughness is not None and one.is_rough(PHOTO_ROUGHNESS)
