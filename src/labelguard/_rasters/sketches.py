"""Reduces a label to a sketch: its regions on a small square, whatever its values mean."""

from functools import reduce

import numpy as np
from zlib_ng import zlib_ng

from labelguard._base.blob import Blob
from labelguard._model.facts import Sketch
from labelguard._model.shapes import SLICES_LAST, squeezed
from labelguard._rasters.raster import Array, Raster
from labelguard._rasters.small import SIDE, Cut, spaced_indices

REGIONS = 8
"""Values beyond so many share the numbers of others."""

_SHORTEST_SIDE = 16
_SAMPLES_ALONG_A_SIDE = 384
_SLICES_TO_CHOOSE_FROM = 32
_SLICES = 3
# A mask with more values may be blended or compressed, and is cleaned first.
_FEW_VALUES = 24
_MOST_SOLID_VALUES = 256


def cut_to_sketch(raster: Raster) -> Cut | None:
    """Return the pixels of a mask that its sketch is made from, or None if it can have none."""
    shape = squeezed(raster.shape)
    if len(shape) not in (2, 3) or sorted(shape)[-2] < _SHORTEST_SIDE:
        return None
    samples = [_SAMPLES_ALONG_A_SIDE] * 2
    if len(shape) == 3:
        samples = [SIDE] * 3
        samples[_slice_axis(shape, raster.file_type)] = _SLICES_TO_CHOOSE_FROM
    remaining = iter(samples)
    return tuple(
        spaced_indices(length, next(remaining)) if length > 1 else range(1) for length in raster.shape
    )


def _slice_axis(shape: tuple[int, ...], file_type: str) -> int:
    """Return the axis along which a volume's slices most likely lie."""
    axes = (2, 0, 1) if file_type in SLICES_LAST else (0, 2, 1)
    if min(shape) >= _SHORTEST_SIDE:
        for axis in axes:
            if shape[axis - 1] == shape[axis - 2]:
                return axis
    return min(axes, key=shape.__getitem__)


def sketch_mask(raster: Raster, cut: Cut, view: Array) -> Sketch | None:
    """Return the sketch of a mask from the pixels of its cut, or None if they are all alike."""
    shape = squeezed(raster.shape)
    indices = [along for along, length in zip(cut, raster.shape) if length > 1]
    view = view.reshape(*map(len, indices), raster.channels)
    if len(shape) == 2:
        return sketch_of(shape, _ranks(view[np.newaxis]))
    axis = _slice_axis(shape, raster.file_type)
    slices = np.moveaxis(view, axis, 0)
    chosen = _slices_with_most_borders(slices)
    if not chosen:
        return None
    return sketch_of(shape, _ranks(slices[chosen]), axis, tuple(indices[axis][i] for i in chosen))


def _slices_with_most_borders(slices: Array) -> list[int]:
    """Return the slice with the most borders from each third of those that have any."""
    borders = np.array([np.count_nonzero(one[1:] != one[:-1]) for one in slices])
    parts = np.array_split(np.flatnonzero(borders), _SLICES)
    return [int(part[borders[part].argmax()]) for part in parts if len(part)]


def _ranks(slices: Array) -> Array:
    """Return for each pixel the place of its value by area, below REGIONS. Channels come last."""
    colors, lengths = runs_of(slices.reshape(-1, slices.shape[-1]))
    numbers = colors[:, 0]
    if colors.shape[1] > 1 or colors.dtype.kind != "u":
        colors = colors.astype(np.float64).clip(-1e18, 1e18)
        colors[np.isnan(colors)] = 0
        numbers = (colors * np.sqrt(np.arange(colors.shape[1]) + np.pi)).sum(axis=1)
    _, firsts, values = np.unique(numbers, return_index=True, return_inverse=True)
    if len(firsts) > _FEW_VALUES:
        values = _solid_values(colors[firsts].astype(np.float64), values, lengths)[values]
    by_area = np.argsort(-np.bincount(values, lengths), kind="stable")
    ranks = np.argsort(by_area)
    ranks = np.where(ranks < REGIONS, ranks, ranks % (REGIONS - 1) + 1).astype(np.uint8)
    return np.repeat(ranks[values], lengths).reshape(slices.shape[:-1])


def runs_of(pixels: Array) -> tuple[Array, Array]:
    """Return the pixel and the length of each run, of which a mask has few. Channels come last."""
    differs = reduce(np.logical_or, (channel[1:] != channel[:-1] for channel in pixels.T))
    starts = np.concatenate([[0], differs.nonzero()[0] + 1, [len(pixels)]])
    return pixels.take(starts[:-1], axis=0), starts[1:] - starts[:-1]


def _solid_values(colors: Array, values: Array, lengths: Array) -> Array:
    """Return for each value the nearest one that fills areas, so that blends and noise draw no borders."""
    areas = np.bincount(values, lengths)
    is_solid = areas >= 4 * np.bincount(values)
    # Thin lines on a plain ground fill no area, and lie farthest from it.
    ground = areas.argmax()
    is_solid[[ground, np.abs(colors - colors[ground]).sum(axis=1).argmax()]] = True
    solid = np.flatnonzero(is_solid)
    nearest = np.zeros(len(colors), np.intp)
    least = np.full(len(colors), np.inf)
    for value in solid[np.argsort(-areas[solid])][:_MOST_SOLID_VALUES]:
        distances = np.abs(colors - colors[value]).sum(axis=1)
        nearest[distances < least] = value
        least = np.minimum(least, distances)
    return nearest


def sketch_of(
    shape: tuple[int, ...],
    ranks: Array,
    slice_axis: int | None = None,
    slices: tuple[int, ...] = (),
    *,
    boxes: bool = False,
) -> Sketch | None:
    """Return the sketch of slices whose regions are numbered, or None if they have no border."""
    # The rarer value wins each cell, so that thin lines survive.
    squares = ranks
    for axis in (1, 2):
        if ranks.shape[axis] != SIDE:
            taken = (2 * np.arange(2 * SIDE) + 1) * ranks.shape[axis] // (4 * SIDE)
            squares = np.maximum(squares.take(taken[0::2], axis), squares.take(taken[1::2], axis))
    if squares.min() == squares.max():
        return None
    return Sketch(shape, packed(squares), slice_axis, slices, boxes)


def packed(numbers: Array) -> Blob:
    # The default level takes seven times as long, to save a third.
    return Blob(zlib_ng.compress(numbers.tobytes(), 2))


def unpacked(numbers: Blob) -> Array:
    return np.frombuffer(zlib_ng.decompress(bytes(numbers)), np.uint8)


def regions_of(sketch: Sketch) -> Array:
    """Return a sketch's squares, one for each slice."""
    return unpacked(sketch.regions).reshape(-1, SIDE, SIDE)


def detail_of(sketch: Sketch) -> int:
    """Return the number of distinct rows or, if that is less, of distinct columns."""
    square = regions_of(sketch)[0]
    return min(len(set(map(bytes, lines))) for lines in (square, square.T.copy()))
