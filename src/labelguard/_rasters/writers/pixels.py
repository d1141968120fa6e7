"""Applies a change to a mask's pixels."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, BinaryIO, Literal

import numpy as np

from labelguard._model.change import Change
from labelguard._model.request import Request, Unreadable
from labelguard._model.turns import Turn
from labelguard._model.value_map import Value
from labelguard._rasters.decoders import decoder_for
from labelguard._rasters.histogram import hot_ids, packed_colors, plain_values
from labelguard._rasters.raster import Array, Raster, assembled, box_of, resampled
from labelguard._rasters.readers import open_raster
from labelguard._rasters.writers.png_lookup import looked_up

ANY_SIZE = Request("masks", max_pixels=1 << 62, has_room=True)
"""A request without limits, for reading again a mask that has been checked."""

_Rule = Callable[[Value], Value]
_MOST_CLASSES = 256
_INTEGER_TYPES = ("uint8", "uint16", "int32", "int64")


def output_type(change: Change) -> np.dtype[Any]:
    """Return the dtype to write: the file's own if it holds the new values, else the first that does.

    Floats that are all whole become integers.
    """
    if change.keeps_values:
        return np.dtype(change.facts.dtype)
    all_values_known = bool(change.facts.complete or change.restoring or change.loader)
    return _type_for(change.facts.dtype, frozenset(change.new_values), all_values_known=all_values_known)


@lru_cache(1024)
def _type_for(stored_type: str, values: frozenset[Value], *, all_values_known: bool) -> np.dtype[Any]:
    stored: np.dtype[Any] = np.dtype(stored_type)
    if stored.kind == "b":
        stored = np.dtype("uint8")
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
    form = change.facts.form
    pixels = looked_up(original, change)
    original.seek(0)
    if pixels is None:
        raster = open_raster(original, ANY_SIZE.like(form))
        if change.turn and raster.shape != change.facts.shape:
            raise Unreadable("holds other pixels than the ones that were checked")
        pixels = assembled(raster) if change.keeps_values else _new_pixels(raster, change, order)
        original.seek(0)
    if change.size:
        pixels = _resized(pixels, change.size)
    if change.turn is None:
        return pixels
    has_channels = pixels.ndim > len(change.facts.shape)
    pixels = turned(pixels, change.turn, pixels.ndim - 1 if has_channels else None)
    if has_channels and form.channel_axis is not None:
        pixels = np.moveaxis(pixels, -1, form.channel_axis)
    return pixels.copy(order)


def _resized(pixels: Array, size: tuple[int, ...]) -> Array:
    """Return a flat mask at another size. A value that falls between the new pixels keeps one of them."""
    resized = resampled(pixels, size)
    height, width = pixels.shape[:2]
    if size[0] >= height and size[1] >= width:
        return resized
    before, after = (packed_colors(one) if one.ndim > 2 else one for one in (pixels, resized))
    values = np.unique(before)
    # So many values are shades, not classes.
    if len(values) > _MOST_CLASSES:
        return resized
    for value in np.setdiff1d(values, after):
        for row, column in np.argwhere(before == value)[:1]:
            resized[row * size[0] // height, column * size[1] // width] = pixels[row, column]
    return resized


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
        raise Unreadable(f"is a kind of {change.facts.file_type} that cannot be turned or resized as it is")


def _new_pixels(raster: Raster, change: Change, order: Literal["C", "F"]) -> Array:
    """Return the new value of each pixel."""
    if change.restoring:
        from labelguard._rasters.restoring import restored

        return restored(raster, change.restoring).astype(output_type(change), order)
    result = np.empty(raster.shape, output_type(change), order)
    unlisted = _rule_for_unlisted(raster, change)
    for origin, block in raster.blocks:
        if raster.channels > 1 and change.facts.form.one_hot:
            block = hot_ids(block)
        elif raster.channels > 1:
            block = packed_colors(block)
        result[box_of((origin, block))] = _translate(block, change, unlisted, result.dtype)
    return result


def _rule_for_unlisted(raster: Raster, change: Change) -> _Rule:
    """Return the function that gives the new value of one that the change's table lacks."""
    decode = None
    if change.loader:
        decode = decoder_for(
            change.loader.read_as,
            raster.file_type,
            raster.dtype,
            raster.channels,
            raster.palette,
            raster.gamma,
        )

    def new_value(value: Value) -> Value:
        if change.facts.complete:
            raise Unreadable("has changed since it was checked")
        if decode:
            value = decode(value)
        return change.loader.value_map.apply(value)[0] if change.loader else value

    return new_value


def _translate(block: Array, change: Change, unlisted: _Rule, dtype: np.dtype[Any]) -> Array:
    """Return the block with each value replaced by its new one."""
    if block.dtype == bool:
        # Pillow's booleans hold 255 for True.
        block = (block.view(np.uint8) != 0).view(np.uint8)
    if block.dtype == np.uint8:
        values = np.flatnonzero(np.bincount(block.ravel("K")))
        by_byte: Array = np.zeros(256, dtype)
        by_byte[values] = _new_values(values, change, unlisted, dtype)
        return np.asarray(by_byte[block])
    values = np.unique(block)
    lookup = _new_values(values, change, unlisted, dtype)
    return np.asarray(lookup[np.searchsorted(values, block).clip(max=len(values) - 1)])


def _new_values(values: Array, change: Change, unlisted: _Rule, dtype: np.dtype[Any]) -> Array:
    """Return the new value for each of these stored ones."""
    new_values = []
    for value in plain_values(values):
        new = change.table[value] if value in change.table else unlisted(value)
        if isinstance(new, str):
            # Facts hold NaN and the infinities as text.
            new = float(new)
        new_values.append(new)
    return np.array(new_values, dtype)
