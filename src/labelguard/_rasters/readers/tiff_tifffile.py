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
from labelguard._model.facts import Form
from labelguard._model.request import TRUNCATED, NeedsRoom, Request, TooLarge, Unreadable
from labelguard._model.shapes import optional_axis
from labelguard._rasters.raster import BLOCK_PIXELS, Block, Raster, slabs
from labelguard._rasters.readers import flat, tiff_tags

# Values of a page's `photometric`.
_WHITE_IS_ZERO = 0
_PALETTE = 3
# Bits, the offsets and lengths of strips and of tiles, the palette, the sample format and JPEG's tables.
_TAGS_OF_PIXELS = {258, 273, 279, 324, 325, 320, 339, 347}

_thread = threading.local()
# tifffile logs damage and reads on. The checks here report it, and other users of tifffile see no change.
logging.getLogger("tifffile").addFilter(lambda record: not getattr(_thread, "reading", False))


@contextmanager
def reading() -> Iterator[None]:
    """Silence tifffile's log in this thread, and turn its errors into Unreadable."""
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
    """Return the pages without overviews and transparency masks. Raise if the last ones are cut off."""
    first, *others = tiff.pages
    handle = tiff.filehandle
    handle.seek(tiff.pages.next_page_offset)
    next_page = struct.unpack(tiff.tiff.offsetformat, handle.read(tiff.tiff.offsetsize))[0]
    if next_page:
        raise Unreadable(tiff_tags.LOST_PAGES)
    others = [page.aspage() for page in others]
    return [first, *(page for page in others if not page.subfiletype & tiff_tags.OVERVIEW_OR_TRANSPARENCY)]


def _page_shape(page: Any) -> tuple[int, ...]:
    """Return a page's shape without its bands."""
    return (*optional_axis(page.imagedepth), page.imagelength, page.imagewidth)


def _stack_shape(tiff: Any, pages: list[Any]) -> tuple[int, ...]:
    """Return the axes before those of a page. ImageJ and tifffile may describe more pages than they list."""
    first = pages[0]
    if tiff.is_imagej or tiff.is_shaped or tiff.is_ome:
        shape = tiff.series[0].shape
        count = math.prod(shape) // first.size
        if shape[-first.ndim :] == first.shape and (count == len(pages) or len(pages) == 1):
            return tuple(shape[: -first.ndim])
        if count > len(pages):
            return (count,)
    return optional_axis(len(pages))


def read_header(file: BinaryIO) -> tiff_tags.Header:
    with reading():
        tiff = open_tiff(file)
        pages = _pages(tiff)
        first = pages[0]
        stack = _stack_shape(tiff, [page for page in pages if page.shape == first.shape])
        facts = tiff_tags.image_facts((*stack, *_page_shape(first)), first.tags.valueof)
        if not first.imagewidth or any(_has_lost_tags(tiff, page) for page in (first, pages[-1])):
            raise Unreadable("is damaged or cut short: the tags that describe its pixels are missing")
        end = max(map(_end_of_pixels, pages))
        return tiff_tags.Header(facts, end, first.compression != tifffile.COMPRESSION.NONE)


def _has_lost_tags(tiff: Any, page: Any) -> bool:
    """True if tifffile has skipped a tag that decoding needs, as it does when the value lies past the end."""
    layout, handle = tiff.tiff, tiff.filehandle
    handle.seek(page.offset)
    (count,) = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
    listed = {struct.unpack_from(f"{tiff.byteorder}H", handle.read(layout.tagsize))[0] for _ in range(count)}
    return any(code not in page.tags for code in listed & _TAGS_OF_PIXELS)


def _end_of_pixels(page: Any) -> int:
    return tiff_tags.end_of(page.dataoffsets, page.databytecounts)


