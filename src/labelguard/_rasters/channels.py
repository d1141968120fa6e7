"""Takes one axis of an array for its channels."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as replace_fields

from labelguard._model.request import Request
from labelguard._model.shapes import without
from labelguard._rasters.raster import Block, Raster, assembled, slabs


def channels_last(raster: Raster, axis: int, request: Request) -> Raster:
    def blocks() -> Iterator[Block]:
        request.reserve(math.prod(raster.shape) * np.dtype(raster.dtype).itemsize)
        yield from slabs(np.moveaxis(assembled(raster), axis, -1), (0,) * len(shape))

    shape = without(raster.shape, axis)
    return replace(raster, shape=shape, channels=raster.shape[axis], blocks=blocks(), palette=None)


def with_channels(raster: Raster, axis: int, request: Request) -> Raster:
    """Where the file itself does not say that it has channels."""
    form = replace_fields(raster.form, channel_axis=axis, one_hot=request.one_hot)
    return replace(channels_last(raster, axis, request), form=form)
