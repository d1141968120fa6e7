"""Applies a change to a mask's pixels."""

from collections.abc import Mapping
from typing import Any, BinaryIO, Literal

import numpy as np

from labelguard._model.change import Change
from labelguard._model.request import Request, Unreadable
from labelguard._model.turns import Turn
from labelguard._model.value_map import unpack
from labelguard._rasters.histogram import hot_ids, packed_colors, plain_values
from labelguard._rasters.raster import Array, Raster, assembled, box_of
from labelguard._rasters.readers import open_raster

ANY_SIZE = Request("masks", max_pixels=1 << 62, has_room=True)
"""A request without limits, for reading again a mask that has been checked."""

_INTEGER_TYPES = ("uint8", "uint16", "int32", "int64")


def output_type(change: Change) -> np.dtype[Any]:
    """Return the dtype to write: the file's own if it holds the new values, else the first that does.

    Floats that are all whole become integers.
    """
    if change.keeps_values:
        return np.dtype(change.facts.dtype)
    values = [*change.table.values(), *(change.nearest or {}).values()]
    stored: np.dtype[Any] = np.dtype(change.facts.dtype)
    if stored.kind == "b":
        stored = np.dtype("uint8")
    all_values_known = change.facts.complete or change.threshold is not None
    candidates: list[np.dtype[Any]] = [np.dtype(name) for name in _INTEGER_TYPES]
    if stored.kind != "f":
        candidates.insert(0, stored)
    elif not all_values_known or not all(isinstance(value, int) for value in values):
        return stored

    low = min(map(int, values))
    high = max(map(int, values))
    for dtype in candidates:
        # Values that the table does not list stay as they are, and must fit too.
        if not all_values_known and not np.can_cast(stored, dtype):
            continue
        if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            return dtype
    return candidates[-1]


def repaired_pixels(original: BinaryIO, change: Change, order: Literal["C", "F"] = "C") -> Array:
    """Return the mask's new pixels as one array, and rewind `original`.

    New values have no channels. Values that are kept have theirs last, or on the array's own channel axis.
    """
    original.seek(0)
    form = change.facts.form
    raster = open_raster(original, ANY_SIZE.like(form))
    if change.turn and raster.shape != change.facts.shape:
        raise Unreadable("holds other pixels than the ones that were checked")
    pixels = assembled(raster) if change.keeps_values else _new_pixels(raster, change, order)
    original.seek(0)
    if change.turn is None:
        return pixels
    has_channels = pixels.ndim > len(raster.shape)
    pixels = turned(pixels, change.turn, pixels.ndim - 1 if has_channels else None)
    if has_channels and form.channel_axis is not None:
        pixels = np.moveaxis(pixels, -1, form.channel_axis)
    return pixels.copy(order)


def turned(pixels: Array, turn: Turn, channel_axis: int | None = None) -> Array:
    """Return a turned view of an array. Its channels, and its axes of length 1, stay where they are."""
    axes = [axis for axis in range(pixels.ndim) if channel_axis is None or axis != channel_axis % pixels.ndim]
    if len(axes) > len(turn.axes):
        axes = [axis for axis in axes if pixels.shape[axis] > 1]
    moved = np.moveaxis(pixels, [axes[source] for source in turn.axes], axes)
    return np.flip(moved, tuple(axes[place] for place in turn.flipped))


def check_written(output: BinaryIO, pixels: Array, change: Change) -> None:
    """Raise Unreadable unless a mask whose values are kept reads back as exactly these pixels."""
    output.seek(0)
    written = assembled(open_raster(output, ANY_SIZE))
    if not np.array_equal(written, pixels, equal_nan=pixels.dtype.kind == "f"):
        raise Unreadable(
            f"is a kind of {change.facts.file_type} that cannot be turned without a change of values"
        )


def _new_pixels(raster: Raster, change: Change, order: Literal["C", "F"]) -> Array:
    """Return the new value of each pixel."""
    result = np.empty(raster.shape, output_type(change), order)
    for origin, block in raster.blocks:
        if raster.channels > 1 and change.facts.form.one_hot:
            block = hot_ids(block)
        elif change.nearest:
            result[box_of((origin, block))] = _nearest_ids(block, change.nearest)
            continue
        elif raster.channels > 1:
            block = packed_colors(block)
        result[box_of((origin, block))] = _translate(block, change, result.dtype)
    return result


def _nearest_ids(block: Array, ids_by_color: Mapping[int, int]) -> Array:
    """Return for each pixel the id of the nearest of these packed colors."""
    colors = block[..., :3].astype(np.int32)
    ids = np.zeros(colors.shape[:-1], np.int64)
    least = np.full(ids.shape, np.iinfo(np.int64).max)
    for color, class_id in ids_by_color.items():
        distances = np.square(colors - np.array(unpack(color), np.int32)).sum(axis=-1)
        ids[distances < least] = class_id
        least = np.minimum(least, distances)
    return ids


def _translate(block: Array, change: Change, dtype: np.dtype[Any]) -> Array:
    """Return the block with each value replaced by its new one."""
    if block.dtype == bool:
        # Pillow's booleans hold 255 for True.
        block = (block.view(np.uint8) != 0).view(np.uint8)
    if block.dtype == np.uint8:
        values = np.flatnonzero(np.bincount(block.ravel("K")))
        by_byte: Array = np.zeros(256, dtype)
        by_byte[values] = _new_values(values, change, dtype)
        return np.asarray(by_byte[block])
    values = np.unique(block)
    lookup = _new_values(values, change, dtype)
    return np.asarray(lookup[np.searchsorted(values, block).clip(max=len(values) - 1)])


def _new_values(values: Array, change: Change, dtype: np.dtype[Any]) -> Array:
    """Return the new value for each of these stored ones."""
    new_values = []
    for value in plain_values(values):
        if value in change.table:
            new = change.table[value]
        elif change.facts.complete:
            raise Unreadable("has changed since it was checked")
        elif change.threshold is not None:
            new = int(float(value) > change.threshold)
        else:
            new = value
        if isinstance(new, str):
            # Facts hold NaN and the infinities as text.
            new = float(new)
        new_values.append(new)
    return np.array(new_values, dtype)
