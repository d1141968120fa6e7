"""The TIFF files that Pillow reads rightly. Alone it would show one page, and hide some bands."""

import importlib.util
import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

from labelguard._model.facts import Form, ImageFacts
from labelguard._model.request import TRUNCATED, NeedsExtra, Request, Unreadable
from labelguard._rasters.readers import pillow, tiff, tiff_tags

if TYPE_CHECKING:
    from labelguard._rasters.raster import Block, Raster

_BITS, _COMPRESSION, _DESCRIPTION, _SAMPLES, _SAMPLE_FORMAT, _DEPTH = 258, 259, 270, 277, 339, 32997
_EXTENTS = ((273, 279), (324, 325))
# None, the fax codings, LZW, JPEG, Deflate and PackBits: those that every build has.
_SURE_COMPRESSIONS = (1, 2, 3, 4, 5, 6, 7, 8, 32773, 32946)


def _unsupported(what: str) -> Unreadable:
    if tiff.with_tifffile() and importlib.util.find_spec("imagecodecs"):
        return Unreadable(f"is a valid TIFF {what}, which Pillow cannot decode")
    return NeedsExtra(f"a TIFF {what}", "tiff", "tifffile imagecodecs")


def _open(file: BinaryIO) -> Any:
    big = file.read(4)[2:] in (b"+\0", b"\0+")
    file.seek(0)
    try:
        return pillow.open_image(file)
    except Unreadable as problem:
        # For a compression that it does not know, Pillow's whole complaint is its number.
        if big or re.search(r"unknown pixel mode|samples per pixel|: \d+$", str(problem)):
            raise _unsupported("with unusual bands, types or compression") from None
        raise


def _refuse_misread(image: Any, pages: int) -> None:
    """Pillow opens these without a word, and gives a part of them or wrong values."""
    tags = image.tag_v2
    description = str(tags.get(_DESCRIPTION, ""))
    claimed = re.search(r"^images=(\d+)", description, re.MULTILINE)
    if tags.get(_DEPTH, 1) > 1 or '"truncated": true' in description or (claimed and int(claimed[1]) > pages):
        raise _unsupported("that holds a volume")
    if any(0 in tags.get(lengths, ()) for _, lengths in _EXTENTS):
        raise _unsupported("with empty tiles")
    compression = tags.get(_COMPRESSION, 1)
    swapped = tags.prefix == b"MM" and image.mode in ("I", "F") and compression != 1
    if swapped or compression not in _SURE_COMPRESSIONS:
        raise _unsupported("with this compression")


def _pages(image: Any, size: int) -> dict[int, object]:
    """The pages that hold samples, each with its size and type. All must be whole."""
    pages: dict[int, object] = {}
    with pillow.decoding():
        for page in range(image.n_frames):
            image.seek(page)
            tags = image.tag_v2
            if page and tags.get(tiff_tags.SUBFILE_TYPE, 0) & tiff_tags.OVERVIEW_OR_TRANSPARENCY:
                continue
            for offsets, lengths in _EXTENTS:
                if any(
                    at + length > size for at, length in zip(tags.get(offsets, ()), tags.get(lengths, ()))
                ):
                    raise Unreadable(TRUNCATED)
            pages[page] = (image.size, image.mode)
        # A page whose directory was cut off looks to Pillow like the end of the file.
        if image.tag_v2.next >= size:
            raise Unreadable(tiff_tags.LOST_PAGES)
        image.seek(0)
    return pages


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    image = _open(file)
    kinds: list[object] = list(_pages(image, size).values()) if image.tag_v2.next else [None]
    tags, depth = image.tag_v2.get, kinds.count(kinds[0])
    shape = (*[depth] * (depth > 1), tags(tiff_tags.HEIGHT), tags(tiff_tags.WIDTH))
    return ImageFacts(shape, tiff_tags.orientation(tags), "TIFF" * (depth > 1), tiff_tags.grid(tags))


def open_mask(file: BinaryIO, request: Request) -> "Raster":
    from labelguard._rasters.raster import Raster

    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    image = _open(file)
    request.admit((image.height, image.width))
    kinds = _pages(image, size)
    if len(set(kinds.values())) > 1:
        raise Unreadable(tiff_tags.UNLIKE_PAGES)
    pages = list(kinds) if request.read_as == "raw" else [0]
    _refuse_misread(image, len(kinds))
    request.admit((len(pages), image.height, image.width) if pages[1:] else (image.height, image.width))
    request.reserve(pillow.memory_for(image) + size)
    tags = image.tag_v2
    lossy, bands, true_type = (
        tags.get(_COMPRESSION) in tiff_tags.JPEG_COMPRESSIONS,
        tags.get(_SAMPLES, 1),
        _true_type(tags),
    )
    if bands > len(image.getbands()) and request.read_as == "raw":
        return Raster((image.height, image.width), "unknown", "TIFF", (), bands)

    raster = pillow.to_raster(image, request)
    raster.lossy = lossy
    raster.narrowed = raster.channels > 1 and max(tags.get(_BITS, (1,))) > 8
    raster.nodata, raster.form = tiff_tags.nodata(tags.get), Form(tiff_tags.grid(tags.get))
    if request.read_as == "raw":
        raster.blocks = _blocks(image, pages, request, true_type)
        raster.dtype = true_type or raster.dtype
        raster.shape = (len(pages), *raster.shape) if pages[1:] else raster.shape
    return raster


def _true_type(tags: Any) -> str | None:
    """Pillow reads these two with the wrong sign."""
    kind = (tuple(tags.get(_SAMPLE_FORMAT, (1,))), tuple(tags.get(_BITS, (1,))))
    return {((2,), (8,)): "int8", ((1,), (32,)): "uint32"}.get(kind)


def _blocks(image: Any, pages: list[int], request: Request, true_type: str | None) -> Iterator["Block"]:
    for number, page in enumerate(pages):
        with pillow.decoding():
            image.seek(page)
        for origin, pixels in pillow.to_raster(image, request).blocks:
            pixels = pixels.view(true_type) if true_type else pixels
            yield ((number, *origin), pixels[None]) if pages[1:] else (origin, pixels)
