import itertools
import math
from collections.abc import Iterator, Sequence

from labelguard._model.facts import Grid
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_TOLERANCE = 0.01
"""In pixels. Headers hold 32-bit floats, whose noise stays far below it."""


def check(survey: Survey) -> Iterator[Flaw]:
    if not survey.headers:
        return
    for sample, facts in survey.masks:
        ours = facts.form.grid
        if ours is None:
            continue
        for image in sample.images:
            theirs = getattr(survey.headers.get(image), "grid", None)
            if theirs is None or ours == theirs or ours.size != theirs.size:
                continue
            distance = _corner_distance(ours, theirs)
            if distance > _TOLERANCE:
                apart = f"{distance:,.2f} pixels"
                message = f"lies up to {apart} from {image}: {_difference(ours, theirs)}"
                yield Flaw(sample.label, message, offenders=(apart,))
                break


def _corner_distance(ours: Grid, theirs: Grid) -> float:
    """Return the largest gap between matching corners, in the image's pixels along any of its axes."""
    import numpy as np

    corners = np.array(list(itertools.product(*[(0, length - 1) for length in ours.size])))
    steps = np.array(theirs.steps)
    gaps = np.subtract(ours.origin, theirs.origin) + corners @ (np.array(ours.steps) - steps)
    if not np.isfinite(gaps).all():
        # NaN never equals itself, so the grids are compared as text.
        if repr(ours) == repr(theirs):
            return 0
        return math.inf
    gaps_in_pixels = gaps @ np.linalg.pinv(steps)
    return float(abs(gaps_in_pixels).max())


def _spacing(grid: Grid) -> str:
    return " x ".join(f"{math.hypot(*step):.6g}" for length, step in zip(grid.size, grid.steps) if length > 1)


def _is_opposite(ours: Sequence[float], theirs: Sequence[float]) -> bool:
    """True if one step is the other reversed, to within a hundredth of its length."""
    return math.dist(ours, [-value for value in theirs]) < math.hypot(*theirs) / 100


def _difference(ours: Grid, theirs: Grid) -> str:
    """Return how the label's grid differs from the image's, in words."""
    flipped = []
    is_turned = False
    for name, length, our_step, their_step in zip("xyz", ours.size, ours.steps, theirs.steps):
        if length <= 1:
            continue
        if _is_opposite(our_step, their_step):
            flipped.append(name)
        if math.dist(our_step, their_step) > math.hypot(*their_step) * _TOLERANCE / max(ours.size):
            is_turned = True
    if flipped:
        return f"it is flipped along {' and '.join(flipped)}"
    if _spacing(ours) != _spacing(theirs):
        return f"its spacing is {_spacing(ours)}, not {_spacing(theirs)}"
    if is_turned:
        return "its axes point in other directions"
    return "its origin is elsewhere"


RULE = Rule(
    name="grid-mismatch",
    severity="error",
    check=check,
    headline="# <label lies|labels lie> on another grid than <its image|their images>",
    counts_labels=True,
    summary="A volume or GeoTIFF of its image's shape, with a corner more than 0.01 pixel from the image's.",
    why=(
        "A loader that resamples or reorients by the headers moves the label off the image. One that ignores "
        "them is right only if the header alone is wrong."
    ),
    example="A label was saved with `np.eye(4)` as its affine, or flipped by a conversion from DICOM.",
    remedy=(
        "Look at the label over its image. If the arrays line up, save the label with the image's header. If "
        "not, resample it to the image's grid with nearest-neighbor."
    ),
)
