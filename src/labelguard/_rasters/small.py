"""Takes small views out of a raster of any size, in one pass over its blocks."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image

from labelguard._model.shapes import optional_axis
from labelguard._model.turns import Turn
from labelguard._rasters.raster import Array, Block, Raster

SIDE = 256
MOST_BANDS = 8
_MOST_COLOR_CHANNELS = 4
_CLIPPED_PERCENT = 0.5

Cut = tuple[range, ...]
"""The indices to take along each axis of a raster."""


def every(length: int, least: int) -> range:
    """Return evenly spaced indices along an axis: all, or `least` to twice as many."""
    step = max(1, length // least)
    return range(step // 2, length, step)


def only(index: int) -> range:
    return range(index, index + 1)


def take(raster: Raster, blocks: Iterable[Block], cuts: Sequence[Cut]) -> list[Array]:
    """Return the pixels of each cut. They keep their channels, if there are several, as the last axis."""
    views = [np.zeros((*map(len, cut), *optional_axis(raster.channels)), raster.dtype) for cut in cuts]
    for origin, block in blocks:
        for view, cut in zip(views, cuts):
            overlaps = [_overlap(*along) for along in zip(cut, origin, block.shape)]
            in_view, in_block = zip(*overlaps)
            if 1 < raster.channels <= _MOST_COLOR_CHANNELS:
                # NumPy copies along the last axis, which is slow where that is so short.
                for channel in range(raster.channels):
                    view[(*in_view, channel)] = block[(*in_block, channel)]
            else:
                view[in_view] = block[in_block]
    return views


def _overlap(indices: range, start: int, length: int) -> tuple[slice, slice]:
    """Return where the indices that fall into a block lie: among all the indices, and in the block."""
    first = len(range(indices.start, min(start, indices.stop), indices.step))
    end = len(range(indices.start, min(start + length, indices.stop), indices.step))
    inside = indices[first:end]
    if not inside:
        return slice(0), slice(0)
    return slice(first, end), slice(inside[0] - start, inside[-1] - start + 1, indices.step)


def small_picture(view: Array, shown: tuple[int, int], raster: Raster) -> Array:
    """Return a view as squares of SIDE with values from 0 to 1, one for each band.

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
    return np.stack([_small_band(band) for band in bands])


def _small_band(band: Array) -> Array:
    method = Image.Resampling.BOX if min(band.shape) > SIDE else Image.Resampling.BILINEAR
    if band.dtype == np.uint8:
        return np.asarray(Image.fromarray(band).resize((SIDE, SIDE), method), np.float32) / 255
    return np.asarray(Image.fromarray(_stretched(band)).resize((SIDE, SIDE), method))


def _stretched(band: Array) -> Array:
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


def turned(squares: Array, turn: Turn) -> Array:
    """Return an array with its last two axes turned."""
    if turn.axes != (0, 1):
        squares = squares.swapaxes(-2, -1)
    return np.flip(squares, tuple(axis - 2 for axis in turn.flipped))
