"""Gives each pixel of a blended or compressed color mask one of the declared colors, or none.

The nearest color alone would be wrong along borders, where a mixture of two classes can look like a third.
So a pixel takes only a class that fills an area near it, or that it matches closely.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import BinaryIO

import numpy as np

from labelguard._model.facts import SnapFacts
from labelguard._model.request import Request, Unreadable
from labelguard._model.shades import NOISE, mixtures_stay_apart
from labelguard._model.value_map import unpack
from labelguard._rasters.histogram import packed_colors
from labelguard._rasters.raster import Array, assembled
from labelguard._rasters.readers import open_raster

FAR = -1
"""Stands for a pixel that is near no class."""
FOREIGN = -2
"""The same, in a flat area: a color of its own."""

_AREA_TOLERANCE = 32
_THIN_TOLERANCE = 12
"""How closely a line that is too thin to fill an area must match its color."""
_FLAT = 12
"""The most by which a channel varies among the pixels of an area."""
_SECOND_COLOR = 20
_REACH = 5
"""How far from an area its color still takes part in mixtures."""
_ON_THE_LINE = 6
_ROWS_AT_ONCE = 512
_TO_YCBCR = np.array([[0.299, -0.169, 0.5], [0.587, -0.331, -0.419], [0.114, 0.5, -0.081]], np.float32)
_SHARPNESS = np.array([2, 1, 1], np.float32)
"""JPEG keeps brightness at twice the resolution of hue."""


def count_snapped(file: BinaryIO, request: Request) -> SnapFacts:
    """Return how many pixels of a mask would get each of the request's colors, and how many none."""
    raster = open_raster(file, request)
    if raster.channels < 3 or raster.dtype != "uint8" or len(raster.shape) != 2:
        raise Unreadable("is no flat picture in color")
    request.reserve(8 * raster.shape[0] * raster.shape[1])
    pixels = assembled(raster)
    indexes = snap(pixels, request.colors, lossy=raster.lossy)
    foreign, far, *counts = np.bincount(indexes.ravel() - FOREIGN, minlength=len(request.colors) + 2).tolist()
    commonest = 0
    if foreign:
        colors, amounts = np.unique(packed_colors(pixels[indexes == FOREIGN][:, :3]), return_counts=True)
        commonest = int(colors[amounts.argmax()])
    return SnapFacts(tuple(counts), far + foreign, foreign, commonest)


def snap(pixels: Array, colors: Sequence[int], *, lossy: bool) -> Array:
    """Return for each pixel the index of its color, FAR or FOREIGN."""
    indexes = np.empty(pixels.shape[:2], np.int32)
    margin = _REACH + 2
    for start in range(0, len(pixels), _ROWS_AT_ONCE):
        top = max(0, start - margin)
        strip = _snap_strip(pixels[top : start + _ROWS_AT_ONCE + margin, :, :3], colors, lossy)
        indexes[start : start + _ROWS_AT_ONCE] = strip[start - top :][:_ROWS_AT_ONCE]
    return indexes


def _snap_strip(pixels: Array, colors: Sequence[int], lossy: bool) -> Array:
    points = np.array([unpack(color) for color in colors], np.float32)
    nearest, distance = _nearest(pixels, points)
    is_near = distance <= _tolerances(points)[nearest]
    is_level = _spread(pixels, 2).max(axis=-1) <= _FLAT
    # A class may be painted a little off its color, but not in two colors.
    is_exact = distance <= _SECOND_COLOR
    is_near &= is_exact | ~is_level | ~np.isin(nearest, np.unique(nearest[is_level & is_exact]))
    is_area = is_near & (_spread(pixels, 1).max(axis=-1) <= _FLAT) & (_spread(nearest, 1) == 0)
    is_foreign = ~is_near & is_level

    doubtful = ~is_area & ~is_foreign
    if mixtures_stay_apart(colors):
        around = dict.fromkeys(range(len(colors)), np.ones(np.count_nonzero(doubtful), bool))
    else:
        present = np.unique(nearest[is_area]).tolist()
        around = {i: _extreme(is_area & (nearest == i), _REACH, np.maximum)[doubtful] for i in present}
    own = nearest[doubtful]
    neighbor, residue = _as_mixtures(pixels[doubtful], points, around, lossy)
    is_thin = is_near[doubtful] & (distance[doubtful] <= _THIN_TOLERANCE)
    for index, is_around in around.items():
        is_thin &= ~(is_around & _lie_between(points, index)[own])
    # The first condition that holds decides.
    settled = np.select([residue <= _ON_THE_LINE, is_thin, residue <= NOISE], [neighbor, own, neighbor], FAR)
    indexes = np.where(is_area, nearest, FOREIGN)
    indexes[doubtful] = settled
    return indexes


