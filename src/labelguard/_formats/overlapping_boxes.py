"""Finds the objects of one image that lie on top of each other, in any format."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from labelguard._formats.objects import Box, Complaint, Outline

TOLERANCE = 0.02
"""The share of a box's size by which each side of its twin may be off. Their IoU is then above 0.92."""
_SLOPE = 0.618
"""Boxes are sorted along a slanted line, on which the rows and columns of a grid do not pile up."""
_MOST_NEIGHBORS = 64
"""A box is held against no more than these, so that even a heap of boxes takes linear time."""


def close_pairs(boxes: Sequence[Box]) -> Iterator[tuple[int, int]]:
    """Yield the positions of each two boxes that have nearly the same sides, the lower one first."""
    if len(boxes) < 2:
        return
    along = [box[0] + _SLOPE * box[1] for box in boxes]
    order = sorted(range(len(boxes)), key=along.__getitem__)
    for rank in range(1, len(order)):
        one = order[rank - 1]
        x, y, width, height = boxes[one]
        reach = along[one] + TOLERANCE * (width + _SLOPE * height)
        if along[order[rank]] > reach:
            continue
        for other in order[rank : rank + _MOST_NEIGHBORS]:
            if along[other] > reach:
                break
            its_x, its_y, its_width, its_height = boxes[other]
            across = abs(x - its_x) + abs(width - its_width) / 2
            down = abs(y - its_y) + abs(height - its_height) / 2
            if across < TOLERANCE * min(width, its_width) and down < TOLERANCE * min(height, its_height):
                yield min(one, other), max(one, other)


def judge_overlaps(
    boxes: Sequence[Box], outline_at: Callable[[int], Outline], naming: str
) -> Iterator[tuple[int, Complaint]]:
    """Yield the position of each object that lies on an earlier one, with the complaint.

    `outline_at` is asked only where boxes are close. `naming` stands before an object's place in a message.
    """
    close = sorted(set(chain.from_iterable(close_pairs(boxes))))
    if not close:
        return
    outlines = list(map(outline_at, close))
    for i, (rule, earlier) in sorted(find_repeats(outlines, [boxes[at] for at in close]).items()):
        message = f"repeats {naming} {earlier.place}"
        if rule == "near-duplicate":
            message = f"nearly {message}"
        elif rule == "two-class-box":
            message += f" with the class `{outlines[i].stored!s:.40}` in place of `{earlier.stored!s:.40}`"
        yield close[i], (rule, message)


def find_repeats(outlines: Sequence[Outline], boxes: Sequence[Box]) -> dict[int, tuple[str, Outline]]:
    """Return for the position of each object that lies on an earlier one the rule, and that object.

    A near copy is one of an object that is no copy itself, so removing all the copies loses no object.
    """
    copies: dict[int, tuple[str, Outline]] = {}
    rivals: dict[int, tuple[str, Outline]] = {}
    # Exact copies go first, because a heap of them would hide the box's other neighbors.
    originals: dict[str, int] = {}
    for position, outline in enumerate(outlines):
        content = repr(outline._replace(place=0, box_place=None))
        if (original := originals.setdefault(content, position)) != position:
            copies[position] = "duplicate-row", outlines[original]
    distinct = list(originals.values())
    for pair in sorted(close_pairs([boxes[position] for position in distinct])):
        first, second = distinct[pair[0]], distinct[pair[1]]
        earlier, later = outlines[first], outlines[second]
        # Only a plain box has play: thin outlines can lie in one box and share no pixel.
        if second in copies or earlier.beyond_box != later.beyond_box:
            continue
        if earlier.stored != later.stored:
            rivals.setdefault(second, ("two-class-box", earlier))
        elif _numbers(earlier) == _numbers(later):
            copies[second] = "duplicate-row", earlier
        elif first not in copies:
            copies[second] = "near-duplicate", earlier
    return rivals | copies


def _numbers(outline: Outline) -> list[float]:
    return list(chain(outline.points, *outline.polygons, outline.further_numbers))
