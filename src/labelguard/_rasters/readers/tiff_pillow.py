"""Read the TIFF files that Pillow gets right. On its own it would show one page, and hide some bands."""

import importlib.util
import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

from labelguard._model.config import THROUGH_OPENCV
from labelguard._model.facts import Form
from labelguard._model.request import TRUNCATED, NeedsExtra, Request, Unreadable
from labelguard._model.shapes import optional_axis
from labelguard._rasters.readers import pillow, tiff_extra, tiff_tags

if TYPE_CHECKING:
    from labelguard._rasters.raster import Block, Raster

# Tags.
_BITS = 258
_COMPRESSION = 259
_DESCRIPTION = 270
_SAMPLE_FORMAT = 339
_DEPTH = 32997
# The tags with the offsets and the lengths of the strips, and those of the tiles.
_EXTENTS = ((273, 279), (324, 325))

# Values of _SAMPLE_FORMAT.
_UNSIGNED = 1
_SIGNED = 2

_UNCOMPRESSED = 1
# None, the fax codings, LZW, JPEG, Deflate and PackBits: those that every build has.
_SURE_COMPRESSIONS = (1, 2, 3, 4, 5, 6, 7, 8, 32773, 32946)
# For a compression that it does not know, Pillow's whole complaint is its number.
_UNSUPPORTED_COMPLAINT = re.compile(r"unknown pixel mode|samples per pixel|(^|: )\d+$")


def _unsupported(what: str) -> Unreadable:
    """Return the error for a TIFF that Pillow cannot decode, naming the extra if it is not installed."""
    if tiff_extra.with_tifffile() and importlib.util.find_spec("imagecodecs"):
        return Unreadable(f"is a valid TIFF {what}, which Pillow cannot decode")
    return NeedsExtra(f"a TIFF {what}", "tiff", "tifffile imagecodecs")


def _open(file: BinaryIO) -> Any:
    """Open a TIFF with Pillow, telling a valid but unsupported file from a damaged one."""
    is_bigtiff = file.read(4)[2:] in (b"+\0", b"\0+")
    file.seek(0)
    try:
        return pillow.open_image(file)
    except Unreadable as error:
        unusual = isinstance(error, pillow.PillowError) and _UNSUPPORTED_COMPLAINT.search(error.complaint)
        if is_bigtiff or unusual:
            raise _unsupported("with unusual bands, types or compression") from None
        raise


def _refuse_misread(image: Any, pages: int) -> None:
    """Raise for a file that Pillow would silently read in part, or with wrong values."""
    tags = image.tag_v2
    description = str(tags.get(_DESCRIPTION, ""))
    claimed = re.search(r"^images=(\d+)", description, re.MULTILINE)
    if tags.get(_DEPTH, 1) > 1 or '"truncated": true' in description or (claimed and int(claimed[1]) > pages):
        raise _unsupported("that holds a volume")
    if any(0 in tags.get(lengths, ()) for _, lengths in _EXTENTS):
        raise _unsupported("with empty tiles")
    compression = tags.get(_COMPRESSION, _UNCOMPRESSED)
    bytes_swapped = tags.prefix == b"MM" and image.mode in ("I", "F") and compression != _UNCOMPRESSED
    if bytes_swapped or compression not in _SURE_COMPRESSIONS:
        raise _unsupported("with this compression")


def _end_of_pixels(tags: Any) -> int:
    return max(tiff_tags.end_of(tags.get(starts, ()), tags.get(lengths, ())) for starts, lengths in _EXTENTS)


def _pages(image: Any, file_size: int) -> dict[int, object]:
    """Return the size and mode of each page of pixels, by its number. Raise if one is cut short.

    Overviews and transparency masks do not count as pages.
    """
    pages: dict[int, object] = {}
    with pillow.decoding():
        for page in range(image.n_frames):
            image.seek(page)
            tags = image.tag_v2
            if page and tags.get(tiff_tags.SUBFILE_TYPE, 0) & tiff_tags.OVERVIEW_OR_TRANSPARENCY:
                continue
            if _end_of_pixels(tags) > file_size:
                raise Unreadable(TRUNCATED)
            pages[page] = (image.size, image.mode)
        # A page whose directory was cut off looks to Pillow like the end of the file.
        if image.tag_v2.next >= file_size:
            raise Unreadable(tiff_tags.LOST_PAGES)
        image.seek(0)
    return pages


