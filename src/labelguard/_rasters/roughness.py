"""A quick look at a file, which tells a mask from a photograph. It never lets a file pass."""

import zlib
from itertools import islice
from typing import BinaryIO

import numpy as np

from labelguard._model.facts import LookFacts
from labelguard._model.levels import COMMON_VALUES
from labelguard._model.request import Request
from labelguard._rasters.raster import Array
from labelguard._rasters.readers import open_raster

_MOST_BLOCKS = 16
_PIXELS_PER_BLOCK = 1 << 15
# A mask may scatter its classes in any way, and no photograph has so few values.
_FEW_VALUES = 24


def measure_roughness(file: BinaryIO, request: Request) -> LookFacts:
    """Return how rough a picture is, from some of its rows."""
    raster = open_raster(file, request)
    blocks = [_some_rows(block, raster.channels) for _, block in islice(raster.blocks, _MOST_BLOCKS)]
    values = np.concatenate([rows.ravel() for rows in blocks])
    counts = np.sort(np.unique(values, return_counts=True)[1])[::-1]
    rare = counts[COMMON_VALUES:].sum() / len(values)
    changes = sum(np.count_nonzero(rows[:, 1:] != rows[:, :-1]) for rows in blocks) / len(values)
    roughness = min(rare, changes)
    if len(counts) <= _FEW_VALUES:
        roughness = 0
    regions = 0
    if len(counts) > 1:
        regions = zlib.crc32(np.flatnonzero(values[1:] != values[:-1]).tobytes() + counts.tobytes())
    return LookFacts(float(roughness), regions)


def _some_rows(block: Array, channels: int) -> Array:
    """Return evenly spaced rows of a block, with one number for each pixel."""
    if channels == 1:
        block = block[..., np.newaxis]
    # An array may keep its channels last without saying so, and neighbors lie along its longer axis.
    if block.ndim > 3 and block.shape[-2] < block.shape[-3]:
        block = block.swapaxes(-2, -3)
    rows = block.reshape(-1, *block.shape[-2:])
    step = rows.shape[0] * rows.shape[1] // _PIXELS_PER_BLOCK + 1
    pixels = np.nan_to_num(rows[::step].astype(np.float64))
    numbers: Array = (pixels * np.sqrt(np.arange(channels) + np.pi)).sum(axis=-1)
    return numbers
