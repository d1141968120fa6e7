"""Maps of where an image has edges and a sketch has borders, in a form that can be correlated.

Two maps are made of each. `lines` has each edge's direction with its angle doubled, so that it matches
whichever side is brighter. `slopes` is coarser and keeps the sign, so that it matches a blurred or loosely
drawn border along which one side stays brighter.
"""

from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from labelguard._rasters.raster import Array
from labelguard._rasters.small import halved

_FINE_WEIGHT = 0.6
_SLOPE_REGIONS = 3
_SHARE_OF_OTHER_BANDS = 0.05
_TINY = 1e-9


class EdgeMaps(NamedTuple):
    """The maps of some slices."""

    lines: Array
    """Slices, the cosine and the sine, 128 rows and columns."""
    slopes: Array
    """Slices, bands or regions, down and across, 64 rows and columns."""


def image_maps(pictures: Array) -> EdgeMaps:
    """Return the maps of small pictures: slices, bands, rows and columns."""
    half = halved(pictures)
    fine_lines = _image_lines(halved(_structure_tensor(pictures)))
    lines = _image_lines(_structure_tensor(half)) + _FINE_WEIGHT * fine_lines
    lines -= _blurred(lines)
    slopes = _gradient(halved(_brightness_and_colors(half)))
    # Each band is weighed by itself, since hue varies less than brightness and often says more.
    energy = np.square(slopes).sum(axis=2, keepdims=True)
    strength = np.sqrt(energy) + _SHARE_OF_OTHER_BANDS * np.sqrt(energy.sum(axis=1, keepdims=True))
    return EdgeMaps(lines, slopes / _local_strength(strength))


def sketch_maps(regions: Array) -> EdgeMaps:
    """Return the maps of a sketch's squares."""
    # Each cell counts its four pixels by region. No sum of squared differences outgrows a byte.
    numbers = np.arange(regions.max() + 1, dtype=np.uint8).reshape(-1, 1, 1)
    corners = (regions[:, np.newaxis, row::2, column::2].copy() for row in (0, 1) for column in (0, 1))
    shares = reduce(np.add, ((corner == numbers).view(np.int8) for corner in corners))
    directions = _structure_tensor(shares).astype(np.float32)
    lines = directions[:, :2] / np.sqrt(directions[:, 2:] + _TINY)
    lines -= _blurred(lines)
    slopes = _gradient(halved(shares[:, 1 : 1 + _SLOPE_REGIONS]))
    return EdgeMaps(lines * _rim_weights(lines.shape[-1]), slopes * _rim_weights(slopes.shape[-1]))


def coarse_lines(maps: EdgeMaps) -> Array:
    """Return the lines of the first slice at half their size, as one row of numbers."""
    return halved(maps.lines[0]).ravel()


def _image_lines(directions: Array) -> Array:
    """Return an image's lines, each weighed against its surroundings so that faint ones count too."""
    strength = np.sqrt(directions[:, 2:] + _TINY)
    return np.asarray(directions[:, :2] / (strength * _local_strength(strength)))


def _local_strength(strength: Array) -> Array:
    """Return the mean strength around each cell, with a floor that keeps noise in flat areas small."""
    return np.asarray(_blurred(strength) + strength.mean(axis=(-2, -1), keepdims=True) + _TINY)


def _brightness_and_colors(pictures: Array) -> Array:
    """Return the mean band, and how two others differ from it. Bands mostly rise and fall together."""
    if pictures.shape[1] == 1:
        return pictures
    brightness = pictures.mean(axis=1, keepdims=True)
    return np.concatenate([brightness, pictures[:, [0, -1]] - brightness], axis=1)


def _structure_tensor(pictures: Array) -> Array:
    """Return the structure tensor over all bands: the doubled angle's cosine and sine, and the energy."""
    directions = np.zeros((len(pictures), 3, *pictures.shape[2:]), pictures.dtype)
    cosine, sine, energy = directions.swapaxes(0, 1)
    # One band at a time stays in the processor's cache.
    for band in pictures.swapaxes(0, 1):
        down, across = _gradient(band).swapaxes(0, 1)
        sine += down * across
        cosine += np.square(across, out=across)
        energy += np.square(down, out=down)
    sine *= 2
    directions[:, 0], directions[:, 2] = cosine - energy, cosine + energy
    return directions


def _gradient(squares: Array) -> Array:
    """Return the differences down and across, along a new axis before the rows. They are 0 at the rim."""
    *others, side, _ = squares.shape
    # NumPy is quicker on one long row than on many short ones.
    flat = squares.reshape(*others, side * side)
    gradient = np.empty((*others, 2, side * side), squares.dtype)
    np.subtract(flat[..., 2 * side :], flat[..., : -2 * side], out=gradient[..., 0, side:-side])
    np.subtract(flat[..., 2:], flat[..., :-2], out=gradient[..., 1, 1:-1])
    gradient = gradient.reshape(*others, 2, side, side)
    gradient[..., :: side - 1, :] = gradient[..., :: side - 1] = 0
    return gradient


def _blurred(squares: Array) -> Array:
    """Return the mean over the 9 by 9 cells around each cell, as three sums of three along each axis."""
    padded = np.concatenate([squares[..., 3::-1, :], squares, squares[..., :-5:-1, :]], axis=-2)
    padded = np.concatenate([padded[..., 3::-1], padded, padded[..., :-5:-1]], axis=-1)
    side = padded.shape[-1]
    sums = flat = padded.reshape(-1)
    for step in (1, 3, side, 3 * side):
        sums = sums[: -2 * step] + sums[step:-step] + sums[2 * step :]
    np.divide(sums, 81, out=flat[: len(sums)])
    return flat.reshape(padded.shape)[..., :-8, :-8]


@cache
def _rim_weights(side: int) -> Array:
    """Return weights that fall to 0 at the rim, where frames and padding draw lines that fit any turn."""
    to_rim = np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5
    weights = np.clip(to_rim * 32 / side - 1, 0, 1).astype(np.float32)
    return np.outer(weights, weights)
