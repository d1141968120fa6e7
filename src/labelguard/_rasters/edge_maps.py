"""Maps of where an image has edges and a sketch has borders, in a form that can be correlated.

Two maps are made of each. `lines` has each edge's direction with its angle doubled, so that it matches
whichever side is brighter. `slopes` is coarser and keeps the sign, so that it matches a blurred or loosely
drawn border along which one side stays brighter.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from labelguard._rasters.raster import Array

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

    def transposed(self) -> "EdgeMaps":
        """Return the maps that the transposed slices would give. Directions turn with them."""
        lines = self.lines.swapaxes(-2, -1).copy()
        lines[:, 0] *= -1
        return EdgeMaps(lines, self.slopes.swapaxes(-2, -1)[:, :, ::-1])


def image_maps(pictures: Array) -> EdgeMaps:
    """Return the maps of small pictures: slices, bands, rows and columns."""
    half = _halved(pictures)
    lines = _image_lines(_directions(half)) + _FINE_WEIGHT * _image_lines(_halved(_directions(pictures)))
    slopes = _gradient(_halved(_apart_from_brightness(half)))
    # Each band is weighed by itself, since hue varies less than brightness and often says more.
    energy = np.square(slopes).sum(axis=2, keepdims=True)
    strength = np.sqrt(energy) + _SHARE_OF_OTHER_BANDS * np.sqrt(energy.sum(axis=1, keepdims=True))
    return EdgeMaps(lines, slopes / _usual(strength))


def sketch_maps(regions: Array) -> EdgeMaps:
    """Return the maps of a sketch's squares."""
    numbers = np.arange(regions.max() + 1, dtype=np.uint8).reshape(-1, 1, 1)
    shares = _halved((regions[:, np.newaxis] == numbers).view(np.uint8))
    directions = _directions(shares)
    lines = directions[:, :2] / np.sqrt(directions[:, 2:] + _TINY)
    lines -= _blurred(lines)
    slopes = _gradient(_halved(shares[:, 1 : 1 + _SLOPE_REGIONS]))
    return EdgeMaps(lines * _fade(lines.shape[-1]), slopes * _fade(slopes.shape[-1]))


def coarse_lines(maps: EdgeMaps) -> Array:
    """Return the lines of the first slice at half their size, as one row of numbers."""
    return _halved(maps.lines[0]).ravel()


def _image_lines(directions: Array) -> Array:
    """Return an image's lines, each weighed against its surroundings so that faint ones count too."""
    strength = np.sqrt(directions[:, 2:] + _TINY)
    lines = directions[:, :2] / (strength * _usual(strength))
    return np.asarray(lines - _blurred(lines))


def _usual(strength: Array) -> Array:
    """Return the mean strength around each cell, with a floor that keeps noise in flat areas small."""
    return np.asarray(_blurred(strength) + strength.mean(axis=(-2, -1), keepdims=True) + _TINY)


def _apart_from_brightness(pictures: Array) -> Array:
    """Return the mean band, and how two others differ from it. Bands mostly rise and fall together."""
    if pictures.shape[1] == 1:
        return pictures
    brightness = pictures.mean(axis=1, keepdims=True)
    return np.concatenate([brightness, pictures[:, [0, -1]] - brightness], axis=1)


def _directions(pictures: Array) -> Array:
    """Return the structure tensor over all bands: the doubled angle's cosine and sine, and the energy."""
    gradient = _gradient(pictures)
    down, across = gradient[:, :, 0], gradient[:, :, 1]
    vertical, horizontal, mixed = (
        np.einsum("sbrc,sbrc->src", first, second)
        for first, second in ((down, down), (across, across), (down, across))
    )
    return np.stack([horizontal - vertical, 2 * mixed, horizontal + vertical], axis=1)


def _gradient(pictures: Array) -> Array:
    gradient = np.zeros((*pictures.shape[:2], 2, *pictures.shape[2:]), np.float32)
    np.subtract(pictures[..., 2:, 1:-1], pictures[..., :-2, 1:-1], out=gradient[:, :, 0, 1:-1, 1:-1])
    np.subtract(pictures[..., 1:-1, 2:], pictures[..., 1:-1, :-2], out=gradient[:, :, 1, 1:-1, 1:-1])
    return gradient


def _halved(squares: Array) -> Array:
    rows = squares[..., 0::2, :] + squares[..., 1::2, :]
    return np.asarray((rows[..., 0::2] + rows[..., 1::2]).astype(np.float32, copy=False) / 4)


def _blurred(squares: Array) -> Array:
    """Return the mean over the 9 by 9 cells around each cell, as three sums of three along each axis."""
    rows = np.concatenate([squares[..., 3::-1, :], squares, squares[..., :-5:-1, :]], axis=-2)
    rows = rows[..., :-2, :] + rows[..., 1:-1, :] + rows[..., 2:, :]
    rows = rows[..., :-6, :] + rows[..., 3:-3, :] + rows[..., 6:, :]
    sums = np.concatenate([rows[..., 3::-1], rows, rows[..., :-5:-1]], axis=-1)
    sums = sums[..., :-2] + sums[..., 1:-1] + sums[..., 2:]
    return np.asarray((sums[..., :-6] + sums[..., 3:-3] + sums[..., 6:]) / 81)


@cache
def _fade(side: int) -> Array:
    """Return weights that fall to 0 at the rim, where frames and padding draw lines that fit any turn."""
    to_rim = np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5
    weights = np.clip(to_rim * 32 / side - 1, 0, 1).astype(np.float32)
    return np.outer(weights, weights)
