"""Gives each pixel of a blended or compressed mask the level that it was drawn in.

The nearest level alone would be wrong along borders, where a mixture of two classes can look like a third.
So a pixel that lies between two other classes, in place and in value, goes to one of those.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import BinaryIO, NamedTuple

import numpy as np

from labelguard._model.facts import RestoredFacts
from labelguard._model.levels import SAME_LEVEL, WHITE, View, scale_of
from labelguard._model.request import Request
from labelguard._model.value_map import Value, unpack
from labelguard._rasters.areas import find_areas
from labelguard._rasters.neighbors import extreme, lies_between, near, on_both_sides, spread
from labelguard._rasters.raster import BLOCK_PIXELS, Array, Raster
from labelguard._rasters.readers import open_raster
from labelguard._rasters.views import viewed

_CLOSE = SAME_LEVEL / 2
_REACH = 3
"""How many pixels from a border its mixtures lie."""
_SHARPENINGS = (0, 0.05, 0.1, 0.15, 0.2)
"""The last undoes bilinear resizing, which is the softest of the usual filters."""
_AS_JPEG_KEEPS = np.array([[0.299, -0.084, 0.25], [0.587, -0.166, -0.209], [0.114, 0.25, -0.041]], np.float32)
"""Turns colors into brightness and hue. Hue counts half, as JPEG keeps it at half the resolution."""
_BYTES_PER_PIXEL = 24
_RAMPS = 0.15
"""Resizing puts more of the pixels along borders between their neighbors, and JPEG's ringing fewer."""
_NEAR_LEVEL = 0.15
"""The share of the way to the next level within which a pixel plainly is of its own."""


class _Restored(NamedTuple):
    indexes: Array
    is_far: Array
    is_faint: Array


def count_restored(file: BinaryIO, request: Request) -> RestoredFacts:
    """Return what restoring a mask to the request's levels gives."""
    raster = open_raster(file, request)
    request.reserve(_BYTES_PER_PIXEL * math.prod(raster.shape))
    pixels = viewed(raster, request.view)
    indexes, is_far, is_faint = _restored(pixels, request.view, request.levels, lossy=raster.lossy)
    counts, far, faint = (
        tuple(np.bincount(chosen, minlength=len(request.levels)).tolist())
        for chosen in (indexes.ravel(), indexes[is_far], indexes[is_faint])
    )
    border = int(np.count_nonzero(spread(indexes, 1, indexes.ndim)))
    return RestoredFacts(counts, far, faint, border, find_areas(pixels, lossy=raster.lossy))


def restored(raster: Raster, view: View, levels: Sequence[Value]) -> tuple[Array, Array]:
    """Return the index of each pixel's level, and which pixels the levels around them do not explain."""
    return _restored(viewed(raster, view), view, levels, lossy=raster.lossy)[:2]


def _points(levels: Sequence[Value], view: View) -> Array:
    return np.array([unpack(int(one)) if view == "color" else (one,) for one in levels], np.float32)


def _restored(pixels: Array, view: View, levels: Sequence[Value], *, lossy: bool) -> _Restored:
    result = _Restored(*(np.empty(pixels.shape[:-1], dtype) for dtype in (np.int16, bool, bool)))
    scale = np.float32(scale_of(levels, view))
    points = _points(levels, view) * scale
    margin = 4 * _REACH
    step = max(4 * margin, BLOCK_PIXELS * len(pixels) // pixels.size)
    for start in range(0, len(pixels), step):
        top = max(0, start - margin)
        shades = pixels[top : start + step + margin].astype(np.float32) * scale
        for whole, part in zip(result, _restored_strip(shades, points, lossy=lossy)):
            whole[start : start + step] = part[start - top :][:step]
    return result


def _restored_strip(shades: Array, points: Array, *, lossy: bool) -> _Restored:
    if lossy and shades.shape[-1] == 3:
        shades, points = shades @ _AS_JPEG_KEEPS, points @ _AS_JPEG_KEEPS
    sharp = shades if lossy else _sharpened(shades, points)
    # Between two levels there is no third to mistake, and the middle is where the border was.
    indexes = _nearest(shades if len(points) == 2 else sharp, points)
    if len(points) > 2:
        # JPEG alone leaves gray borders sharp, so a pixel that is close to a level there is a sliver of it.
        is_sharp = lossy and shades.shape[-1] == 1 and not _has_ramps(shades, indexes)
        _undo_mixtures(sharp, points, indexes, is_sharp=is_sharp)
    offsets = _length(sharp - points[indexes])
    gaps = np.sort(_length(points[:, np.newaxis] - points), axis=1)[:, 1]
    # Written so that NaN is off every level.
    is_off = ~(offsets <= SAME_LEVEL)
    # A texture reaches the levels here and there, but lies along no area.
    is_texture = is_off & ~near(~near(is_off, 1), 2 * _REACH)
    is_far = _unexplained(indexes, is_off, _REACH) | is_texture
    is_faint = _unexplained(indexes, offsets > np.minimum(_NEAR_LEVEL * gaps, SAME_LEVEL)[indexes], 1)
    return _Restored(indexes, is_far, is_faint)


def _length(vectors: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))


