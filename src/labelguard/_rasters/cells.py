"""Describes each cell of a small picture in a few bytes: its color and its texture."""

from functools import cache

import numpy as np

from labelguard._model.review import CELLS
from labelguard._rasters.raster import Array
from labelguard._rasters.small import Scales, halved

NUMBERS_OF_A_CELL = 10
_NO_COLOR = 128
"""A whole number, so that rounding errors give a gray picture no pattern of colors."""


def describe_cells(picture: Scales) -> bytes:
    """Return the numbers of a small picture, each as a square of cells."""
    gray = halved(picture.gray)
    bands = np.array([gray, picture.half[0] - gray, picture.half[-1] - gray])
    means = _means(bands)
    variances = _means(np.square(bands)) - np.square(means)
    level, color = means[0], means[1:]
    amounts = [
        *np.sqrt(np.maximum([variances[0], variances[1] + variances[2]], 0)),
        *_means(_steps(picture.gray)),
        _thin_lines(gray),
        level - _by_cell(np.minimum, gray),
        _by_cell(np.maximum, gray) - level,
    ]
    # Roots leave more of a byte's values to the small amounts, which are the common ones.
    signed_roots = np.sign(color) * np.sqrt(np.abs(color))
    numbers = np.array([level, *(_NO_COLOR / 255 + 0.6 * signed_roots), *np.sqrt(np.maximum(amounts, 0))])
    return np.asarray(np.rint(numbers.clip(0, 1) * 255), np.uint8).tobytes()


def is_gray(described: bytes) -> bool:
    colors = np.frombuffer(described, np.uint8).reshape(NUMBERS_OF_A_CELL, -1)[1:3]
    return bool(np.abs(colors.astype(int) - _NO_COLOR).max() < 2)


def _by_cell(combine: np.ufunc, squares: Array) -> Array:
    """Combine the pixels of each cell. Both passes go over whole rows, on which NumPy is quick."""
    for _ in range(2):
        rows = squares.reshape(*squares.shape[:-2], CELLS, -1, squares.shape[-1])
        squares = combine.reduce(rows, axis=-2).swapaxes(-2, -1).copy()
    return squares


def _means(squares: Array) -> Array:
    weights = _weights(squares.shape[-1])
    rows = squares.reshape(*squares.shape[:-2], CELLS, -1, squares.shape[-1])
    return np.asarray(weights[: rows.shape[-2], 0] @ rows @ weights)


@cache
def _weights(side: int) -> Array:
    """Return the matrix that gives the mean of each cell along one axis."""
    return np.eye(CELLS, dtype=np.float32).repeat(side // CELLS, axis=0) * (CELLS / side)


def _steps(gray: Array) -> Array:
    """Return how far each pixel differs from the one above it, and from the one to its left."""
    steps = np.zeros((2, *gray.shape), gray.dtype)
    np.subtract(gray[1:], gray[:-1], out=steps[0, 1:])
    np.subtract(gray.ravel()[1:], gray.ravel()[:-1], out=steps[1].ravel()[1:])
    steps[1, :, 0] = 0
    return np.abs(steps, out=steps)


def _thin_lines(gray: Array) -> Array:
    """Return how much darker than both of their sides some pixels of each cell are, as on a crack."""
    tall = np.concatenate([gray[[0, 0]], gray, gray[[-1, -1]]])
    wide = np.concatenate([gray[:, [0, 0]], gray, gray[:, [-1, -1]]], axis=1)
    down, across = np.minimum(tall[:-4], tall[4:]), np.minimum(wide[:, :-4], wide[:, 4:])
    depth = np.maximum(np.maximum(down, across), gray) - gray
    return np.sqrt(_means(np.square(depth)))