def read_header(file: BinaryIO) -> tiff_tags.Header:
    file_size = file.seek(0, io.SEEK_END)
    file.seek(0)
    image = _open(file)
    depth = 1
    if image.tag_v2.next:
        layouts = list(_pages(image, file_size).values())
        depth = layouts.count(layouts[0])
    tags = image.tag_v2.get
    facts = tiff_tags.image_facts(
        (*optional_axis(depth), tags(tiff_tags.HEIGHT), tags(tiff_tags.WIDTH)), tags
    )
    with pillow.decoding():
        end = _end_of_pixels(image.tag_v2)
    return tiff_tags.Header(facts, end, tags(_COMPRESSION, _UNCOMPRESSED) != _UNCOMPRESSED)


def open_mask(file: BinaryIO, request: Request) -> "Raster":
    from labelguard._rasters.raster import Raster

    file_size = file.seek(0, io.SEEK_END)
    file.seek(0)
    image = _open(file)
    request.admit((image.height, image.width))
    layouts = _pages(image, file_size)
    if len(set(layouts.values())) > 1:
        raise Unreadable(tiff_tags.UNLIKE_PAGES)
    # The other ways of reading see only the first page.
    pages = [0]
    if request.read_as == "raw":
        pages = list(layouts)
    _refuse_misread(image, len(layouts))
    request.admit((*optional_axis(len(pages)), image.height, image.width))
    request.reserve(pillow.memory_for(image) + file_size)
    tags = image.tag_v2
    lossy = tags.get(_COMPRESSION) in tiff_tags.JPEG_COMPRESSIONS
    bands = tags.get(tiff_tags.SAMPLES, 1)
    true_type = _true_type(tags)
    if bands > len(image.getbands()) and request.read_as == "raw":
        # Pillow hides some of the bands, so give their number and no pixels.
        return Raster((image.height, image.width), "unknown", "TIFF", (), bands)

    raster = pillow.to_raster(image, request)
    raster.lossy = lossy
    raster.narrowed = raster.channels > 1 and max(tags.get(_BITS, (1,))) > 8
    raster.nodata = tiff_tags.nodata(tags.get)
    raster.form = Form(tiff_tags.grid(tags.get))
    if request.read_as == "raw":
        raster.blocks = _blocks(image, pages, request, true_type)
        raster.dtype = true_type or raster.dtype
        raster.shape = (*optional_axis(len(pages)), *raster.shape)
    elif request.read_as in THROUGH_OPENCV:
        from labelguard._rasters.readers import opencv

        return opencv.tiff_page(raster, image, file, request)
    return raster


def _true_type(tags: Any) -> str | None:
    """Return the real dtype if it is one of the two that Pillow reads with the wrong sign."""
    sample_format = tuple(tags.get(_SAMPLE_FORMAT, (_UNSIGNED,)))
    bits = tuple(tags.get(_BITS, (1,)))
    if sample_format == (_SIGNED,) and bits == (8,):
        return "int8"
    if sample_format == (_UNSIGNED,) and bits == (32,):
        return "uint32"
    return None


def _blocks(image: Any, pages: list[int], request: Request, true_type: str | None) -> Iterator["Block"]:
    """Yield the pixels of the pages. If there are several pages, they form the first axis."""
    for number, page in enumerate(pages):
        with pillow.decoding():
            image.seek(page)
        for origin, pixels in pillow.to_raster(image, request).blocks:
            if true_type:
                pixels = pixels.view(true_type)
            if len(pages) > 1:
                yield (number, *origin), pixels[None]
            else:
                yield origin, pixels
