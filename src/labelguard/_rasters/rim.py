"""Measures how white the outermost pixels of a mask are."""

import math
from typing import BinaryIO

import numpy as np

from labelguard._model.facts import RimFacts
from labelguard._model.request import Request
from labelguard._rasters.raster import Array
from labelguard._rasters.readers import open_raster, png, reader_for
from labelguard._rasters.readers.png_chunks import GRAY
from labelguard._rasters.readers.png_planes import Planes, has_planes, inflated
from labelguard._rasters.views import viewed

_BYTES_PER_PIXEL = 24


def measure_rim(file: BinaryIO, request: Request) -> RimFacts:
    pixels = _pixels(file, request)
    axes = [axis for axis in range(pixels.ndim - 1) if pixels.shape[axis] > 1] or [0]
    rim = np.concatenate([pixels.take([0, -1], axis).max(axis=-1).ravel() for axis in axes])
    return RimFacts(float(np.mean(rim > pixels.max() / 2)))


def _pixels(file: BinaryIO, request: Request) -> Array:
    """Return the pixels with their channels last."""
    if reader_for(file) is png and request.channel_axis is None:
        checked = png.read_checked(file, request)
        if checked.color_type == GRAY and has_planes(checked):
            planes = Planes(checked, inflated(checked))
            return planes.with_repeats(planes.distinct_rows(0))[..., np.newaxis]
        file.seek(0)
    raster = open_raster(file, request)
    request.reserve(_BYTES_PER_PIXEL * math.prod(raster.shape))
    return viewed(raster, request.view)
