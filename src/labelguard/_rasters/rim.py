"""Measures how white the outermost pixels of a mask are."""

import math
from typing import BinaryIO

import numpy as np

from labelguard._model.facts import RimFacts
from labelguard._model.request import Request
from labelguard._rasters.raster import Array
from labelguard._rasters.readers import open_raster
from labelguard._rasters.readers.png_chunks import GRAY
from labelguard._rasters.readers.png_planes import read_single_plane
from labelguard._rasters.views import viewed

_BYTES_PER_PIXEL = 24


def measure_rim(file: BinaryIO, request: Request) -> RimFacts:
    pixels = _pixels(file, request)
    axes = [axis for axis in range(pixels.ndim - 1) if pixels.shape[axis] > 1] or [0]
    rim = np.concatenate([pixels.take([0, -1], axis).max(axis=-1).ravel() for axis in axes])
    return RimFacts(float(np.mean(rim > pixels.max() / 2)))


def _pixels(file: BinaryIO, request: Request) -> Array:
    """Return the pixels with their channels last."""
    if (plane := read_single_plane(file, request, [GRAY])) is not None:
        return plane[..., np.newaxis]
    raster = open_raster(file, request)
    request.reserve(_BYTES_PER_PIXEL * math.prod(raster.shape))
    return viewed(raster, request.view)
