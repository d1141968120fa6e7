"""Counts the values of an image that are not numbers."""

from typing import BinaryIO

import numpy as np

from labelguard._model.facts import NanFacts
from labelguard._model.request import Request
from labelguard._rasters.readers import open_raster


def count_nan(file: BinaryIO, request: Request) -> NanFacts:
    return NanFacts(sum(int(np.isnan(block).sum()) for _, block in open_raster(file, request).blocks))
