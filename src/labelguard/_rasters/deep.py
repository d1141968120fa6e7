"""The measurements of `--deep`, which need the pixels."""

import hashlib
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from labelguard._model.facts import EdgeFacts, PixelFacts
from labelguard._model.request import Request
from labelguard._rasters.raster import Array
from labelguard._rasters.readers import open_raster


def image_pixels(file: BinaryIO, request: Request) -> PixelFacts:
    """Return a digest of an image's pixels, and whether they all have one value."""
    raster = open_raster(file, request)
    digest = hashlib.sha256(repr((raster.shape, raster.channels, raster.palette)).encode())
    extremes = set()
    for _, block in raster.blocks:
        digest.update(np.ascontiguousarray(block).view(np.uint8).data)
        extremes |= {block.min().item(), block.max().item()}
    return PixelFacts(digest.digest()[:16], blank=len(extremes) <= 1)


def mask_edges(file: BinaryIO, request: Request) -> EdgeFacts:
    """Count a mask's gradual edges (ramps) and sharp edges (steps) along every axis."""
    return edges_of(block for _, block in open_raster(file, request).blocks)


def edges_of(blocks: Iterable[Array]) -> EdgeFacts:
    """Do what `mask_edges` does, for the blocks of a mask in memory."""
    ramps = steps = 0
    for block in blocks:
        # Differences between neighbors need a signed type with room for them.
        signed_type = np.int16 if block.itemsize == 1 else np.float64
        ids = block.astype(signed_type)
        for axis in range(ids.ndim):
            more_ramps, more_steps = _count_edges(np.moveaxis(ids, axis, 0))
            ramps += more_ramps
            steps += more_steps
    return EdgeFacts(ramps, steps)


def _count_edges(ids: Array) -> tuple[int, int]:
    """Return the numbers of ramps and of steps along the first axis.

    A ramp is three strictly monotone neighbors. A step is a, a, b, b with a and b at least 2 apart.
    """
    slope = ids[1:] - ids[:-1]
    rising = slope > 0
    falling = slope < 0
    flat = slope == 0
    ramps = np.count_nonzero(rising[1:] & rising[:-1]) + np.count_nonzero(falling[1:] & falling[:-1])
    steps = np.count_nonzero(flat[:-2] & flat[2:] & (abs(slope[1:-1]) >= 2))
    return int(ramps), int(steps)
