"""Tells whether one pair of factors explains the new sizes of the boxes in many labels."""

import math
from collections.abc import Sequence
from statistics import median_low

from labelguard._diff.objects import LEAST_OVERLAP
from labelguard._model.change import Sides

Scale = tuple[float, float]
"""The factors of the widths and of the heights."""

_SAME_FACTOR = 0.1
"""Rounding small boxes to whole pixels changes a factor by up to this share."""


def common_scale(
    labels: Sequence[tuple[Sequence[Sides], Sequence[Sides]]], *, has_same_view: bool = False
) -> list[Scale | None]:
    """Given each label's old and new boxes, return the usual scale for those that have it.

    A scale under which a box still overlaps what it was, as after padding, counts as none, unless the
    boxes' places were scaled too, on images that surely show the same view as before.
    """
    scales = [_scale(old, new) for old, new in labels]
    large = [
        scale
        for scale, (old, new) in zip(scales, labels)
        if scale and (_overlap(scale) < LEAST_OVERLAP or (has_same_view and _moves_boxes(scale, old, new)))
    ]
    if not large:
        return [None] * len(labels)
    widths, heights = zip(*large)
    usual = median_low(widths), median_low(heights)
    return [usual if scale and _are_alike(scale, usual) else None for scale in scales]


def _scale(old: Sequence[Sides], new: Sequence[Sides]) -> Scale | None:
    """Return by how much the boxes of one label have grown together, if they are as many as before."""
    before, after = _summed_sides(old), _summed_sides(new)
    if len(old) != len(new) or not all(0 < length < math.inf for length in (*before, *after)):
        return None
    return after[0] / before[0], after[1] / before[1]


def _moves_boxes(scale: Scale, old: Sequence[Sides], new: Sequence[Sides]) -> bool:
    """True if a scale is more than rounding, and takes the sides of the old boxes to those of the new."""
    misfit = change = 0.0
    for before, after, factor in zip(zip(*old), zip(*new), 2 * scale):
        misfit += abs(factor * sum(before) - sum(after))
        change += abs(sum(before) - sum(after))
    return not _are_alike(scale, (1, 1)) and misfit < _SAME_FACTOR * change


def _summed_sides(boxes: Sequence[Sides]) -> tuple[float, float]:
    return sum(x1 - x0 for x0, _, x1, _ in boxes), sum(y1 - y0 for _, y0, _, y1 in boxes)


def _overlap(scale: Scale) -> float:
    return math.prod(min(factor, 1 / factor) for factor in scale)


def _are_alike(scale: Scale, other: Scale) -> bool:
    return all(math.isclose(ours, theirs, rel_tol=_SAME_FACTOR) for ours, theirs in zip(scale, other))
