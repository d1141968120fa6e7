"""What can be wrong with the shape of one COCO annotation."""

from collections.abc import Sequence

from labelguard._formats.coco.document import Annotation, Category, Image, Rle
from labelguard._formats.objects import Complaint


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
    if image and (beyond := max(-x, -y, x + width - image.width, y + height - image.height)) > 1 + 1e-9:
        as_corners = x < width <= image.width and y < height <= image.height and beyond > 10
        hint = ": `bbox` may hold two corners, where width and height belong" if as_corners else ""
        return "out-of-bounds", f"has a box that leaves the image by {beyond:g} pixels{hint}"
    return None


def judge_segmentation(annotation: Annotation, image: Image | None) -> Complaint | None:
    segmentation = annotation.segmentation
    if isinstance(segmentation, Rle):
        problem = _broken_rle(segmentation, image)
        return ("bad-polygon", f"has an RLE whose {problem}") if problem else None
    for polygon in segmentation or ():
        if not isinstance(polygon, list):
            return "bad-polygon", "has one flat list in `segmentation`, where a list of polygons belongs"
        if len(polygon) < 6 or len(polygon) % 2:
            return (
                "bad-polygon",
                f"has a polygon of {len(polygon)} numbers, where three or more x, y pairs belong",
            )
        # Adding is much quicker than comparing each number with None.
        try:
            sum(polygon)  # type: ignore[arg-type]
        except TypeError:
            return "bad-polygon", "has NaN, infinity or null in a polygon"
    return None


def _broken_rle(rle: Rle, image: Image | None) -> str | None:
    height, width = rle.size
    if image and (height, width) != (image.height, image.width):
        return (
            f"`size` is {[height, width]}, and the image's height and width are "
            f"{[int(image.height), int(image.width)]}"
        )
    runs = _expand(rle.counts) if isinstance(rle.counts, str) else rle.counts
    if runs is None or min(runs, default=0) < 0:
        return "`counts` cannot be decoded"
    return f"runs cover {sum(runs):,} of {height * width:,} pixels" if sum(runs) != height * width else None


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


def judge_keypoints(points: Sequence[float], category: Category | None) -> Complaint | None:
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
