"""Counts every value of a mask exactly, and finds where each first occurs."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from labelguard._model.shapes import can_be_color
from labelguard._model.value_map import Value, plain_float
from labelguard._rasters.raster import Array, Block, Raster

NOT_ONE_HOT = -1


class Tally(NamedTuple):
    values: Array
    counts: Array
    firsts: Array


def is_countable(raster: Raster) -> bool:
    return raster.channels == 1 or can_be_color(raster.channels, raster.dtype)


def tallies(raster: Raster) -> Iterator[Tally]:
    for block in raster.blocks:
        if block[1].size:
            yield _tally(block, raster)


def _tally(block: Block, raster: Raster) -> Tally:
    origin, pixels = block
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
    tally = merge([Tally(runs, np.diff(starts, append=math.prod(box)), starts)], in_order=True)
    index = tuple(axis + start for axis, start in zip(np.unravel_index(tally.firsts, box), origin))
    return tally._replace(firsts=np.asarray(np.ravel_multi_index(index, raster.shape)))


def _tally_by_column(origin: tuple[int, ...], pixels: Array, shape: tuple[int, ...]) -> Tally:
    """Volumes are stored with the first axis fastest, and transposing would cost more than counting."""
    flat = np.asarray(pixels.T, pixels.dtype.newbyteorder("=")).reshape(-1)
    # A run that ends with its column starts at its own lowest index.
    starts = _run_starts(flat.view(f"u{flat.itemsize}"), len(pixels))
    index = tuple(axis + start for axis, start in zip(np.unravel_index(starts, pixels.shape, "F"), origin))
    firsts = np.asarray(np.ravel_multi_index(index, shape))
    return merge([Tally(flat[starts], np.diff(starts, append=len(flat)), firsts)])


def _run_starts(flat: Array, longest: int | None = None) -> Array:
    """Masks are mostly long runs of one value, so counting runs is far cheaper than counting pixels."""
    changes = np.empty(len(flat), bool)
    np.not_equal(flat[1:], flat[:-1], out=changes[1:])
    changes[:: longest or len(flat)] = True
    return np.flatnonzero(changes)


def _color_runs(flat: Array, channels: int) -> tuple[Array, Array]:
    pixels = np.flatnonzero(flat[channels:] != flat[:-channels]) // channels + 1
    starts = np.concatenate([[0], pixels[_run_starts(pixels)] if len(pixels) else pixels])
    return starts, packed_colors(flat.reshape(-1, channels)[starts])


def merge(parts: list[Tally], *, in_order: bool = False) -> Tally:
    """One entry for each distinct value. `in_order` promises that the firsts ascend."""
    values, counts, firsts = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts))
    order = np.argsort(values, kind="stable")
    values = values[order]
    differs = values[1:] != values[:-1]
    if values.dtype.kind == "f":
        differs &= ~np.isnan(values[:-1])
    starts = np.concatenate([[0], np.flatnonzero(differs) + 1])
    earliest = firsts[order[starts]] if in_order else np.minimum.reduceat(firsts[order], starts)
    return Tally(values[starts], np.add.reduceat(counts[order], starts), earliest)


def plain_values(values: Array) -> tuple[Value, ...]:
    if values.dtype.kind == "b":
        values = values.astype(np.uint8)
    return tuple(map(plain_float, values.tolist()) if values.dtype.kind == "f" else values.tolist())


def packed_colors(pixels: Array) -> Array:
    """The channels of each pixel as one number, as facts hold them."""
    packed = np.zeros(pixels.shape[:-1], np.uint32)
    for channel in range(pixels.shape[-1]):
        packed = packed << 8 | pixels[..., channel]
    return packed


def hot_ids(pixels: Array) -> Array:
    """For each pixel, the one channel that is set."""
    alone = (np.count_nonzero(pixels, axis=-1) == 1) & (pixels.max(axis=-1) == 1)
    return np.where(alone, pixels.argmax(axis=-1), NOT_ONE_HOT)
