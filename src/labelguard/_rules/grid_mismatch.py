import itertools
import math
from collections.abc import Iterator

from labelguard._model.facts import Grid
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_TOLERANCE = 0.01
"""In pixels. Headers hold 32-bit floats, whose noise stays far below it."""


def check(survey: Survey) -> Iterator[Flaw]:
    for sample, facts in survey.masks if survey.headers else ():
        if (ours := facts.form.grid) is None:
            continue
        for image in sample.images:
            theirs = getattr(survey.headers.get(image), "grid", None)
            if theirs is None or ours == theirs or ours.size != theirs.size:
                continue
            if (distance := _corner_distance(ours, theirs)) > _TOLERANCE:
                apart = f"{distance:,.2f} pixels"
                message = f"lies up to {apart} from {image}: {_difference(ours, theirs)}"
                yield Flaw(sample.label, message, offenders=(apart,))
                break


def _corner_distance(ours: Grid, theirs: Grid) -> float:
    """In the image's pixels, along whichever of its axes is worst."""
    import numpy as np

    corners = np.array(list(itertools.product(*[(0, length - 1) for length in ours.size])))
    steps = np.array(theirs.steps)
    gaps = np.subtract(ours.origin, theirs.origin) + corners @ (np.array(ours.steps) - steps)
    if not np.isfinite(gaps).all():
        return 0 if repr(ours) == repr(theirs) else math.inf
    along = gaps @ np.linalg.pinv(steps)
    return float(abs(along).max())


def _spacing(grid: Grid) -> str:
    return " x ".join(f"{math.hypot(*step):.6g}" for length, step in zip(grid.size, grid.steps) if length > 1)


def _difference(ours: Grid, theirs: Grid) -> str:
    axes = [
        (name, a, b) for name, length, a, b in zip("xyz", ours.size, ours.steps, theirs.steps) if length > 1
    ]
    if flipped := [
        name for name, a, b in axes if math.dist(a, [-value for value in b]) < math.hypot(*b) / 100
    ]:
        return f"it is flipped along {' and '.join(flipped)}"
    if _spacing(ours) != _spacing(theirs):
        return f"its spacing is {_spacing(ours)}, not {_spacing(theirs)}"
    if any(math.dist(a, b) > math.hypot(*b) * _TOLERANCE / max(ours.size) for _, a, b in axes):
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
