"""What can be wrong with the shape of one COCO annotation."""

from array import array
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, cast

from labelguard._formats.coco.document import Annotation, CategoryEntry, Image, Rle, plain_id
from labelguard._formats.coco.fields import field_faults, skip_reason
from labelguard._formats.keypoints import labeled_points
from labelguard._formats.objects import Complaint, Outline, Runs, corners, judge_size, sides_of
from labelguard._model.change import Sides

_SLACK = 2
"""In pixels. Tools round boxes in different ways."""
_FARTHEST = 10**7
"""In pixels. pycocotools takes dozens of bytes for each pixel along a polygon's sides."""


def judge_box(box: Sequence[float | None], image: Image | None) -> Complaint | None:
    if len(box) != 4:
        return "bad-box", f"has {len(box)} numbers in `bbox`, not x, y, width and height"
    x, y, width, height = box
    if x is None or y is None or width is None or height is None:
        return "bad-box", "has NaN, infinity or null in `bbox`"
    if width <= 0:
        return "bad-box", f"has a box with a width of {width:g}"
    if height <= 0:
        return "bad-box", f"has a box with a height of {height:g}"
    if width < 1 and height < 1 and x <= 1 and y <= 1:
        return "bad-box", "has a box within the first pixel: `bbox` takes pixels, not fractions of the image"
    if image and _is_outside((x, y, x + width, y + height), image):
        return "bad-box", "has a box that lies wholly outside the image"
    if image and (beyond := max(-x, -y, x + width - image.width, y + height - image.height)) > 1 + 1e-9:
        as_corners = _may_be_corners((x, y, width, height), image)
        hint = ": `bbox` may hold two corners instead of a width and a height" if as_corners else ""
        return "out-of-bounds", f"has a box that leaves the image by {beyond:g} pixels{hint}"
    return judge_size(width, height)


def _may_be_corners(box: Sequence[float], image: Image) -> bool:
    """True if a box leaves the image by far, and fits it as two corners."""
    x, y, width, height = box
    beyond = max(-x, -y, x + width - image.width, y + height - image.height)
    return x < width <= image.width and y < height <= image.height and beyond > 10


def misfits(box: Sequence[float], image: Image) -> tuple[bool, bool]:
    """Return whether a box cannot be a center and a size, and whether it cannot be two corners."""
    x, y, third, fourth = box
    right, bottom = image.width + 1, image.height + 1
    across, down = third / 2, fourth / 2
    return (
        not (across - 1 <= x <= right - across and down - 1 <= y <= bottom - down),
        not (x < third <= right and y < fourth <= bottom),
    )


def _is_outside(extent: Sides, image: Image) -> bool:
    left, top, right, bottom = extent
    return right <= 0 or bottom <= 0 or left >= image.width or top >= image.height


def judge_segmentation(annotation: Annotation, image: Image | None) -> Complaint | None:
    segmentation = annotation.segmentation
    if isinstance(segmentation, Rle):
        return _judge_rle(segmentation, annotation, image)
    if not segmentation:
        return None
    for polygon in segmentation:
        if not isinstance(polygon, list):
            return "bad-polygon", "has one flat list in `segmentation`, instead of a list of polygons"
        if len(polygon) < 6 or len(polygon) % 2:
            return (
                "bad-polygon",
                f"has a polygon of {len(polygon)} numbers, and needs three or more x, y pairs",
            )
        # Adding is much quicker than comparing each number with None, or with the limit.
        numbers = cast("list[float]", polygon)
        try:
            if abs(sum(numbers)) > _FARTHEST and abs(farthest := max(numbers, key=abs)) > _FARTHEST:
                return (
                    "bad-polygon",
                    f"has {farthest:g} in a polygon, which can fill all memory in pycocotools",
                )
        except TypeError:
            return "bad-polygon", "has NaN, infinity or null in a polygon"
    polygons = cast("list[list[float]]", segmentation)
    if all(map(_is_a_line, polygons)):
        return "bad-polygon", "has a polygon whose points lie on one line, so its mask is empty"
    return _judge_place(polygons, annotation.bbox, image)


