"""Takes small views out of a raster of any size, in one pass over its blocks."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from PIL import Image

from labelguard._model.shapes import optional_axis
from labelguard._model.turns import AS_STORED, Turn
from labelguard._rasters.raster import Array, Block, Raster

SIDE = 256
MOST_BANDS = 8
_CLIPPED_PERCENT = 0.5

Cut = tuple[range, ...]
"""The indices to take along each axis of a raster."""


def spaced_indices(length: int, least: int) -> range:
    """Return evenly spaced indices along an axis: all, or `least` to twice as many."""
    step = max(1, length // least)
    return range(step // 2, length, step)


def single_index(index: int) -> range:
    return range(index, index + 1)


def take(raster: Raster, blocks: Iterable[Block], cuts: Sequence[Cut]) -> list[Array]:
    """Return the pixels of each cut. They keep their channels, if there are several, as the last axis."""
    views = [np.zeros((*optional_axis(raster.channels), *map(len, cut)), raster.dtype) for cut in cuts]
    for origin, block in blocks:
        # With the channels first, NumPy copies along rows, and each band can be read in one piece.
        bands = np.moveaxis(block, -1, 0) if raster.channels > 1 else block
        for view, cut in zip(views, cuts):
            in_view, in_block = zip(*(_overlap(*along) for along in zip(cut, origin, block.shape)))
            view[(..., *in_view)] = bands[(..., *in_block)]
    return [np.moveaxis(view, 0, -1) if raster.channels > 1 else view for view in views]


def _overlap(indices: range, start: int, length: int) -> tuple[slice, slice]:
    """Return where the indices that fall into a block lie: among all the indices, and in the block."""
    first = len(range(indices.start, min(start, indices.stop), indices.step))
    end = len(range(indices.start, min(start + length, indices.stop), indices.step))
    inside = indices[first:end]
    if not inside:
        return slice(0), slice(0)
    return slice(first, end), slice(inside[0] - start, inside[-1] - start + 1, indices.step)


def small_picture(view: Array, shown: tuple[int, int], raster: Raster) -> Array:
    """Return a view as squares of SIDE with levels from 0 to 255, one for each band.

    `shown` are the axes of the rows and the columns. What lies along any other counts as bands.
    """
    if raster.palette and raster.channels == 1:
        view = np.frombuffer(raster.palette.ljust(768, b"\0"), np.uint8).reshape(-1, 3)[view]
    elif raster.channels in (2, 4) and raster.dtype == "uint8":
        # The last of these is alpha.
        view = view[..., :-1]
    bands = np.moveaxis(view, shown, (-2, -1))
    bands = bands.reshape(-1, *bands.shape[-2:])
    bands = bands[:: -(-len(bands) // MOST_BANDS)]
    if bands.dtype != np.uint8:
        bands = np.array([stretched(band) * 255 for band in bands])
    if bands.shape[1:] == (SIDE, SIDE):
        return bands
    method = Image.Resampling.BOX if min(bands.shape[1:]) >= SIDE else Image.Resampling.BILINEAR
    return np.array([Image.fromarray(band).resize((SIDE, SIDE), method) for band in bands])


def stretched(band: Array) -> Array:
    """Return a band scaled to the range 0 to 1, apart from its few extreme values."""
    # Floats mark missing data with NaN, or with the lowest number that they can hold.
    with np.errstate(over="ignore", invalid="ignore"):
        values = band.astype(np.float32)
        present = np.abs(values) < 1e30
    if not present.any():
        return np.zeros(band.shape, np.float32)
    known = values[present]
    low, high = np.percentile(known[:: len(known) // 50_000 + 1], [_CLIPPED_PERCENT, 100 - _CLIPPED_PERCENT])
    if low == high:
        low, high = known.min(), known.max()
    clipped = np.where(present, values, low).clip(low, high)
    return np.asarray((clipped - low) / ((high - low) or 1), np.float32)


def halved(squares: Array) -> Array:
    """Return the mean of each two by two pixels."""
    rows = (squares[..., 0::2, :] + squares[..., 1::2, :]).ravel()
    sums = (rows[0::2] + rows[1::2]).astype(np.float32, copy=False)
    sums *= 0.25
    return np.asarray(sums).reshape(*squares.shape[:-2], squares.shape[-2] // 2, -1)


class Scales(NamedTuple):
    """What is measured of a small picture, in levels from 0 to 1. Only its gray is needed in full detail."""

    gray: Array
    half: Array
    """Each band at half the size."""

    @classmethod
    def of(cls, bands: Array) -> "Scales":
        # Bytes add up quickest as small integers.
        bands = bands.astype(np.promote_types(bands.dtype, np.int16), order="C")
        gray = reduce(np.add, bands).astype(np.float32)
        return cls(gray * (1 / 255 / len(bands)), halved(bands) * (1 / 255))


def turned(squares: Array, turn: Turn) -> Array:
    """Return an array with its last two axes turned."""
    if turn == AS_STORED:
        return squares
    if turn.axes != (0, 1):
        squares = squares.swapaxes(-2, -1)
    return np.flip(squares, tuple(axis - 2 for axis in turn.flipped))
