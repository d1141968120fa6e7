"""Describes each cell of a small picture in a few bytes: its color and its texture."""

import numpy as np

from labelguard._model.review import CELLS
from labelguard._rasters.raster import Array
from labelguard._rasters.small import SIDE

NUMBERS_OF_A_CELL = 10
_CELL = SIDE // CELLS


def describe_cells(picture: Array) -> bytes:
    """Return the numbers of a small picture (bands, rows, columns), each as a square of cells."""
    gray = picture.mean(axis=0)
    half_gray = _pooled(gray, 2)
    colors = np.stack([_pooled(picture[0], 2), _pooled(picture[-1], 2)]) - half_gray
    level = _pooled(half_gray, _CELL // 2)
    color = _pooled(colors, _CELL // 2)
    in_cells = half_gray.reshape(CELLS, _CELL // 2, CELLS, _CELL // 2)
    amounts = [
        _spread(half_gray[np.newaxis], level[np.newaxis]),
        _spread(colors, color),
        _pooled(_steps(gray), _CELL),
        _pooled(_steps(gray.T), _CELL).T,
        _thin_lines(half_gray),
        level - in_cells.min(axis=1).min(axis=2),
        in_cells.max(axis=1).max(axis=2) - level,
    ]
    # Roots leave more of a byte's values to the small amounts, which are the common ones.
    signed_roots = np.sign(color) * np.sqrt(np.abs(color))
    numbers = np.stack([level, *(0.5 + 0.6 * signed_roots), *np.sqrt(np.maximum(amounts, 0))])
    return np.asarray(np.rint(numbers.clip(0, 1) * 255), np.uint8).tobytes()


def _pooled(squares: Array, side: int) -> Array:
    """Return the mean of each block of this side, which is a power of two."""
    area = side * side
    while side > 1:
        squares = squares[..., 0::2, :] + squares[..., 1::2, :]
        squares = squares[..., 0::2] + squares[..., 1::2]
        side //= 2
    return squares / area


def _spread(bands: Array, means: Array) -> Array:
    variances = _pooled(np.square(bands), _CELL // 2) - np.square(means)
    return np.asarray(np.sqrt(np.maximum(variances.sum(axis=0), 0)))


def _steps(gray: Array) -> Array:
    steps = np.zeros_like(gray)
    np.abs(gray[1:] - gray[:-1], out=steps[1:])
    return steps


def _thin_lines(gray: Array) -> Array:
    """Return how much darker than both of their sides some pixels of each cell are, as on a crack."""
    padded = np.pad(gray, 2, "edge")
    down = np.minimum(padded[:-4, 2:-2], padded[4:, 2:-2])
    across = np.minimum(padded[2:-2, :-4], padded[2:-2, 4:])
    depth = np.maximum(np.maximum(down, across) - gray, 0)
    return np.sqrt(_pooled(np.square(depth), _CELL // 2))
