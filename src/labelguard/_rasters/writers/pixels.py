"""Applies a change to a mask's pixels."""

from typing import Any, BinaryIO, Literal

import numpy as np

from labelguard._model.change import Change
from labelguard._model.request import Request, Unreadable
from labelguard._rasters.histogram import hot_ids, packed_colors, plain_values
from labelguard._rasters.raster import Array, box_of
from labelguard._rasters.readers import open_raster

ANY_SIZE = Request("masks", max_pixels=1 << 62, has_room=True)


def output_type(change: Change) -> np.dtype[Any]:
    """The file's own type where it holds the new values. Floats that are all whole become integers."""
    values = list(change.table.values())
    stored: np.dtype[Any] = np.dtype("uint8" if change.facts.dtype == "bool" else change.facts.dtype)
    exact = change.facts.complete or change.threshold is not None
    if stored.kind == "f" and not (exact and all(isinstance(value, int) for value in values)):
        return stored
    low, high = min(map(int, values)), max(map(int, values))
    kinds: list[np.dtype[Any]] = [stored] * (stored.kind != "f") + [
        np.dtype(name) for name in ("uint8", "uint16", "int32", "int64")
    ]
    roomy = (kind for kind in kinds if exact or np.can_cast(stored, kind))
    return next(
        (kind for kind in roomy if np.iinfo(kind).min <= low and high <= np.iinfo(kind).max), kinds[-1]
    )


def repaired_pixels(original: BinaryIO, change: Change, order: Literal["C", "F"] = "C") -> Array:
    original.seek(0)
    raster = open_raster(original, ANY_SIZE.like(change.facts.form))
    result = np.empty(raster.shape, output_type(change), order)
    for origin, block in raster.blocks:
        if raster.channels > 1:
            block = hot_ids(block) if raster.form.one_hot else packed_colors(block)
        result[box_of((origin, block))] = _translate(block, change, result.dtype)
    original.seek(0)
    return result


def _translate(block: Array, change: Change, kind: np.dtype[Any]) -> Array:
    if block.dtype == bool:
        block = (block.view(np.uint8) != 0).view(np.uint8)
    values = np.flatnonzero(np.bincount(block.ravel("K"))) if block.dtype == np.uint8 else np.unique(block)
    new = []
    for value in plain_values(values):
        if value not in change.table and change.facts.complete:
            raise Unreadable("has changed since it was checked")
        unlisted = value if change.threshold is None else int(float(value) > change.threshold)
        new.append(change.table.get(value, unlisted))
    lookup = np.array([float(value) if isinstance(value, str) else value for value in new], kind)
    if block.dtype != np.uint8:
        return np.asarray(lookup[np.searchsorted(values, block).clip(max=len(values) - 1)])
    by_byte: Array = np.zeros(256, kind)
    by_byte[values] = lookup
    return np.asarray(by_byte[block])