def _nearest(pixels: Array, points: Array) -> tuple[Array, Array]:
    """Return the index of the nearest point to each pixel, and the distance."""
    distinct, places = np.unique(packed_colors(pixels), return_inverse=True)
    channels = np.stack([distinct >> 16, distinct >> 8 & 0xFF, distinct & 0xFF], axis=-1).astype(np.float32)
    nearest = np.zeros(len(distinct), np.int32)
    least = np.full(len(distinct), np.inf, np.float32)
    for index, point in enumerate(points):
        distances = np.linalg.norm(channels - point, axis=-1)
        nearest[distances < least] = index
        least = np.minimum(least, distances)
    places = places.reshape(pixels.shape[:2])
    return nearest[places], least[places]


def _tolerances(points: Array) -> Array:
    """Return how far from each color a pixel may lie: less, where another color is close."""
    apart = np.linalg.norm(points[:, np.newaxis] - points, axis=-1)
    np.fill_diagonal(apart, np.inf)
    return np.asarray(np.minimum(_AREA_TOLERANCE, apart.min(axis=1) / 2))


def _extreme(values: Array, radius: int, pick: np.ufunc) -> Array:
    """Return the largest or the smallest value in the square around each pixel."""
    for axis in (0, 1):
        along = np.moveaxis(values, axis, 0)
        result = along.copy(order="K")
        for step in range(1, radius + 1):
            pick(result[step:], along[:-step], out=result[step:])
            pick(result[:-step], along[step:], out=result[:-step])
        values = np.moveaxis(result, 0, axis)
    return values


def _spread(values: Array, radius: int) -> Array:
    return np.asarray(_extreme(values, radius, np.maximum) - _extreme(values, radius, np.minimum))


def _as_mixtures(pixels: Array, points: Array, around: dict[int, Array], lossy: bool) -> tuple[Array, Array]:
    """Return for each pixel the nearest of the colors around it, and how far it is from any mixture of two.

    `around` says for each color which of the pixels it may take part in.
    """
    shades = pixels.astype(np.float32)
    weights: Array = np.ones(3, np.float32)
    if lossy:
        shades, points, weights = shades @ _TO_YCBCR, points @ _TO_YCBCR, _SHARPNESS
    nearest = np.full(len(shades), FAR)
    least = np.full(len(shades), np.inf)
    residue = np.full(len(shades), np.inf)
    for index, is_around in around.items():
        offsets = shades - points[index]
        distances = np.where(is_around, np.linalg.norm(offsets * weights, axis=-1), np.inf)
        nearest[distances < least] = index
        least = np.minimum(least, distances)
        residue = np.minimum(residue, np.where(is_around, np.linalg.norm(offsets, axis=-1), np.inf))
    for first, second in combinations(around, 2):
        both = np.flatnonzero(around[first] & around[second])
        offsets, line = shades[both] - points[first], points[second] - points[first]
        # Compression mixes brightness and hue each in a proportion of its own.
        parts = (slice(0, 1), slice(1, 3)) if lossy else (slice(0, 3),)
        squares = sum(_squared_distance(offsets[:, part], line[part]) for part in parts)
        residue[both] = np.minimum(residue[both], np.sqrt(squares))
    return nearest, residue


def _lie_between(points: Array, first: int) -> Array:
    """Return which of the colors are also a mixture of this one and some third."""
    offsets = points - points[first]
    are_mixtures = np.array([_squared_distance(offsets, line) <= _THIN_TOLERANCE**2 for line in offsets])
    np.fill_diagonal(are_mixtures, False)
    are_mixtures[:, first] = False
    return np.asarray(are_mixtures.any(axis=0))


def _squared_distance(offsets: Array, line: Array) -> Array:
    """Return how far each point lies from a line that starts at the origin."""
    along = (offsets @ line / max(float(line @ line), 1e-6)).clip(0, 1)
    return np.asarray(np.square(offsets - along[:, np.newaxis] * line).sum(axis=-1))
