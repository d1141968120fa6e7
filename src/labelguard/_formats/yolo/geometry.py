"""Judges the numbers of one YOLO row: a box, a polygon, an oriented box or a pose."""

import math
from collections.abc import Sequence

from labelguard._formats.objects import Complaint

NOT_FINITE = "has NaN or infinity, as after dividing by an image size of 0"
SLACK = 0.01
_LOW, HIGH = -SLACK, 1 + SLACK + 1e-9
CORNER = 0.005
_WHOLLY_OUTSIDE = "out-of-bounds", "lies wholly outside the image, so clipping leaves nothing of it"


def judge(numbers: list[float], keypoints: tuple[int, int] | None) -> Complaint | None:
    """Return what is wrong with a row, if anything. `keypoints` is the `kpt_shape`."""
    count = len(numbers)
    if not math.isfinite(sum(numbers)):
        return "malformed", NOT_FINITE
    if keypoints:
        return _judge_pose(numbers, *keypoints)
    if count == 5:
        return _judge_box(*numbers[1:])
    if count < 5:
        return "malformed", f"has only {count} of the 5 numbers class, x, y, width and height"
    if count == 6:
        return "malformed", "has 6 numbers where a box has 5: the last may be a prediction's confidence"
    if count % 5 == 0 and _are_joined_boxes(numbers):
        return "malformed", _joined(count // 5)
    if count % 2 == 0:
        return (
            "bad-polygon",
            f"has an odd number of coordinates ({count - 1}). For keypoints, set `kpt_shape`",
        )
    if count % 3 == 2 and 2 in numbers[7::3] and set(numbers[7::3]) <= {0, 1, 2}:
        return (
            "malformed",
            f"looks like a pose, which needs `kpt_shape: [{(count - 5) // 3}, 3]` and the task pose",
        )
    return _judge_polygon(numbers[1::2], numbers[2::2])


def _joined(rows: int) -> str:
    return f"looks like {rows} rows on one line: the script that wrote it probably left out the newlines"


def _are_joined_boxes(numbers: list[float]) -> bool:
    """True if every five numbers are a class id and a box."""
    if not all(number.is_integer() and number >= 0 for number in numbers[::5]):
        return False
    boxes = [numbers[start + 1 : start + 5] for start in range(0, len(numbers), 5)]
    if len(numbers) % 2 == 0 or max(numbers[5::5]) > 1:
        return all(0 < number <= HIGH for box in boxes for number in box)
    # This may also be a sound polygon along the image's edge, which has more zeros and ones.
    return all(min(box) > 0 and max(box) < 1 and not _judge_box(*box) for box in boxes)


def _judge_pose(numbers: list[float], points: int, axes: int) -> Complaint | None:
    needed = 5 + points * axes
    if len(numbers) != needed:
        message = f"has {len(numbers)} numbers, and `kpt_shape: [{points}, {axes}]` needs {needed}"
        if len(numbers) % needed == 0 and all(map(float.is_integer, numbers[::needed])):
            message += f". It {_joined(len(numbers) // needed)}"
        elif shapes := _fitting_shapes(numbers[5:]):
            message += f". The row fits {' or '.join(shapes)}"
        return "malformed", message
    if axes == 3 and (lowest := min(numbers[7::3])) < _LOW:
        return "malformed", f"has the visibility {lowest:g}, and an absent keypoint must have 0"
    absent = ", or write `0 0 0` for it" if axes == 3 else ""
    advice = f"the keypoint lies past the image's edge, so clip it{absent}"
    return _unnormalized(numbers[5::axes] + numbers[6::axes], advice) or _judge_box(*numbers[1:5])


def _fitting_shapes(keypoints: list[float]) -> list[str]:
    """Return each `kpt_shape` that these numbers can have, as it is written."""
    if not keypoints:
        return []
    shapes = []
    if len(keypoints) % 3 == 0 and set(keypoints[2::3]) <= {0, 1, 2}:
        shapes.append(f"[{len(keypoints) // 3}, 3]")
    if len(keypoints) % 2 == 0 and not _unnormalized(keypoints):
        shapes.append(f"[{len(keypoints) // 2}, 2]")
    return shapes


def _judge_polygon(xs: list[float], ys: list[float]) -> Complaint | None:
    left, right, top, bottom = min(xs), max(xs), min(ys), max(ys)
    if left == right or top == bottom:
        return "bad-polygon", "has no area: its points lie on one line"
    if min(left, top) >= _LOW and max(right, bottom) <= HIGH:
        return _WHOLLY_OUTSIDE if min(right, bottom) <= 0 or max(left, top) >= 1 else None
    # Ultralytics tests only the enclosing box, and its own tiling leaves corners outside the tile.
    if _unnormalized([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]):
        return _unnormalized(xs + ys)
    return _overshoot(max(-left, -top, right - 1, bottom - 1))


def _overshoot(share: float) -> Complaint:
    return "out-of-bounds", f"leaves the image by {share:.1%} of its size"


def _unnormalized(coordinates: list[float], advice: str = "") -> Complaint | None:
    """Complain of a coordinate outside 0 to 1. `advice` is for one that is too small to be in pixels."""
    if min(coordinates) >= _LOW and max(coordinates) <= HIGH:
        return None
    worst = max(coordinates, key=lambda value: abs(value - 0.5))
    if worst > 2:
        advice = "these look like pixels, so divide by the image's width and height"
    return "not-normalized", f"has the coordinate {worst:g}, outside 0 to 1{advice and ': '}{advice}"


def _judge_box(x: float, y: float, width: float, height: float) -> Complaint | None:
    if width <= 0:
        return "bad-box", f"has a width of {width:g}"
    if height <= 0:
        return "bad-box", f"has a height of {height:g}"
    beyond = max(abs(x - 0.5) + width / 2, abs(y - 0.5) + height / 2) - 0.5
    if beyond > SLACK + 1e-9:
        return _unnormalized([x, y, width, height]) or _overshoot(beyond)
    if max(width, height) > 1:
        return _unnormalized([width, height])
    if max(abs(x - 0.5) - width / 2, abs(y - 0.5) - height / 2) >= 0.5:
        return _WHOLLY_OUTSIDE
    return None


def judge_scale(numbers: Sequence[float], is_polygon: bool) -> Complaint | None:
    """Return a complaint if a sound row lies where dividing by the image's size twice would put it."""
    if is_polygon:
        rule, reach = "bad-polygon", max(numbers[1:])
    else:
        x, y, width, height = numbers[1:5]
        rule, reach = "bad-box", max(x + width / 2, y + height / 2)
    if reach > CORNER:
        return None
    return rule, f"lies within the top-left {CORNER:.1%} of the image, as after dividing by its size twice"


def count_misfits(boxes: list[list[float]]) -> tuple[int, int]:
    """Return how many box rows cannot be a top-left corner and a size, and how many cannot be two corners."""
    no_corner_and_size = no_two_corners = 0
    for _, left, top, third, fourth in boxes:
        if left + third > HIGH or top + fourth > HIGH:
            no_corner_and_size += 1
        if third <= left or fourth <= top:
            no_two_corners += 1
    return no_corner_and_size, no_two_corners
