"""Proves that each object which is removed as a copy lies on one that is kept."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from labelguard._fix.plan import WholePlan
from labelguard._formats import outlines_by_image
from labelguard._formats.objects import Outline, sides_of
from labelguard._model.change import Change, Sides
from labelguard._model.facts import ObjectFacts
from labelguard._model.request import Request

_TOLERANCE = 0.0201
"""The 2% of its size by which each side of a near copy may be off, with room for rounding."""


def copy_differences(whole: WholePlan) -> Iterator[str]:
    """Read the originals. That the kept objects reach the output is proved with the classes."""
    for plan in whole.plans:
        config = plan.config
        for output in plan.outputs:
            facts, change = output.facts, output.change
            if not (change and change.tidying.copies and isinstance(facts, ObjectFacts)):
                continue
            names = [""] if config.traits.per_image else [image.name for image in facts.images]
            request = Request.for_labels(config, has_room=True)
            with whole.source.store.open(output.label) as file:
                by_image = outlines_by_image(config.traits, file, request, names)
            for outlines in by_image.values():
                for lost in _without_original(outlines, change):
                    reason = "which is no copy of one that is kept"
                    yield f"{output.label} would lose the object at {lost.place}, {reason}"


def _without_original(outlines: Sequence[Outline], change: Change) -> Iterator[Outline]:
    """Yield the removed copies of one image that have no kept object of their class in their place."""
    kept = defaultdict(list)
    for one in outlines:
        if one.place not in change.dropped and one.points and math.isfinite(sum(one.points)):
            kept[one.stored].append((sides_of(one.points), one))
    for boxes in kept.values():
        boxes.sort(key=_left_side)
    for one in outlines:
        if one.place in change.tidying.copies and not _is_among(one, kept[one.stored]):
            yield one


def _left_side(boxed: tuple[Sides, Outline]) -> float:
    return boxed[0][0]


def _is_among(copy: Outline, sorted_boxes: Sequence[tuple[Sides, Outline]]) -> bool:
    """True if one of the objects has nearly the same box, and the very same outline and keypoints."""
    left, top, right, bottom = box = sides_of(copy.points)
    across, down = _TOLERANCE * (right - left), _TOLERANCE * (bottom - top)
    first = bisect_left(sorted_boxes, left - across, key=_left_side)
    stop = bisect_right(sorted_boxes, left + across, key=_left_side)
    for sides, other in sorted_boxes[first:stop]:
        is_near = all(
            abs(ours - theirs) <= most for ours, theirs, most in zip(box, sides, (across, down) * 2)
        )
        if is_near and other.beyond_box == copy.beyond_box:
            return True
    return False
