"""One LabelMe shape, and what can be wrong with it."""

import math

from msgspec import Struct

from labelguard._base.wording import counted, dimensions
from labelguard._formats.objects import Complaint, corners, judge_size, overshoot, sides_of
from labelguard._model.change import Sides

# The fewest and the most points of each shape type.
_POINTS = {
    "point": (1, 1),
    "points": (1, math.inf),
    "line": (2, 2),
    "linestrip": (2, math.inf),
    "polygon": (3, math.inf),
    "rectangle": (2, 2),
    "oriented_rectangle": (4, 4),
    "circle": (2, 2),
    "mask": (2, 2),
}
# X-AnyLabeling writes LabelMe's format with further types, and with all four corners of a rectangle.
_X_ANYLABELING_POINTS = _POINTS | {"rotation": (4, 4), "quadrilateral": (4, 4), "cuboid": (8, 8)}
_BOXES = ("rectangle", "oriented_rectangle", "rotation", "circle", "mask")
_CIRCLE_STEPS = 32


class Shape(Struct):
    """An entry of `shapes`."""

    label: str
    points: list[tuple[float, float]]
    shape_type: str | None = None
    mask: str | None = None

    @property
    def kind(self) -> str:
        # Before there were types, every shape was a polygon.
        return self.shape_type or "polygon"

    def outline(self) -> list[float]:
        """Return x, y, x, y, ... along the shape, for drawing."""
        points = self.points
        if self.kind in ("rectangle", "mask") and len(points) == 2:
            return corners(*points[0], *points[1])
        if self.kind == "circle" and len(points) == 2:
            (x, y), radius = points[0], math.dist(*points)
            angles = (math.tau * step / _CIRCLE_STEPS for step in range(_CIRCLE_STEPS))
            points = [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]
        elif self.kind == "linestrip":
            # An outline is drawn closed, so an open line runs back along itself.
            points = points + points[::-1]
        return [number for point in points for number in point]

    def point_sides(self) -> Sides | None:
        """Return the sides of the box around the points, or None if there are none, or NaN or infinity."""
        if not self.points:
            return None
        # Sorting floats takes less time than `min` and `max` do.
        xs, ys = map(sorted, zip(*self.points))
        if not math.isfinite(sum(xs) + sum(ys)) and not all(map(math.isfinite, xs + ys)):
            return None
        return xs[0], ys[0], xs[-1], ys[-1]

    def outline_sides(self, point_sides: Sides) -> Sides:
        return sides_of(self.outline()) if self.kind == "circle" else point_sides


def judge(
    shape: Shape, sides: Sides | None, size: tuple[int, ...], is_x_anylabeling: bool
) -> Complaint | None:
    """Return the first thing that is wrong with a shape.

    `sides` are those of its points, and `size` is the image's height and width, if known.
    """
    kind, points = shape.kind, shape.points
    rule = "bad-box" if kind in _BOXES else "bad-polygon"
    if not shape.label.strip():
        return "malformed", "has an empty `label`"
    if complaint := _judge_count(kind, len(points), rule, is_x_anylabeling):
        return complaint
    if sides is None:
        return rule, "has NaN or infinity in `points`"
    if _has_no_extent(kind, points):
        return rule, f"is a {kind} with no extent, as after a click without a drag"
    left, top, right, bottom = sides
    if right <= 1 and bottom <= 1 and min(left, top) >= 0 and len(points) > 1 and kind != "mask":
        return rule, "lies within the first pixel: `points` takes pixels, not fractions of the image"
    # A circle's rim may leave the image, so only its center counts.
    beyond = overshoot((*points[0], *points[0]) if kind == "circle" else sides, size)
    if beyond > 1:
        return "out-of-bounds", f"leaves the image by {beyond:.4g} pixels"
    # The box of a mask includes both its corners, so it always has a pixel.
    if kind in _BOXES and kind != "mask":
        left, top, right, bottom = shape.outline_sides(sides)
        return judge_size(right - left, bottom - top)
    return None


def judge_mask_size(shape: Shape, size: tuple[int, ...]) -> Complaint | None:
    """Complain if the `mask` of a shape is not the size of its box, which includes both corners."""
    (left, top), (right, bottom) = shape.points
    box = (int(bottom) - int(top) + 1, int(right) - int(left) + 1)
    # A drag by a fraction of a pixel can round the corners apart, which labelme allows for.
    slack = any(number % 1 for number in (left, top, right, bottom))
    if len(size) == 2 and all(abs(ours - theirs) <= slack for ours, theirs in zip(size, box)):
        return None
    return (
        "malformed",
        f"has a `mask` of {dimensions(size)} in a box of {dimensions(box)}, which it must fit",
    )


def _judge_count(kind: str, count: int, rule: str, is_x_anylabeling: bool) -> Complaint | None:
    limits = _X_ANYLABELING_POINTS if is_x_anylabeling else _POINTS
    if kind not in limits:
        return "malformed", f"has the type `{kind[:40]}`, and labelme knows {', '.join(_POINTS)}"
    fewest, most = limits[kind]
    if fewest <= count <= most or (is_x_anylabeling and kind == "rectangle" and count == 4):
        return None
    needed = f"exactly {fewest}" if fewest == most else f"at least {fewest}"
    return rule, f"is a {kind} of {counted(count, 'point')}, and needs {needed}"


def _has_no_extent(kind: str, points: list[tuple[float, float]]) -> bool:
    if kind in ("point", "points", "mask"):
        return False
    first = points[0]
    second = next(filter(first.__ne__, points), None)
    if second is None or kind in ("line", "linestrip", "circle"):
        return second is None
    (x0, y0), (x1, y1) = first, second
    if kind == "rectangle" and len(points) == 2:
        return x0 == x1 or y0 == y1
    # The last point is the likeliest to lie off the line through the first two.
    return all((x1 - x0) * (y - y0) == (y1 - y0) * (x - x0) for x, y in reversed(points))
