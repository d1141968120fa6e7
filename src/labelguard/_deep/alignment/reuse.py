"""Finds one detailed mask that serves several different images."""

from collections.abc import Sequence

import numpy as np

from labelguard._base.blob import Blob
from labelguard._deep.alignment.comparisons import CLEAR, Comparison
from labelguard._rasters.sketches import detail_of

_DETAILED = 24
_LEAST_DETAIL_OF_SEVERAL_COPIES = 16
_SHARE_OF_A_FIT = 0.4
_FEWEST_FAINT_COPIES = 3
# Unrelated images agree on half of their coarse edges, and on a few more if they share a frame.
_AGREEMENT_OF_ONE_SCENE = 0.7


def mark_reused(comparisons: Sequence[Comparison], usual: float) -> None:
    """Mark the copies of a detailed mask that do not fit their images.

    Copies that do fit are sound, as for one scene under several exposures. `usual` is the dataset's score.
    """
    copies: dict[Blob, list[Comparison]] = {}
    for comparison in comparisons:
        if not comparison.sketch.boxes:
            copies.setdefault(comparison.sketch.regions, []).append(comparison)
    for same in (same for same in copies.values() if len(same) > 1):
        detail = detail_of(same[0].sketch)
        if detail < _LEAST_DETAIL_OF_SEVERAL_COPIES:
            continue
        best, second, *_ = sorted(same, key=lambda comparison: -comparison.own)
        on_other_scenes = _on_other_scenes(same, best)
        for comparison in same:
            other = second if comparison is best else best
            if comparison in on_other_scenes or (
                detail >= _DETAILED and _fits_far_worse(comparison, other, usual)
            ):
                comparison.pair.reuses = other.scene.path


def _fits_far_worse(copy: Comparison, other: Comparison, usual: float) -> bool:
    """True if a copy fits far worse than the other one does, or than is usual if that is of another scene."""
    expected = other.own
    if _agreement(copy, other) < _AGREEMENT_OF_ONE_SCENE:
        expected = max(other.own, usual)
    return expected >= 2 * CLEAR and copy.own < _SHARE_OF_A_FIT * expected


def _on_other_scenes(same: Sequence[Comparison], best: Comparison) -> set[Comparison]:
    """Return the copies of a faint or small mask whose images are unlike the one that it fits best.

    A poor fit proves nothing where sound masks fit poorly too, so the images have to differ.
    """
    if len(same) < _FEWEST_FAINT_COPIES:
        return set()
    unlike = {one for one in same if one.own < CLEAR and _agreement(one, best) < _AGREEMENT_OF_ONE_SCENE}
    return unlike if 2 * len(unlike) > len(same) else set()


def _agreement(one: Comparison, other: Comparison) -> float:
    """Return the share of their coarse edges on which two images agree."""
    first, second = (np.frombuffer(bytes(each.scene.edge_signs), np.uint8) for each in (one, other))
    return 1 - float(np.unpackbits(first ^ second).mean())
