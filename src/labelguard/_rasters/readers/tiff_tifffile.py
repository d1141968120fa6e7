"""TIFF files of any size, type and number of bands, read a tile at a time."""

import logging
import math
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import tifffile

from labelguard._base.errors import ScanError
from labelguard._model.facts import Form, ImageFacts
from labelguard._model.request import TRUNCATED, NeedsRoom, Request, TooLarge, Unreadable
from labelguard._rasters.raster import BLOCK_PIXELS, Block, Raster, slabs
from labelguard._rasters.readers import flat, tiff_tags

_WHITE_IS_ZERO, _PALETTE = 0, 3
_thread = threading.local()
# tifffile logs damage and reads on. The checks here report it, and other users of tifffile see no change.
logging.getLogger("tifffile").addFilter(lambda record: not getattr(_thread, "reading", False))


@contextmanager
def reading() -> Iterator[None]:
    _thread.reading = True
    try:
        yield
    except (Unreadable, TooLarge, NeedsRoom, MemoryError, ScanError):
        raise
    # The errors of tifffile and its codecs share no base class.
    except Exception as error:
        raise Unreadable(f"is damaged or cut short: {error}") from None
    finally:
        _thread.reading = False


def open_tiff(file: BinaryIO) -> Any:
    file.seek(0)
    # An OME-TIFF may name other files, which are not opened.
    return tifffile.TiffFile(file, name="sample.tif", _multifile=False)


def _pages(tiff: Any) -> list[Any]:
    first, *others = tiff.pages
    handle = tiff.filehandle
    handle.seek(tiff.pages.next_page_offset)
    if struct.unpack(tiff.tiff.offsetformat, handle.read(tiff.tiff.offsetsize))[0]:
        raise Unreadable(tiff_tags.LOST_PAGES)
    others = [page.aspage() for page in others]
    return [first, *(page for page in others if not page.subfiletype & tiff_tags.OVERVIEW_OR_TRANSPARENCY)]


def _sides(page: Any) -> tuple[int, ...]:
    return (*[page.imagedepth] * (page.imagedepth > 1), page.imagelength, page.imagewidth)


def _stack(tiff: Any, pages: list[Any]) -> tuple[int, ...]:
    """The axes before those of a page. ImageJ and tifffile may describe more pages than they list."""
    first = pages[0]
    if tiff.is_imagej or tiff.is_shaped or tiff.is_ome:
        shape = tiff.series[0].shape
        count = math.prod(shape) // first.size
        if shape[-first.ndim :] == first.shape and (count == len(pages) or len(pages) == 1):
            return tuple(shape[: -first.ndim])
        if count > len(pages):
            return (count,)
    return (len(pages),) * (len(pages) > 1)


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    with reading():
        tiff = open_tiff(file)
        pages = _pages(tiff)
        stack = _stack(tiff, [page for page in pages if page.shape == pages[0].shape])
        shape, tags = (*stack, *_sides(pages[0])), pages[0].tags.valueof
        return ImageFacts(shape, tiff_tags.orientation(tags), "TIFF" * (len(shape) > 2), tiff_tags.grid(tags))


def _is_pillows(page: Any) -> bool:
    """Pillow inverts, stretches or turns these, and `raw` is what Pillow gives. It has its own codecs too."""
    small = page.bitspersample in (1, 2, 4, 8) and page.samplesperpixel == 1
    # GDAL's users get the values as they are stored.
    changed = (page.photometric == _WHITE_IS_ZERO or page.bitspersample in (2, 4)) and not page.is_geotiff
    turned = tiff_tags.orientation(page.tags.valueof) != 1
    undecodable = (
        page.compression not in tifffile.TIFF.DECOMPRESSORS
        or page.predictor not in tifffile.TIFF.UNPREDICTORS
    )
    return bool((small and changed) or turned or undecodable)


def open_mask(file: BinaryIO, request: Request) -> Raster | None:
    """None for a file that is left to Pillow."""
    with reading():
        tiff = open_tiff(file)
        pages = _pages(tiff)
        first, tags = pages[0], pages[0].tags.valueof
        if _is_pillows(first):
            return None
        if first.dtype is None:
            raise Unreadable("is a valid TIFF whose sample type is not supported")
        flat.require_numbers(first.dtype)
        request.admit(_sides(first))
        for page in pages:
            _check(page, first, tiff.filehandle.size, request)
        stack = _stack(tiff, pages)
        shape = (*stack, *_sides(first))
        request.admit(shape)
        # tifffile loads tags on first use, which moves the file. So they all come before the pixels.
        form, nodata = Form(tiff_tags.grid(tags)), tiff_tags.nodata(tags)
        indexed = first.photometric == _PALETTE and first.dtype == np.uint8 and first.colormap is not None
        palette = (first.colormap.T >> 8).astype(np.uint8).tobytes() if indexed else None
        whole = flat.Flat(
            "TIFF", shape, first.dtype.newbyteorder(tiff.byteorder), channels=first.shaped[-1], form=form
        )
        if len(pages) == 1 and first.is_final and first.shaped[0] == 1:
            file.seek(first.dataoffsets[0])
            raster = flat.open_flat(whole, file, request)
        elif math.prod(stack) == len(pages):
            blocks = _blocks(pages, stack, request)
            raster = Raster(shape, first.dtype.name, "TIFF", blocks, first.samplesperpixel, form=form)
        else:
            raise Unreadable(tiff_tags.LOST_PAGES)
    lossy = first.compression in tiff_tags.JPEG_COMPRESSIONS
    return replace(raster, palette=palette, lossy=lossy, nodata=nodata)


def _check(page: Any, first: Any, size: int, request: Request) -> None:
    if (page.shape, page.dtype) != (first.shape, first.dtype):
        raise Unreadable(tiff_tags.UNLIKE_PAGES)
    request.admit(page.chunks[: 3 if page.imagedepth > 1 else 2])
    extents = list(zip(page.dataoffsets, page.databytecounts))
    if len(extents) < math.prod(page.chunked) or any(start + length > size for start, length in extents):
        raise Unreadable(TRUNCATED)


def _blocks(pages: list[Any], stack: tuple[int, ...], request: Request) -> Iterator[Block]:
    with reading():
        for index, page in zip(np.ndindex(stack), pages):
            for origin, pixels in _pieces(page, request):
                yield (*index, *origin), pixels.reshape((1,) * len(stack) + pixels.shape)


def _pieces(page: Any, request: Request) -> Iterator[Block]:
    """Bands that are stored apart must come together, and a small page is quicker in one piece."""
    sides, bands = _sides(page), (page.samplesperpixel,) * (page.samplesperpixel > 1)
    if page.shaped[0] > 1 or page.size <= 4 * BLOCK_PIXELS:
        request.reserve(2 * page.nbytes)
        pixels = page.asarray(squeeze=False, maxworkers=1)
        yield from slabs(np.moveaxis(pixels, 0, -1).reshape(*sides, *bands), (0,) * len(sides))
        return
    request.reserve(2 * math.prod(page.chunks) * page.dtype.itemsize)
    for tile, (_, *corner, _), shape in page.segments(maxworkers=1, buffersize=1 << 22):
        box = [min(length, side - start) for length, side, start in zip(shape, page.shaped[1:], corner)]
        # GDAL leaves out the tiles that hold nothing but nodata.
        tile = np.full(shape, page.nodata, page.dtype) if tile is None else tile
        pixels = tile[: box[0], : box[1], : box[2]].reshape(*box[-len(sides) :], *bands)
        yield from slabs(pixels, tuple(corner[-len(sides) :]))