def _needs_pillow(page: Any) -> bool:
    """True if Pillow must read the page.

    `raw` is what Pillow gives, and it inverts, stretches or turns some pages. It has its own codecs too.
    """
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
    """Open a mask, or return None to leave it to Pillow."""
    with reading():
        tiff = open_tiff(file)
        pages = _pages(tiff)
        first = pages[0]
        tags = first.tags.valueof
        if _needs_pillow(first):
            return None
        if first.dtype is None:
            raise Unreadable("is a valid TIFF whose sample type is not supported")
        flat.require_numbers(first.dtype)
        request.admit(_page_shape(first))
        for page in pages:
            _check_page(page, first, tiff.filehandle.size, request)
        stack = _stack_shape(tiff, pages)
        shape = (*stack, *_page_shape(first))
        request.admit(shape)
        # tifffile loads tags on first use, which moves the file. So they all come before the pixels.
        form = Form(tiff_tags.grid(tags))
        nodata = tiff_tags.nodata(tags)
        palette = _palette(first)
        stored_type = first.dtype.newbyteorder(tiff.byteorder)
        whole = flat.Flat("TIFF", shape, stored_type, channels=first.shaped[-1], form=form)
        if len(pages) == 1 and first.is_final and not _has_separate_bands(first):
            # The pixels lie in the file as one uncompressed array.
            file.seek(first.dataoffsets[0])
            raster = flat.open_flat(whole, file, request)
        elif math.prod(stack) == len(pages):
            blocks = _blocks(pages, stack, request)
            raster = Raster(shape, first.dtype.name, "TIFF", blocks, first.samplesperpixel, form=form)
        else:
            raise Unreadable(tiff_tags.LOST_PAGES)
    lossy = first.compression in tiff_tags.JPEG_COMPRESSIONS
    return replace(raster, palette=palette, lossy=lossy, nodata=nodata)


def _palette(page: Any) -> bytes | None:
    """Return the 8-bit palette of an indexed page."""
    if page.photometric == _PALETTE and page.dtype == np.uint8 and page.colormap is not None:
        return bytes((page.colormap.T >> 8).astype(np.uint8).tobytes())
    return None


def _has_separate_bands(page: Any) -> bool:
    """True if the bands are stored one after another, not side by side for each pixel."""
    return bool(page.shaped[0] > 1)


def _check_page(page: Any, first: Any, file_size: int, request: Request) -> None:
    """Raise if a page differs from the first, has oversized tiles, or is cut short."""
    if (page.shape, page.dtype) != (first.shape, first.dtype):
        raise Unreadable(tiff_tags.UNLIKE_PAGES)
    request.admit(page.chunks[: len(_page_shape(page))])
    pieces = min(len(page.dataoffsets), len(page.databytecounts))
    if pieces < math.prod(page.chunked) or _end_of_pixels(page) > file_size:
        raise Unreadable(TRUNCATED)


def _blocks(pages: list[Any], stack: tuple[int, ...], request: Request) -> Iterator[Block]:
    """Yield the pixels of every page, placed within the stack."""
    with reading():
        for index, page in zip(np.ndindex(stack), pages):
            for origin, pixels in _page_blocks(page, request):
                yield (*index, *origin), pixels.reshape((1,) * len(stack) + pixels.shape)


def _page_blocks(page: Any, request: Request) -> Iterator[Block]:
    """Yield the pixels of one page, decoded at once or a tile at a time."""
    sides = _page_shape(page)
    bands = optional_axis(page.samplesperpixel)
    # Bands that are stored apart must come together, and a small page is quicker in one piece.
    if _has_separate_bands(page) or page.size <= 4 * BLOCK_PIXELS:
        request.reserve(2 * page.nbytes)
        pixels = page.asarray(squeeze=False, maxworkers=1)
        yield from slabs(np.moveaxis(pixels, 0, -1).reshape(*sides, *bands), (0,) * len(sides))
        return
    request.reserve(2 * math.prod(page.chunks) * page.dtype.itemsize)
    for tile, (_, *corner, _), shape in page.segments(maxworkers=1, buffersize=1 << 22):
        if tile is None:
            # GDAL leaves out the tiles that hold nothing but nodata.
            tile = np.full(shape, page.nodata, page.dtype)
        # A tile may reach past the edge of the page.
        box = [min(length, side - start) for length, side, start in zip(shape, page.shaped[1:], corner)]
        pixels = tile[: box[0], : box[1], : box[2]].reshape(*box[-len(sides) :], *bands)
        yield from slabs(pixels, tuple(corner[-len(sides) :]))
