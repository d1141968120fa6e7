"""Counts every value of a mask exactly, and finds where each first occurs."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from labelguard._model.shapes import can_be_color
from labelguard._model.value_map import Value, plain_float
from labelguard._rasters.raster import Array, Raster

NOT_ONE_HOT = -1
NOT_BINARY = -2


class Tally(NamedTuple):
    """Parallel arrays: values, their numbers of pixels, and the flat index of each one's first pixel."""

    values: Array
    counts: Array
    firsts: Array


def is_countable(raster: Raster) -> bool:
    """True if each pixel is one value: a single channel, or a color."""
    return raster.channels == 1 or can_be_color(raster.channels, raster.dtype)


def tallies(raster: Raster) -> Iterator[Tally]:
    """Yield a tally for each block that has pixels."""
    for origin, pixels in raster.blocks:
        if pixels.size:
            yield _tally(origin, pixels, raster)


def _tally(origin: tuple[int, ...], pixels: Array, raster: Raster) -> Tally:
    """Count the values of one block. Its `firsts` are indexes into the whole raster."""
    box = pixels.shape[: len(origin)]
    if pixels.dtype == bool:
        # Pillow's booleans hold 255 for True.
        pixels = pixels.view(np.uint8) != 0
    if raster.channels == 1 and pixels.flags.f_contiguous and not pixels.flags.c_contiguous:
        return _tally_by_column(origin, pixels, raster.shape)
    flat = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("=")).reshape(-1)
    if raster.channels > 1:
        starts, runs = _color_runs(flat, raster.channels)
    else:
        # Comparing bits keeps a run of NaN together.
        starts = _run_starts(flat.view(f"u{flat.itemsize}"))
        runs = flat[starts]
    tally = merge([Tally(runs, _run_lengths(starts, math.prod(box)), starts)], in_order=True)
    if box == raster.shape:
        return tally
    firsts = _raster_indexes(np.unravel_index(tally.firsts, box), origin, raster.shape)
    return tally._replace(firsts=firsts)


def _tally_by_column(origin: tuple[int, ...], pixels: Array, shape: tuple[int, ...]) -> Tally:
    """Count the values of a block that is stored with its first axis fastest.

    Volumes are stored that way, and transposing would cost more than counting.
    """
    flat = np.asarray(pixels.T, pixels.dtype.newbyteorder("=")).reshape(-1)
    # Cut the runs at each column, so that the start of a run is also its lowest index in the raster.
    starts = _run_starts(flat.view(f"u{flat.itemsize}"), cut_every=len(pixels))
    firsts = _raster_indexes(np.unravel_index(starts, pixels.shape, "F"), origin, shape)
    return merge([Tally(flat[starts], _run_lengths(starts, len(flat)), firsts)])


def _raster_indexes(in_block: tuple[Array, ...], origin: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    """Turn coordinates within a block into flat indexes into the whole raster."""
    in_raster = tuple(coordinates + start for coordinates, start in zip(in_block, origin))
    return np.asarray(np.ravel_multi_index(in_raster, shape))


def _run_starts(flat: Array, cut_every: int | None = None) -> Array:
    """Return the indexes at which a run of equal values starts, and each multiple of `cut_every`.

    Masks are mostly long runs of one value, so counting runs is far cheaper than counting pixels.
    """
    changes = np.empty(len(flat), bool)
    np.not_equal(flat[1:], flat[:-1], out=changes[1:])
    changes[:: cut_every or len(flat)] = True
    return changes.nonzero()[0]


def _run_lengths(starts: Array, total: int) -> Array:
    # For a small mask, `np.diff` takes several times as long.
    lengths: Array = np.concatenate([starts[1:], [total]]) - starts
    return lengths


def _color_runs(flat: Array, channels: int) -> tuple[Array, Array]:
    """Return the first pixel and the packed color of each run of one color."""
    changed = np.flatnonzero(flat[channels:] != flat[:-channels]) // channels + 1
    if len(changed):
        # A pixel is listed once for each channel that changed. Keep one of each.
        changed = changed[_run_starts(changed)]
    starts = np.concatenate([[0], changed])
    return starts, packed_colors(flat.reshape(-1, channels)[starts])


def merge(parts: list[Tally], *, in_order: bool = False) -> Tally:
    """Combine tallies into one entry for each distinct value. `in_order` promises that the firsts ascend."""
    if len(parts) == 1:
        values, counts, firsts = parts[0]
    else:
        values, counts, firsts = map(np.concatenate, zip(*parts))
    order = np.argsort(values, kind="stable")
    values = values[order]
    differs = values[1:] != values[:-1]
    if values.dtype.kind == "f":
        # NaNs sort last, and count as one value.
        differs &= ~np.isnan(values[:-1])
    starts = np.concatenate([[0], np.flatnonzero(differs) + 1])
    totals = np.add.reduceat(counts[order], starts)
    if in_order:
        # The sort is stable, so each value's first entry is its earliest.
        return Tally(values[starts], totals, firsts[order[starts]])
    return Tally(values[starts], totals, np.minimum.reduceat(firsts[order], starts))


def plain_values(values: Array) -> tuple[Value, ...]:
    """Return an array's values as the Python values that facts hold."""
    if values.dtype.kind == "f":
        return tuple(map(plain_float, values.tolist()))
    if values.dtype.kind == "b":
        values = values.astype(np.uint8)
    return tuple(values.tolist())


def packed_colors(pixels: Array) -> Array:
    """Return the channels of each pixel packed into one number, as facts hold them."""
    packed = np.zeros(pixels.shape[:-1], np.uint32)
    for channel in range(pixels.shape[-1]):
        packed <<= 8
        packed |= pixels[..., channel]
    return packed


def hot_ids(pixels: Array) -> Array:
    """Return for each pixel the one channel that is 1 or 255, or else NOT_ONE_HOT or NOT_BINARY."""
    is_set = pixels != 0
    ids = np.where(np.count_nonzero(is_set, axis=-1) == 1, is_set.argmax(axis=-1), NOT_ONE_HOT)
    other = is_set & (pixels != 1) & (pixels != np.uint8(255))
    return np.where(other.any(axis=-1), NOT_BINARY, ids)
