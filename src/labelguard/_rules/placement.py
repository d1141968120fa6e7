"""Compares where a label and its image lie, as nibabel reads their headers and as SimpleITK does."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from labelguard._model.facts import Grid
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import ITK, NIBABEL
from labelguard._rules.nnunet_readers import as_read_by
from labelguard._survey import Survey

_TOLERANCE = 0.01
"""In pixels. Headers hold 32-bit floats, whose noise stays far below it."""


class GridPair(NamedTuple):
    """A label and an image of one size, whose headers differ."""

    label: str
    image: str
    ours: Grid
    theirs: Grid


def differing_pairs(survey: Survey) -> Iterator[list[GridPair]]:
    """Yield, for each label that has any, its pairs whose headers differ."""
    if not survey.headers:
        return
    reorients = survey.config.cases and survey.config.cases.reorients
    for sample, facts in survey.masks:
        ours = facts.form.grid
        if ours is None:
            continue
        pairs = []
        for image in sample.images:
            theirs = getattr(survey.headers.get(image), "grid", None)
            if theirs is not None and ours != theirs and ours.size == theirs.size:
                grids = map(_unflipped, (ours, theirs)) if reorients else (ours, theirs)
                pairs.append(GridPair(sample.label, image, *grids))
        if pairs:
            yield pairs


def _unflipped(grid: Grid) -> Grid:
    """Return the grid of the same volume, stored so that each axis runs in its positive direction."""
    origin, steps = grid.origin, []
    for length, step in zip(grid.size, grid.steps):
        if max(step, key=abs) < 0:
            origin = tuple(start + (length - 1) * part for start, part in zip(origin, step))
            step = tuple(-part for part in step)
        steps.append(step)
    nifti = grid.nifti
    if nifti and nifti.itk:
        nifti = replace(nifti, itk=_unflipped(nifti.itk))
    return Grid(grid.size, origin, tuple(steps), nifti)


def misfits(pair: GridPair) -> dict[str, Flaw | None]:
    """Return, for each library that reads both files, how the label misses its image, or None if it fits."""
    found = {}
    for library in (NIBABEL, ITK):
        ours = as_read_by(library, pair.ours)
        theirs = as_read_by(library, pair.theirs)
        if ours is None or theirs is None:
            continue
        found[library] = _misfit(pair._replace(ours=ours, theirs=theirs))
    return found


def _misfit(pair: GridPair) -> Flaw | None:
    distance = _corner_distance(pair.ours, pair.theirs)
    if distance <= _TOLERANCE:
        return None
    apart = f"{distance:,.2f} pixels"
    message = f"lies up to {apart} from {pair.image}: {_difference(pair.ours, pair.theirs)}"
    return Flaw(pair.label, message, offenders=(apart,))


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
