"""Reduces a label to the amount of each stored value in each cell, which serves any class map."""

from collections.abc import Sequence

import numpy as np

from labelguard._model.facts import ValueGrid
from labelguard._model.review import CELLS
from labelguard._model.value_map import Value, plain_float
from labelguard._rasters.raster import Array, resampled
from labelguard._rasters.sketches import packed, runs_of

GRID_SIDE = 8 * CELLS
MOST_VALUES = 255
_MOST_PACKED_CHANNELS = 4
_CELL_ALONG_A_SIDE = np.arange(GRID_SIDE, dtype=np.uint16) * CELLS // GRID_SIDE
_CELL_OF_A_POINT = (_CELL_ALONG_A_SIDE[:, np.newaxis] * CELLS + _CELL_ALONG_A_SIDE).ravel()


def mask_grid(view: Array, *, one_hot: bool) -> ValueGrid | None:
    """Return the grid of a flat mask's pixels (rows, columns, channels), or None if they hold no ids."""
    pixels, lengths = runs_of(resampled(view, (GRID_SIDE, GRID_SIDE)).reshape(GRID_SIDE**2, -1))
    if one_hot:
        stored = pixels.argmax(axis=1)
    elif pixels.shape[1] == 1:
        stored = pixels[:, 0] != 0 if pixels.dtype == bool else pixels[:, 0]
    elif pixels.dtype == np.uint8 and pixels.shape[1] <= _MOST_PACKED_CHANNELS:
        stored = pixels @ 256 ** np.arange(pixels.shape[1], dtype=np.int64)[::-1]
    else:
        return None
    values = np.unique(stored)
    places = values.searchsorted(stored)
    commonest = np.argsort(-np.bincount(places, lengths), kind="stable")[:MOST_VALUES]
    numbers = np.zeros(len(values), np.uint8)
    numbers[commonest] = np.arange(1, len(commonest) + 1)
    plain = plain_float if values.dtype.kind == "f" else int
    return grid_of(list(map(plain, values[commonest].tolist())), np.repeat(numbers[places], lengths))


def grid_of(values: Sequence[Value], numbers: Array) -> ValueGrid:
    """Return the grid of a square in which each point has the place of its value from 1, or else 0."""
    places = numbers.ravel().astype(np.uint16) * CELLS**2 + _CELL_OF_A_POINT
    counts = np.bincount(places, minlength=(1 + len(values)) * CELLS**2)
    return ValueGrid(tuple(values), packed(counts.astype(np.uint8)))