def _is_a_line(polygon: list[float]) -> bool:
    """True if all the points lie on one line. For nearly every polygon, the first three settle it."""
    x, y = polygon[0], polygon[1]
    across = down = 0.0
    for i in range(2, len(polygon), 2):
        if not across and not down:
            across, down = polygon[i] - x, polygon[i + 1] - y
        elif across * (polygon[i + 1] - y) != down * (polygon[i] - x):
            return False
    return True


def outline_of(annotation: Annotation, image: Image | None) -> Outline:
    """Return an annotation's box, with its polygons or runs if it has sound ones."""
    x, y, width, height = box = [float(side) for side in annotation.bbox if side is not None]
    outline = Outline(
        plain_id(annotation.id),
        plain_id(annotation.category_id),
        corners(x, y, x + width, y + height),
        image=image.name if image else "",
        further_numbers=annotation.keypoints or (),
        is_skipped=bool(skip_reason(annotation, field_faults(annotation, has_sound_box=True))),
        has_box=image is not None and not _may_be_corners(box, image),
        keypoints=labeled_points(annotation.keypoints or (), 3),
    )
    segmentation = annotation.segmentation
    if not segmentation or judge_segmentation(annotation, None):
        return outline
    # Arrays take an eighth of the memory of lists, and one file may hold a million objects.
    if isinstance(segmentation, Rle):
        return outline._replace(runs=Runs(*segmentation.shape, array("I", _runs_of(segmentation) or ())))
    polygons = cast("list[list[float]]", segmentation)
    return outline._replace(polygons=[array("f", polygon) for polygon in polygons])


def _extent_of_box(box: Sequence[float | None]) -> Sides | None:
    """Return the sides of a sound box. Any other has a finding of its own."""
    if judge_box(box, None):
        return None
    x, y, width, height = cast("Sequence[float]", box)
    return x, y, x + width, y + height


def _judge_place(polygons: list[list[float]], box: Any, image: Image | None) -> Complaint | None:
    # Wrong units or a wrong box move all the points, so one that lies in the box spares a look at the rest.
    try:
        x, y, width, height = box
        first_x, first_y = polygons[0][:2]
        if -1 <= first_x - x <= width + 1 and -1 <= first_y - y <= height + 1 and first_x + first_y > 2:
            return None
    except (TypeError, ValueError):
        return None
    extent = sides_of([number for polygon in polygons for number in polygon])
    if image and _is_outside(extent, image):
        return "bad-polygon", "has a polygon that lies wholly outside the image, so its mask is empty"
    if max(extent) <= 1:
        return (
            "bad-polygon",
            "has a polygon within the first pixel: it takes pixels, not fractions of the image",
        )
    return _judge_extent(extent, _extent_of_box(box))


def _judge_extent(outline: Sides, box: Sides | None) -> Complaint | None:
    """Complain of an outline that reaches far beyond its box. A box may be larger, around hidden parts."""
    if box is None:
        return None
    left, top, right, bottom = box
    across = max(left - outline[0], outline[2] - right)
    down = max(top - outline[1], outline[3] - bottom)
    if across <= _SLACK + (right - left) / 2 and down <= _SLACK + (bottom - top) / 2:
        return None
    return "outline-mismatch", f"has an outline that leaves its `bbox` by {max(across, down):.0f} pixels"


