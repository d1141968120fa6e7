"""Recognizes the folders of a README's figures, whose names may well say `images`."""

from collections import Counter
from collections.abc import Sequence
from os.path import commonprefix

from labelguard._discover.names import shape_of
from labelguard._discover.series import Entry, spread
from labelguard._formats.masks.evidence.clues import Candidate
from labelguard._formats.masks.evidence.kin import is_kin
from labelguard._formats.masks.evidence.matching import MaskSet

_NAMES_COMPARED = 200
_SIZES_COMPARED = 8


def are_figures(one: Candidate, chosen: Sequence[MaskSet]) -> bool:
    """True if pictures that pair with nothing are figures, and no part that has lost its masks."""
    if one.split:
        return False
    images = [match.images for masks in chosen for match in masks.matches]
    if any(one in other.siblings for other in images):
        return False
    entries = [entry for series in (one, *one.siblings) for entry in series.series.entries]
    usual = {shape for other in images for shape in _shapes(other.series.entries)}
    shapes = _shapes(entries)
    if 2 * sum(shapes[shape] for shape in usual) > shapes.total():
        return False
    if one.is_among_documents(images):
        return True
    if any(is_kin(one, masks.images, masks.masks) for masks in chosen) or not _lies_outside(one, chosen):
        return False
    return _are_miscellaneous(one, entries, shapes)


def _shapes(entries: Sequence[Entry]) -> Counter[str]:
    return Counter(shape_of(entry.stem) for entry in spread(entries, _NAMES_COMPARED))


def _lies_outside(one: Candidate, chosen: Sequence[MaskSet]) -> bool:
    """True if some folder holds all the chosen masks and their images, and not this series."""
    home = commonprefix([side.series.template for masks in chosen for side in (masks.masks, masks.images)])
    return tuple(home) != one.series.template[: len(home)]


def _are_miscellaneous(one: Candidate, entries: Sequence[Entry], shapes: Counter[str]) -> bool:
    """True if most of the pictures share neither a pattern of names nor a size."""
    if len(entries) == 1:
        return True
    if 2 * max(shapes.values()) > shapes.total():
        return False
    headers = one.sampler.headers(spread(entries, _SIZES_COMPARED))
    sizes = Counter(getattr(header, "shape", None) for header in headers)
    return 2 * max(sizes.values()) <= sizes.total()
