"""Maps of where an image has edges and a sketch has borders, in a form that can be correlated.

Two maps are made of each. `lines` has each edge's direction with its angle doubled, so that it matches
whichever side is brighter. `slopes` is coarser and keeps the sign, so that it matches a blurred or loosely
drawn border along which one side stays brighter.
"""

from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from labelguard._rasters.raster import Array
from labelguard._rasters.small import Scales, halved

_FINE_WEIGHT = 0.6
_SLOPE_REGIONS = 3
_SHARE_OF_OTHER_BANDS = 0.05
_TINY = 1e-9


class EdgeMaps(NamedTuple):
    """The maps of some slices. Their axes are two directions, bands or regions, slices, rows and columns."""

    lines: Array
    """The cosine and the sine, in one band of 128 rows and columns."""
    slopes: Array
    """Down and across, in 64 rows and columns."""


def image_maps(pictures: Scales) -> EdgeMaps:
    """Return the maps of some slices of an image."""
    lines = _image_lines(halved(_structure_tensor(pictures.gray[np.newaxis])))
    lines *= _FINE_WEIGHT
    lines += _image_lines(_structure_tensor(pictures.half))
    lines -= _blurred(lines)
    slopes = _gradient(_brightness_and_colors(halved(pictures.half)))
    # Each band is weighed by itself, since hue varies less than brightness and often says more.
    energy = np.square(slopes).sum(axis=0)
    slopes /= _local_strength(np.sqrt(energy) + _SHARE_OF_OTHER_BANDS * np.sqrt(energy.sum(axis=0)))
    return EdgeMaps(lines[:, np.newaxis], slopes)


def sketch_maps(regions: Array) -> EdgeMaps:
    """Return the maps of a sketch's squares."""
    shares = _shares(regions)
    slopes = _gradient(halved(shares[1 : 1 + _SLOPE_REGIONS]))
    slopes *= _rim_weights(slopes.shape[-1])
    return EdgeMaps(_sketch_lines(shares), slopes)


def sketch_lines(regions: Array) -> Array:
    return _sketch_lines(_shares(regions))


def coarse(lines: Array) -> Array:
    """Return the lines of the first slice at half their size, as one row of numbers."""
    return halved(lines[:, 0, 0]).ravel()


def _shares(regions: Array) -> Array:
    """Return for each region how many of each cell's four pixels it has."""
    numbers = np.arange(regions.max() + 1, dtype=np.uint8).reshape(-1, 1, 1, 1)
    corners = (regions[:, row::2, column::2].copy() for row in (0, 1) for column in (0, 1))
    return np.asarray(reduce(np.add, ((corner == numbers).view(np.int8) for corner in corners)))


def _sketch_lines(shares: Array) -> Array:
    # No sum of squared differences outgrows a byte.
    directions = _structure_tensor(shares).astype(np.float32)
    lines: Array = directions[:2] / np.sqrt(directions[2] + _TINY)
    lines -= _blurred(lines)
    lines *= _rim_weights(lines.shape[-1])
    return lines[:, np.newaxis]


def _image_lines(directions: Array) -> Array:
    """Return an image's lines, each weighed against its surroundings so that faint ones count too."""
    strength = np.sqrt(directions[2] + _TINY)
    strength *= _local_strength(strength)
    return np.asarray(directions[:2] / strength)


def _local_strength(strength: Array) -> Array:
    """Return the mean strength around each cell, with a floor that keeps noise in flat areas small."""
    return np.asarray(_blurred(strength) + (strength.mean(axis=(-2, -1), keepdims=True) + _TINY))


def _brightness_and_colors(bands: Array) -> Array:
    """Return the mean band, and how two others differ from it. Bands mostly rise and fall together."""
    if len(bands) == 1:
        return bands
    brightness = bands.sum(axis=0) / len(bands)
    return np.array([brightness, bands[0] - brightness, bands[-1] - brightness])


def _structure_tensor(bands: Array) -> Array:
    """Return the structure tensor over all bands: the doubled angle's cosine and sine, and the energy."""
    down, across = _gradient(bands)
    sums = [down * across, np.square(across, out=across), np.square(down, out=down)]
    mixed, across, down = (reduce(np.add, products) for products in sums)
    directions = np.empty((3, *mixed.shape), bands.dtype)
    np.subtract(across, down, out=directions[0])
    np.add(mixed, mixed, out=directions[1])
    np.add(across, down, out=directions[2])
    return directions


def _gradient(squares: Array) -> Array:
    """Return the differences down and across, along a new first axis. They are 0 at the rim."""
    side = squares.shape[-1]
    # NumPy is quicker on one long row than on many short ones.
    flat = squares.ravel()
    gradient = np.empty((2, flat.size), squares.dtype)
    np.subtract(flat[2 * side :], flat[: -2 * side], out=gradient[0, side:-side])
    np.subtract(flat[2:], flat[:-2], out=gradient[1, 1:-1])
    by_row = gradient.reshape(-1, side, side)
    by_row[:, :: side - 1] = by_row[..., 0] = by_row[..., -1] = 0
    return gradient.reshape(2, *squares.shape)


def _blurred(squares: Array) -> Array:
    """Return the mean over the 9 by 9 cells around each cell, as three sums of three along each axis."""
    side = squares.shape[-1] + 8
    padded = np.empty((*squares.shape[:-2], side, side), squares.dtype)
    padded[..., 4:-4, 4:-4] = squares
    for rows in (padded[..., 4:-4], padded.swapaxes(-2, -1)):
        rows[..., :4, :], rows[..., -4:, :] = rows[..., 7:3:-1, :], rows[..., -5:-9:-1, :]
    sums = flat = padded.reshape(-1)
    for step in (1, 3, side, 3 * side):
        last = sums[2 * step :]
        sums = sums[: -2 * step] + sums[step:-step]
        sums += last
    np.multiply(sums, 1 / 81, out=flat[: len(sums)])
    return padded[..., :-8, :-8]


@cache
def _rim_weights(side: int) -> Array:
    """Return weights that fall to 0 at the rim, where frames and padding draw lines that fit any turn."""
    to_rim = np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5
    weights = np.clip(to_rim * 32 / side - 1, 0, 1).astype(np.float32)
    return np.outer(weights, weights)
