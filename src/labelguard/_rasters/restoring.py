"""Gives each pixel of a blended or compressed mask the level that it was drawn in.

The nearest level alone would be wrong along borders, where a mixture of two classes can look like a third.
So a pixel that lies between two other classes, in place and in value, goes to one of those.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import BinaryIO, NamedTuple

import numpy as np

from labelguard._model.change import Restoring
from labelguard._model.facts import Area, RestoredFacts
from labelguard._model.levels import AREA_PIXELS, CLOSE, SAME_LEVEL, WHITE, WHITE_16, View, scale_of
from labelguard._model.request import Request
from labelguard._model.value_map import Value, unpack
from labelguard._rasters.histogram import packed_colors, plain_values
from labelguard._rasters.neighbors import extreme, lies_between, near, on_both_sides, spread
from labelguard._rasters.raster import BLOCK_PIXELS, Array, Raster
from labelguard._rasters.readers import open_raster
from labelguard._rasters.views import viewed

_REACH = 3
"""How many pixels from a border its mixtures lie."""
_SHARPENINGS = (0, 0.05, 0.1, 0.15, 0.2)
"""The last undoes bilinear resizing, which is the softest of the usual filters."""
_AS_JPEG_KEEPS = np.array([[0.299, -0.084, 0.25], [0.587, -0.166, -0.209], [0.114, 0.25, -0.041]], np.float32)
"""Turns colors into brightness and hue. Hue counts half, as JPEG keeps it at half the resolution."""
_BYTES_PER_PIXEL = 24
_RAMPS = 0.2
"""Resizing puts more of the pixels along borders between their neighbors, and JPEG's ringing fewer."""
_NEAR_LEVEL = 0.15
"""The share of the way to the next level within which a pixel plainly is of its own."""


class _Restored(NamedTuple):
    indexes: Array
    is_far: Array
    is_faint: Array
    taken_from: Array
    """For a pixel that was close to a level and is taken for a mixture, that level's index. Else -1."""


def count_restored(file: BinaryIO, request: Request) -> RestoredFacts:
    """Return what restoring a mask to the request's levels gives."""
    raster = open_raster(file, request)
    request.reserve(_BYTES_PER_PIXEL * math.prod(raster.shape))
    pixels = viewed(raster, request.view)
    indexes, is_far, is_faint, taken_from = _restored(
        pixels, request.view, request.levels, lossy=raster.lossy
    )
    counts, far, faint, taken = (
        tuple(np.bincount(chosen, minlength=len(request.levels)).tolist())
        for chosen in (indexes.ravel(), indexes[is_far], indexes[is_faint], taken_from[taken_from >= 0])
    )
    border = int(np.count_nonzero(spread(indexes, 1, indexes.ndim)))
    return RestoredFacts(counts, far, faint, taken, border, _far_area(pixels, is_far))


