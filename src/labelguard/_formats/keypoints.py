"""An object's keypoints, in any format. Each has an x, a y and, with three axes, a visibility."""

from collections.abc import Iterator, Sequence

from labelguard._formats.objects import Box, Complaint

_HIDDEN, _VISIBLE = 1, 2


def _labeled(numbers: Sequence[float], axes: int) -> Iterator[tuple[int, float, float, float]]:
    """Yield the number from 1, the x, the y and the visibility of each keypoint that is trained on."""
    visibilities = numbers[2::3] if axes == 3 else [_VISIBLE] * len(numbers)
    for number, (x, y, visibility) in enumerate(zip(numbers[0::axes], numbers[1::axes], visibilities), 1):
        if visibility and (axes == 3 or min(x, y) >= 0):
            yield number, x, y, visibility


def labeled_points(numbers: Sequence[float], axes: int) -> list[float]:
    """Return x, y, x, y, ... of the keypoints that are trained on."""
    return [side for _, x, y, _ in _labeled(numbers, axes) for side in (x, y)]


def judge_places(numbers: Sequence[float], axes: int, box: Box) -> Complaint | None:
    """Complain of the first keypoint that cannot belong to its box."""
    center_x, center_y, width, height = box
    for number, x, y, visibility in _labeled(numbers, axes):
        if visibility > _VISIBLE:
            return "odd-keypoint", f"gives keypoint {number} the visibility {visibility:g}, not 0, 1 or 2"
        beyond = max(abs(x - center_x) - width / 2, abs(y - center_y) - height / 2)
        if x == y == 0 and beyond > 0:
            why = f"its visibility is {visibility:g}" if axes == 3 else "it has no visibility"
            return "odd-keypoint", f"has keypoint {number} at 0, 0, which is trained on because {why}"
        # A box may hold only what can be seen, and a limb may reach out of it.
        if visibility != _HIDDEN and beyond > max(width, height) / 2:
            return "odd-keypoint", f"has keypoint {number} at {x:g}, {y:g}, far from its box"
    return None
