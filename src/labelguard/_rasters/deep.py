"""The measurements of `--deep`, which need the pixels."""

import hashlib
import math
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from labelguard._base.blob import Blob
from labelguard._model.facts import EdgeFacts, PixelFacts, Question, SmallPicture
from labelguard._model.request import Request
from labelguard._rasters.cells import describe_cells
from labelguard._rasters.questions import answer_questions
from labelguard._rasters.raster import Array, Block, Raster, slabs
from labelguard._rasters.readers import open_raster
from labelguard._rasters.readers.png_chunks import GRAY, INDEXED
from labelguard._rasters.readers.png_planes import read_single_plane
from labelguard._rasters.sketches import cut_to_sketch, sketch_mask
from labelguard._rasters.small import take
from labelguard._rasters.thumbnail import thumbnail_of
from labelguard._rasters.value_grid import mask_grid

_BAND_PIXELS = 5
"""Resizing that leaves ramps of single pixels leaves no band of this width."""


def image_pixels(file: BinaryIO, request: Request, *questions: Question) -> PixelFacts:
    """Decode an image once, for a digest of its pixels and the answers to the questions."""
    raster = open_raster(file, request)
    digest = hashlib.sha256(repr((raster.shape, raster.channels, raster.palette)).encode())
    extremes = set()

    def digested() -> Iterator[Block]:
        for origin, block in raster.blocks:
            digest.update(np.ascontiguousarray(block).view(np.uint8).data)
            extremes.update([block.min().item(), block.max().item()])
            yield origin, block

    if not _is_picture(raster):
        take(raster, digested(), [])
        return PixelFacts(digest.digest()[:16], len(extremes) <= 1, (None,) * len(questions))
    answers = answer_questions(raster, digested(), questions)
    return PixelFacts(
        digest.digest()[:16],
        len(extremes) <= 1,
        answers.fits,
        answers.edge_signs,
        thumbnail_of(answers.scales.half),
        Blob(describe_cells(answers.scales)),
    )


def small_image(file: BinaryIO, request: Request) -> SmallPicture:
    """Return the image's first, middle and last band, which for a photograph are its colors."""
    raster = open_raster(file, request)
    picture = answer_questions(raster, raster.blocks, ()).picture
    return SmallPicture(np.rint(picture[[0, len(picture) // 2, -1]]).astype(np.uint8).tobytes())


def image_fits(file: BinaryIO, request: Request, *questions: Question) -> PixelFacts:
    """Answer further questions about an image, and measure nothing else."""
    raster = open_raster(file, request)
    return PixelFacts(b"", False, answer_questions(raster, raster.blocks, questions).fits)


def _is_picture(raster: Raster) -> bool:
    return len(raster.shape) >= 2 and np.dtype(raster.dtype).kind in "biuf"


def mask_edges(file: BinaryIO, request: Request) -> EdgeFacts:
    plane = read_single_plane(file, request, [GRAY, INDEXED])
    if plane is None:
        return edges_of(open_raster(file, request))
    return edges_of(Raster(plane.shape, "uint8", "PNG", slabs(plane, (0, 0))))


def edges_of(raster: Raster, *, last_axes: int | None = None) -> EdgeFacts:
    """Sketch a mask, and count its gradual edges (ramps), its sharp edges (steps) and its bands.

    They are counted along every axis, or only along so many of the last.
    """
    counts = [(0, 0, 0)]

    def counted() -> Iterator[Block]:
        for origin, block in raster.blocks:
            if raster.channels == 1:
                axes = range(block.ndim)[-(last_axes or block.ndim) :]
                counts.extend(_count_edges(block, axis) for axis in axes)
            yield origin, block

    cuts = list(filter(None, [cut_to_sketch(raster)]))
    views = take(raster, counted(), cuts)
    ramps, steps, bands = map(sum, zip(*counts))
    if not cuts:
        return EdgeFacts(ramps, steps, bands)
    sides = [len(along) for along, length in zip(cuts[0], raster.shape) if length > 1]
    grid = mask_grid(views[0].reshape(*sides, -1), one_hot=raster.form.one_hot) if len(sides) == 2 else None
    return EdgeFacts(ramps, steps, bands, sketch_mask(raster, cuts[0], views[0]), grid)


def _count_edges(ids: Array, axis: int) -> tuple[int, int, int]:
    """Return the numbers of ramps, of steps and of bands along an axis.

    A ramp is three strictly monotone neighbors. A step is a, a, b, b with a and b at least 2 apart.
    """
    flat = ids.ravel()
    length, stride = ids.shape[axis], math.prod(ids.shape[axis + 1 :])
    # Both have a change between two neighbors in their middle, and few pixels of a mask have that.
    changes = np.flatnonzero(flat[stride:] != flat[:-stride])
    places = changes // stride % length
    before, first, second, after = (flat.take(changes + step * stride, mode="clip") for step in (-1, 0, 1, 2))
    is_ramp = ((first < second) & (second < after)) | ((first > second) & (second > after))
    with np.errstate(invalid="ignore", over="ignore"):
        heights = np.abs(np.subtract(first, second, dtype=np.float64))
    is_step = (heights >= 2) & (before == first) & (second == after) & (places > 0)
    has_room = places < length - 2
    bands = _count_bands(flat, changes[(heights == 1) & (places < length - 1)], length, stride)
    return int(np.count_nonzero(is_ramp & has_room)), int(np.count_nonzero(is_step & has_room)), bands


def _count_bands(flat: Array, changes: Array, length: int, stride: int) -> int:
    """Return how often a line goes from a to b and, a band further, on to c. All `changes` are by 1."""
    lines = changes // (length * stride) * stride + changes % stride
    order = np.argsort(lines, kind="stable")
    starts, ends = changes[order[:-1]], changes[order[1:]]
    goes_on = (flat[starts + stride] == flat[ends]) & (flat[starts] != flat[ends + stride])
    is_wide = ends - starts >= _BAND_PIXELS * stride
    return int(np.count_nonzero(goes_on & is_wide & (np.diff(lines[order]) == 0)))