def _far_area(pixels: Array, is_far: Array) -> Area | None:
    """Return the middle value and the number of the far pixels that have only such around them."""
    inside = pixels[~near(~is_far, 1)] if is_far.any() else pixels[:0]
    if not len(inside):
        return None
    middle = np.sort(inside, axis=0)[len(inside) // 2]
    (value,) = plain_values(packed_colors(middle[np.newaxis]) if len(middle) > 1 else middle)
    return Area(value, len(inside), is_solid=True)


def restored(raster: Raster, restoring: Restoring) -> Array:
    """Return the value to store for each pixel."""
    pixels, levels, values = viewed(raster, restoring.view), restoring.levels, np.array(restoring.values)
    if len(levels) == 2 and pixels.shape[-1] == 1 and restoring.far_value is None:
        scale = _scale(pixels, restoring.view, levels)
        return np.asarray(
            values[_nearest(pixels.astype(np.float32) * scale, _points(levels, "value") * scale)]
        )
    indexes, is_far, *_ = _restored(pixels, restoring.view, levels, lossy=raster.lossy)
    if restoring.far_value is None:
        return np.asarray(values[indexes])
    return np.where(is_far, restoring.far_value, values[indexes])


def _scale(pixels: Array, view: View, levels: Sequence[Value]) -> np.float32:
    return np.float32(1 if pixels.dtype == np.uint8 else scale_of(levels, view))


def _points(levels: Sequence[Value], view: View) -> Array:
    return np.array([unpack(int(one)) if view == "color" else (one,) for one in levels], np.float32)


def _restored(pixels: Array, view: View, levels: Sequence[Value], *, lossy: bool) -> _Restored:
    result = _Restored(*(np.empty(pixels.shape[:-1], dtype) for dtype in (np.int16, bool, bool, np.int16)))
    scale = _scale(pixels, view, levels)
    points = _points(levels, view) * scale
    # What overshoots white is white. Above any other level, there may be a further class.
    limit = WHITE if scale == 1 or max(map(float, levels)) in (1, WHITE_16) else np.inf
    margin = 4 * _REACH
    step = max(4 * margin, BLOCK_PIXELS * len(pixels) // pixels.size)
    for start in range(0, len(pixels), step):
        top = max(0, start - margin)
        shades = pixels[top : start + step + margin].astype(np.float32) * scale
        for whole, part in zip(result, _restored_strip(shades, points, limit, lossy=lossy)):
            whole[start : start + step] = part[start - top :][:step]
    return result


def _restored_strip(shades: Array, points: Array, limit: float, *, lossy: bool) -> _Restored:
    is_gray = shades.shape[-1] == 1
    if lossy and not is_gray:
        shades, points = shades @ _AS_JPEG_KEEPS, points @ _AS_JPEG_KEEPS
    indexes = _nearest(shades, points)
    taken_from = np.full_like(indexes, -1)
    # Written so that NaN is off every level.
    is_rough = ~(_length(shades - points[indexes]) <= SAME_LEVEL)
    if len(points) == 2 and np.count_nonzero(is_rough) < AREA_PIXELS:
        return _Restored(indexes, np.zeros_like(is_rough), np.zeros_like(is_rough), taken_from)
    # JPEG alone leaves gray borders sharp, and colors too noisy to sharpen.
    is_sharp = lossy and is_gray and not _has_ramps(shades, indexes)
    sharp = shades if is_sharp or (lossy and not is_gray) else _sharpened(shades, points, limit)
    # Between two levels there is no third to mistake, and the middle is where the border was.
    if len(points) > 2:
        indexes = indexes if sharp is shades else _nearest(sharp, points)
        nearest = indexes.copy()
        _undo_mixtures(sharp, points, indexes, is_sharp=is_sharp)
        was_close = _length(sharp - points[nearest]) <= CLOSE
        taken_from = np.where(was_close & (indexes != nearest), nearest, taken_from)
    offsets = _length(sharp - points[indexes])
    # A texture reaches the levels here and there, but lies along no area.
    is_texture = is_rough & ~near(~near(is_rough, 1), 2 * _REACH)
    is_far = _unexplained(indexes, ~(offsets <= SAME_LEVEL), _REACH) | is_texture
    if is_gray and len(points) == 2 and is_far.any():
        # However wide a slope between two classes is, it has one middle.
        is_far &= ~(lies_between(shades) & lies_between(shades, CLOSE / 2, 2))
    if is_gray:
        # No mixture is brighter than the brightest level.
        is_far |= sharp[..., 0] > points.max() + SAME_LEVEL
    if len(points) == 2:
        # JPEG leaves a thin shape too little of its hue to show that it is of this color.
        is_faint = _are_thin(indexes) & (offsets > CLOSE) if lossy and not is_gray else is_far
        return _Restored(indexes, is_far, is_faint, taken_from)
    gaps = np.sort(_length(points[:, np.newaxis] - points), axis=1)[:, 1]
    is_faint = _unexplained(indexes, offsets > np.minimum(_NEAR_LEVEL * gaps, SAME_LEVEL)[indexes], 1)
    return _Restored(indexes, is_far, is_faint, taken_from)


def _are_thin(indexes: Array) -> Array:
    """Return the pixels of two levels that lie near no area of their own."""
    is_inside = spread(indexes, 2, indexes.ndim) == 0
    first, second = (near(is_inside & (indexes == index), _REACH) for index in (0, 1))
    return ~np.where(indexes == 0, first, second)


def _length(vectors: Array) -> Array:
    if vectors.shape[-1] == 1:
        return np.asarray(np.abs(vectors[..., 0]))
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))


def _nearest(shades: Array, points: Array) -> Array:
    if points.shape == (2, 1):
        return np.asarray((shades[..., 0] > points.mean()) == (points[1, 0] > points[0, 0]), np.int16)
    indexes = np.zeros(shades.shape[:-1], np.int16)
    least = _length(shades - points[0])
    for index, point in enumerate(points[1:], 1):
        distances = _length(shades - point)
        indexes[distances < least] = index
        np.minimum(least, distances, out=least)
    return indexes


