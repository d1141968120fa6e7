"""Measures which values of a mask fill areas, and what lies along the borders between them."""

import math
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from labelguard._model.facts import Area, AreaFacts
from labelguard._model.levels import CLOSE, WHITE, View
from labelguard._model.request import Request
from labelguard._rasters.histogram import packed_colors, plain_values
from labelguard._rasters.neighbors import lies_between, spread
from labelguard._rasters.raster import Array, Raster
from labelguard._rasters.readers import open_raster
from labelguard._rasters.views import viewed

_MOST_AREAS = 256
_NEARLY_WHOLE = 0.1
"""Splines leave hardly a float whole, but inside an area they stay this close."""
_MOST_THIN_AREAS = 8
"""More values than this that are flat only here and there are the steps of an enlarged ramp."""
_BYTES_PER_PIXEL = 24


def measure_areas(file: BinaryIO, request: Request) -> AreaFacts:
    raster = open_raster(file, request)
    request.reserve(_BYTES_PER_PIXEL * math.prod(raster.shape))
    return areas_of(raster, request.view)


def areas_of(raster: Raster, view: View) -> AreaFacts:
    pixels = viewed(raster, view)
    values = _values_of(pixels)
    is_flat = _is_flat(values)
    areas = _find_areas(pixels, values, is_flat, lossy=raster.lossy)
    borders = _count_borders(values)
    if (original := _before_enlarging(pixels)) is not pixels:
        values = _values_of(original)
        is_flat = _is_flat(values)
    return AreaFacts(areas, _ramp_share(original, values, is_flat, areas), borders)


def _values_of(pixels: Array) -> Array:
    """Return one number for each pixel."""
    if pixels.shape[-1] > 1:
        return packed_colors(pixels)
    values = pixels[..., 0]
    if values.dtype.kind != "f":
        return values
    with np.errstate(invalid="ignore"):
        return np.where(np.abs(values - np.rint(values)) <= _NEARLY_WHOLE, np.rint(values), values)


def _is_flat(values: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.asarray(spread(values, 1, values.ndim) == 0)


def _find_areas(pixels: Array, values: Array, is_flat: Array, *, lossy: bool) -> tuple[Area, ...]:
    """Return the values that some pixels share with all their neighbors, the commonest first."""
    is_inside = is_flat
    if lossy:
        # JPEG keeps hue at half the resolution, so a color has to hold twice as far.
        radius = 1 if pixels.shape[-1] == 1 else 2
        is_inside = is_flat | (spread(pixels, radius, values.ndim).max(axis=-1) <= CLOSE)
    inside, counts = _tally(values[is_inside])
    largest = np.argsort(-counts, kind="stable")[:_MOST_AREAS]
    inside, counts = inside[largest], counts[largest]
    flat = counts - _counts_of(inside, values[is_inside & ~is_flat])
    is_solid = flat >= _counts_of(inside, values[~is_flat])
    areas = tuple(map(Area, plain_values(inside), counts.tolist(), is_solid.tolist()))
    is_stepped = not lossy and np.count_nonzero(~is_solid) > _MOST_THIN_AREAS
    return tuple(area for area in areas if area.is_solid or not is_stepped)


def _tally(values: Array) -> tuple[Array, Array]:
    """Return the distinct values and their counts. They come in long runs, which need no sorting."""
    starts = np.flatnonzero(np.r_[len(values) > 0, values[1:] != values[:-1]])
    distinct, places = np.unique(values[starts], return_inverse=True)
    return distinct, np.bincount(places, np.diff(starts, append=len(values)), len(distinct)).astype(np.int64)


def _ramp_share(pixels: Array, values: Array, is_flat: Array, areas: Sequence[Area]) -> float:
    ramps = values[lies_between(pixels)]
    ramps = ramps[~np.isin(ramps, [float(area.value) for area in areas if area.is_solid])]
    return ramps.size / int(np.count_nonzero(~is_flat)) if (ramps != ramps[:1]).any() else 0


def _before_enlarging(pixels: Array) -> Array:
    """Return a mask in which every row and column is repeated with each only once. That shows its ramps."""
    starts = []
    for axis in range(pixels.ndim - 1):
        along = np.moveaxis(pixels, axis, 0)
        differs = along[1:] != along[:-1]
        # NumPy is far slower at reducing several axes at once, or the short last one first.
        while differs.ndim > 1:
            differs = differs.any(axis=1)
        is_new = np.r_[True, differs]
        if is_new.sum() <= _MOST_THIN_AREAS or (is_new[2:-1] & is_new[1:-2]).any():
            return pixels
        starts.append(np.flatnonzero(is_new))
    return np.asarray(pixels[np.ix_(*starts)])


def _counts_of(wanted: Array, values: Array) -> Array:
    in_order = np.sort(values if len(wanted) else wanted, kind="stable")
    return np.asarray(np.searchsorted(in_order, wanted, "right") - np.searchsorted(in_order, wanted, "left"))


def _count_borders(values: Array) -> tuple[int, int]:
    """Return how many pairs of unequal neighbors have a 255 among them, and how many have none."""
    with_white = total = 0
    for axis in range(values.ndim):
        along = np.moveaxis(values, axis, 0)
        is_white = along == np.uint8(WHITE)
        total += int(np.count_nonzero(along[1:] != along[:-1]))
        with_white += int(np.count_nonzero(is_white[1:] != is_white[:-1]))
    return with_white, total - with_white
