"""Treat one axis of an array as its channels."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_fields

from labelguard._model.request import Request
from labelguard._model.shapes import without
from labelguard._rasters.raster import Block, Raster, assembled, slabs


def channels_last(raster: Raster, axis: int, request: Request) -> Raster:
    """Return the raster with `axis` moved to the end, as its channels."""

    def blocks() -> Iterator[Block]:
        request.reserve(math.prod(raster.shape) * np.dtype(raster.dtype).itemsize)
        yield from slabs(np.moveaxis(assembled(raster), axis, -1), (0,) * len(shape))

    shape = without(raster.shape, axis)
    return replace(raster, shape=shape, channels=raster.shape[axis], blocks=blocks(), palette=None)


def with_channels(raster: Raster, axis: int, request: Request) -> Raster:
    """Treat `axis` as channels in a file that does not declare any, and record that in its form."""
    form = replace_fields(raster.form, channel_axis=axis, one_hot=request.one_hot)
    return replace(channels_last(raster, axis, request), form=form)