def _sharpened(shades: Array, points: Array, limit: float) -> Array:
    """Return the mask sharpened by as much as brings its pixels closest to the levels."""
    curvature = sum(shades - side for axis in range(shades.ndim - 1) for side in on_both_sides(shades, axis))
    assert isinstance(curvature, np.ndarray)
    is_bent = curvature.any(axis=-1)
    bent, bends = shades[is_bent], curvature[is_bent]

    def sharpened_by(strength: float) -> Array:
        return np.asarray((bent + strength * bends).clip(min(0, points.min()), limit))

    def misfit(candidate: Array) -> float:
        return float(_length(candidate - points[_nearest(candidate, points)]).sum())

    sharp = shades.copy()
    sharp[is_bent] = min(map(sharpened_by, _SHARPENINGS), key=misfit)
    return sharp


def _has_ramps(shades: Array, indexes: Array) -> bool:
    on_borders = spread(indexes, 1, indexes.ndim) > 0
    return bool(
        np.count_nonzero(lies_between(shades, CLOSE) & on_borders) > _RAMPS * np.count_nonzero(on_borders)
    )


def _undo_mixtures(shades: Array, points: Array, indexes: Array, *, is_sharp: bool) -> None:
    """Give each pixel that is a mixture of the classes on its two sides the nearer one of those.

    In a sharp mask, a pixel that is close to a level is a sliver of its class.
    """
    n_axes = indexes.ndim
    is_close = _length(shades - points[indexes]) <= CLOSE
    is_inside = (spread(indexes, 1, n_axes) == 0) & extreme(is_close, np.logical_and, 1, n_axes)
    is_open = ~near(is_inside, 1)
    # Where three classes meet, the tip of an area lies between the other two.
    may_be_a_tip = np.zeros_like(is_open)
    for index in np.unique(indexes[is_open]):
        is_own = indexes == index
        within_reach = near(is_own & is_inside, _REACH)
        is_open &= ~(is_own & is_close & within_reach)
        may_be_a_tip |= is_own & near(within_reach, 1)
    # Wider ramps come apart from the middle, and the last round clears what they leave.
    for steps in (*range(1, _REACH + 1), 1):
        places = np.argwhere(is_open & ~is_close if steps > 1 or is_sharp else is_open)
        own, shade = indexes[tuple(places.T)], shades[tuple(places.T)]
        new, least = own.copy(), _length(shade - points[own]) + CLOSE
        is_a_tip = may_be_a_tip[tuple(places.T)]
        for first, second, is_diagonal in _opposite_neighbors(indexes, places, steps):
            line = points[second] - points[first]
            share = np.einsum("...i,...i", shade - points[first], line) / np.maximum(_length(line) ** 2, 1)
            offset = _length(shade - points[first] - share[:, np.newaxis] * line)
            fits = (first != own) & (second != own) & (share > 0) & (share < 1) & (offset < least)
            # Longer steps would pass over a tip.
            fits &= ~(is_a_tip & (is_diagonal or steps > 1))
            new[fits], least[fits] = np.where(share < 0.5, first, second)[fits], offset[fits]
        indexes[tuple(places.T)] = new


def _opposite_neighbors(indexes: Array, places: Array, steps: int) -> Iterator[tuple[Array, Array, bool]]:
    """Yield for each direction what lies so many steps before and after, and whether it is a diagonal."""
    last = np.array(indexes.shape) - 1
    for direction in product((-steps, 0, steps), repeat=indexes.ndim):
        if direction > (0,) * indexes.ndim:
            before, after = ((places + sign * np.array(direction)).clip(0, last) for sign in (-1, 1))
            yield indexes[tuple(before.T)], indexes[tuple(after.T)], direction.count(0) < indexes.ndim - 1


def _unexplained(indexes: Array, is_off: Array, radius: int) -> Array:
    """Return the pixels that are off their level, but for those along a border, near one that is on it."""
    is_explained = ~is_off
    along_borders = is_off & (spread(indexes, _REACH, indexes.ndim) > 0)
    for index in np.unique(indexes[along_borders]):
        is_own = indexes == index
        is_explained |= along_borders & is_own & near(is_own & ~is_off, radius)
    return ~is_explained
