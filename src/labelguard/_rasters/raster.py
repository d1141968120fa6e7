"""A mask that a reader has opened, whatever its file type."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelguard._model.facts import PLAIN, Form
from labelguard._model.shapes import optional_axis
from labelguard._model.value_map import Value

Array = NDArray[Any]
Block = tuple[tuple[int, ...], Array]
"""A box of pixels, and the index of its first corner. Channels, if there are several, are its last axis."""

BLOCK_PIXELS = 1 << 21


@dataclass
class Raster:
    """What a file says about its pixels, and the pixels in blocks, which can be iterated only once."""

    shape: tuple[int, ...]
    dtype: str
    file_type: str
    blocks: Iterable[Block]
    channels: int = 1
    palette: bytes | None = None
    lossy: bool = False
    narrowed: bool = False
    nodata: Value | None = None
    form: Form = PLAIN
    gamma: int | None = None
    """What a PNG declares, in units of 1/100,000."""


def slabs(array: Array, origin: tuple[int, ...]) -> Iterator[Block]:
    """Yield an array as blocks, cut along its first axis so that counting needs little more memory."""
    step = max(1, BLOCK_PIXELS * len(array) // max(1, array.size))
    for start in range(0, len(array), step):
        yield (origin[0] + start, *origin[1:]), array[start : start + step]


def box_of(block: Block) -> tuple[slice, ...]:
    """Return the slices that place a block within its raster."""
    origin, pixels = block
    return tuple(slice(start, start + length) for start, length in zip(origin, pixels.shape))


def assembled(raster: Raster) -> Array:
    """Return all the blocks of a raster as one array."""
    whole = np.empty((*raster.shape, *optional_axis(raster.channels)), raster.dtype)
    for origin, pixels in raster.blocks:
        whole[box_of((origin, pixels))] = pixels
    return whole


def resampled(pixels: Array, shape: tuple[int, ...]) -> Array:
    """Return an array at another size, in which each pixel is the one nearest to its center."""
    for axis, length in enumerate(shape):
        pixels = pixels.take((2 * np.arange(length) + 1) * pixels.shape[axis] // (2 * length), axis)
    return pixels
