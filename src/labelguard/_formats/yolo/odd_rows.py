"""Judges YOLO rows that the trainer takes, and that cannot be meant."""

from collections.abc import Sequence

from labelguard._formats.keypoints import judge_places
from labelguard._formats.objects import Box, Complaint, box_around, judge_size
from labelguard._model.request import Request

_TOLERANCE = 0.05
"""The share of its size by which the box that a tool gives may differ from the box around the outline."""
_FLAT = 1e-4
"""Rounding leaves a line no more than this share of its box as an area."""


def is_outline(numbers: Sequence[float], request: Request) -> bool:
    return len(numbers) > 5 and not request.keypoints


def box_of(numbers: Sequence[float], request: Request) -> Box:
    if is_outline(numbers, request):
        return box_around(numbers[1:])
    return numbers[1], numbers[2], numbers[3], numbers[4]


def judge_plausibility(numbers: Sequence[float], box: Box, request: Request) -> Complaint | None:
    """Return what is odd about a sound row, if anything."""
    if is_outline(numbers, request):
        return _judge_start(numbers[1:], box) or _judge_corners(numbers[1:], box, request.task)
    if request.image_shape and (complaint := judge_pixels(box, request.image_shape)):
        return complaint
    return judge_places(numbers[5:], request.keypoints[1], box) if request.keypoints else None


def judge_pixels(box: Box, image_shape: tuple[int, ...]) -> Complaint | None:
    """Complain of a box that is less than a pixel wide or high."""
    height, width = image_shape
    return judge_size(box[2] * width, box[3] * height)


def _judge_start(points: Sequence[float], box: Box) -> Complaint | None:
    """Complain if the first four numbers are the center and the size of the polygon that follows."""
    if len(points) < 10:
        return None
    # The polygon lies within the row's box, so a greater size is not its size.
    if points[2] > box[2] * (1 + 2 * _TOLERANCE) or points[3] > box[3] * (1 + 2 * _TOLERANCE):
        return None
    around = box_around(points[4:])
    sizes = around[2:] * 2
    if all(abs(given - own) <= _TOLERANCE * size for given, own, size in zip(points, around, sizes)):
        return "box-before-outline", "starts with the box of its polygon, which is read as two more corners"
    return None


def _judge_corners(points: Sequence[float], box: Box, task: str | None) -> Complaint | None:
    """Complain of a row that is no oriented box. A detector takes only the box around it."""
    if len(points) != 8 and task == "obb":
        return "odd-corners", f"has {len(points) // 2} corners, and an oriented box has 4"
    if len(points) != 8 or task == "detect":
        return None
    xs, ys = points[0::2], points[1::2]
    bends = [
        (xs[i - 1] - xs[i - 2]) * (ys[i] - ys[i - 1]) - (ys[i - 1] - ys[i - 2]) * (xs[i] - xs[i - 1])
        for i in range(4)
    ]
    least = _FLAT * box[2] * box[3]
    left, right = sum(bend > least for bend in bends), sum(bend < -least for bend in bends)
    if not left and not right:
        return "odd-corners", "has no area: its corners lie on one line"
    if left == right == 2:
        return "odd-corners", "has sides that cross, because its corners are not in order around it"
    if task == "obb" and 4 not in (left, right):
        return "odd-corners", "has a corner that lies on or between the other three, so it is not a box"
    return None