def _nearest(shades: Array, points: Array) -> Array:
    indexes = np.zeros(shades.shape[:-1], np.int16)
    least = _length(shades - points[0])
    for index, point in enumerate(points[1:], 1):
        distances = _length(shades - point)
        indexes[distances < least] = index
        np.minimum(least, distances, out=least)
    return indexes


def _sharpened(shades: Array, points: Array) -> Array:
    """Return the mask sharpened by as much as brings its pixels closest to the levels."""
    curvature = sum(shades - side for axis in range(shades.ndim - 1) for side in on_both_sides(shades, axis))
    assert isinstance(curvature, np.ndarray)
    is_bent = curvature.any(axis=-1)
    bent, bends = shades[is_bent], curvature[is_bent]

    def sharpened_by(strength: float) -> Array:
        return np.asarray((bent + strength * bends).clip(min(0, points.min()), WHITE))

    def misfit(candidate: Array) -> float:
        return float(_length(candidate - points[_nearest(candidate, points)]).sum())

    sharp = shades.copy()
    sharp[is_bent] = min(map(sharpened_by, _SHARPENINGS), key=misfit)
    return sharp


def _has_ramps(shades: Array, indexes: Array) -> bool:
    on_borders = spread(indexes, 1, indexes.ndim) > 0
    return bool(
        np.count_nonzero(lies_between(shades, _CLOSE) & on_borders) > _RAMPS * np.count_nonzero(on_borders)
    )


def _undo_mixtures(shades: Array, points: Array, indexes: Array, *, is_sharp: bool) -> None:
    """Give each pixel that is a mixture of the classes on its two sides the nearer one of those."""
    n_axes = indexes.ndim
    is_close = _length(shades - points[indexes]) <= _CLOSE
    is_inside = (spread(indexes, 1, n_axes) == 0) & extreme(is_close, np.logical_and, 1, n_axes)
    is_open = ~near(is_inside, 1)
    # Wider ramps come apart from the middle, and the last round clears what they leave.
    for steps in (*range(1, _REACH + 1), 1):
        places = np.argwhere(is_open & ~is_close if steps > 1 or is_sharp else is_open)
        own, shade = indexes[tuple(places.T)], shades[tuple(places.T)]
        new, least = own.copy(), _length(shade - points[own]) + _CLOSE
        for first, second in _opposite_neighbors(indexes, places, steps):
            line = points[second] - points[first]
            share = np.einsum("...i,...i", shade - points[first], line) / np.maximum(_length(line) ** 2, 1)
            offset = _length(shade - points[first] - share[:, np.newaxis] * line)
            fits = (first != own) & (second != own) & (share > 0) & (share < 1) & (offset < least)
            new[fits], least[fits] = np.where(share < 0.5, first, second)[fits], offset[fits]
        indexes[tuple(places.T)] = new


def _opposite_neighbors(indexes: Array, places: Array, steps: int) -> Iterator[tuple[Array, Array]]:
    """Yield for each direction what lies so many steps before the places, and what lies after."""
    last = np.array(indexes.shape) - 1
    for direction in product((-steps, 0, steps), repeat=indexes.ndim):
        if direction > (0,) * indexes.ndim:
            before, after = ((places + sign * np.array(direction)).clip(0, last) for sign in (-1, 1))
            yield indexes[tuple(before.T)], indexes[tuple(after.T)]


def _unexplained(indexes: Array, is_off: Array, radius: int) -> Array:
    """Return the pixels that are off their level, but for those along a border, near one that is on it."""
    is_explained = ~is_off
    along_borders = is_off & (spread(indexes, _REACH, indexes.ndim) > 0)
    for index in np.unique(indexes[along_borders]):
        is_own = indexes == index
        is_explained |= along_borders & is_own & near(is_own & ~is_off, radius)
    return ~is_explained
