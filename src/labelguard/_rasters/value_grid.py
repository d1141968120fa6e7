"""Reduces a label to its stored values at a small size, from which any class map gives shares of cells."""

from collections.abc import Sequence

import numpy as np
from zlib_ng import zlib_ng

from labelguard._base.blob import Blob
from labelguard._model.facts import ValueGrid
from labelguard._model.review import CELLS
from labelguard._model.value_map import Value, plain_float
from labelguard._rasters.raster import Array, resampled
from labelguard._rasters.sketches import QUICK_LEVEL, runs_of

GRID_SIDE = 8 * CELLS
MOST_VALUES = 255
_MOST_PACKED_CHANNELS = 4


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
    values, places = np.unique(stored, return_inverse=True)
    commonest = np.argsort(-np.bincount(places, lengths), kind="stable")[:MOST_VALUES]
    numbers = np.zeros(len(values), np.uint8)
    numbers[commonest] = np.arange(1, len(commonest) + 1)
    plain = plain_float if values.dtype.kind == "f" else int
    return grid_of(list(map(plain, values[commonest].tolist())), np.repeat(numbers[places], lengths))


def grid_of(values: Sequence[Value], numbers: Array) -> ValueGrid:
    return ValueGrid(tuple(values), Blob(zlib_ng.compress(numbers.tobytes(), QUICK_LEVEL)))


def numbers_in(grid: ValueGrid) -> Array:
    """Return the number at each point of the grid, row by row."""
    return np.frombuffer(zlib_ng.decompress(bytes(grid.numbers)), np.uint8)