def _judge_rle(rle: Rle, annotation: Annotation, image: Image | None) -> Complaint | None:
    height, width = rle.shape
    if image and (height, width) != (image.height, image.width):
        sizes = (
            f"{[height, width]}, and the image's height and width are {[int(image.height), int(image.width)]}"
        )
        return "bad-polygon", f"has an RLE whose `size` is {sizes}"
    runs = _runs_of(rle)
    if runs is None or min(runs, default=0) < 0 or min(rle.size) < 0:
        return "bad-polygon", "has an RLE whose `counts` cannot be decoded"
    if sum(runs) != height * width:
        return "bad-polygon", f"has an RLE whose runs cover {sum(runs):,} of {height * width:,} pixels"
    box = _extent_of_box(annotation.bbox)
    if box is None:
        return None
    return _judge_runs(runs, rle.shape, box, annotation.area)


def _judge_runs(runs: list[int], size: tuple[int, int], box: Sides, area: object) -> Complaint | None:
    """Compare an RLE with its box, and name the slip if another reading of the runs fits the box."""
    height, width = size
    extent = _extent_of_runs(runs, height)
    fits = _fits(extent, box)
    # An object that touches all four borders has the same box when inverted, and only `area` tells.
    has_inverse_area = area == sum(runs[0::2]) != sum(runs[1::2]) and area != (box[2] - box[0]) * (
        box[3] - box[1]
    )
    if fits and not has_inverse_area:
        return None
    if _fits(_extent_of_runs([0, *runs], height), box):
        return (
            "bad-polygon",
            "has an inverted RLE: `counts` must start with a run of background, even one of 0",
        )
    if extent is None:
        return "bad-polygon", "has an empty RLE"
    by_rows = _extent_of_runs(runs, width)
    if not fits and by_rows and _fits((by_rows[1], by_rows[0], by_rows[3], by_rows[2]), box):
        return "bad-polygon", "has an RLE that runs along the rows, and COCO's runs go down the columns"
    return _judge_extent(extent, box)


def _fits(extent: Sides | None, box: Sides) -> bool:
    return extent is not None and all(abs(ours - theirs) <= _SLACK for ours, theirs in zip(extent, box))


def _extent_of_runs(runs: list[int], height: int) -> Sides | None:
    """Return the box around the pixels of every second run, or None if there are none."""
    ends = list(accumulate(runs))
    spans = [(start, end) for start, end in zip(ends[0::2], ends[1::2]) if end > start]
    if not spans:
        return None
    top = min([start % height for start, _ in spans])
    bottom = max([start % height + end - start for start, end in spans])
    # A run that goes on in the next column touches both borders.
    if bottom > height:
        top, bottom = 0, height
    return spans[0][0] // height, top, (spans[-1][1] - 1) // height + 1, bottom


def _runs_of(rle: Rle) -> list[int] | None:
    return _expand(rle.counts) if isinstance(rle.counts, str) else list(map(int, rle.counts))


def _expand(text: str) -> list[int] | None:
    """Return the run lengths of a compressed RLE, or None if it is damaged.

    Each character holds five bits of a signed number, and a bit that says whether more follow.

    From the fourth on, a number is the difference from the run two before.
    """
    runs: list[int] = []
    value = shift = 0
    for character in text.encode(errors="replace"):
        if not 0 <= (bits := character - 48) < 64 or shift > 64:
            return None
        value |= (bits & 31) << shift
        shift += 5
        if not bits & 32:
            if bits & 16:
                value -= 1 << shift
            if len(runs) > 2:
                value += runs[-2]
            runs.append(value)
            value = shift = 0
    return None if shift else runs


def judge_keypoints(points: Sequence[float], category: CategoryEntry | None) -> Complaint | None:
    named = len(category.keypoints or ()) if category else 0
    if len(points) % 3 or (named and len(points) != 3 * named):
        wanted = (
            f"its category's {named} keypoints need {3 * named}"
            if named
            else "each needs x, y and a visibility"
        )
        return "malformed", f"has {len(points)} numbers in `keypoints`, and {wanted}"
    if odd := set(points[2::3]) - {0, 1, 2}:
        return "malformed", f"has a keypoint with the visibility {min(odd):g}, not 0, 1 or 2"
    return None
