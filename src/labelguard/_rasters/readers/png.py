"""PNG files: checked here, and decoded by the fast path or by Pillow."""

import io
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO

from labelguard._model.config import THROUGH_OPENCV
from labelguard._model.facts import ImageFacts, MaskFacts
from labelguard._model.request import Request, Unreadable
from labelguard._rasters.readers import png_chunks, png_fast
from labelguard._rasters.readers.ends import last_bytes, size_of

if TYPE_CHECKING:
    from labelguard._rasters.raster import Raster


def _orientation(exif: bytes | None) -> int:
    """Return the EXIF orientation. Pillow is imported only if there is EXIF data."""
    if exif is None:
        return 1
    from labelguard._rasters.readers.pillow import exif_orientation

    return exif_orientation(exif)


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    facts = _header_facts(file)
    if not png_chunks.ends_with_closing_chunk(last_bytes(file)):
        _parse_whole(file, request)
    return facts


def plain_header(head: bytes, tail: bytes) -> ImageFacts | None:
    """Return the facts of a PNG without EXIF data whose end is the usual one."""
    if b"eXIf" not in head and png_chunks.ends_with_closing_chunk(tail):
        with suppress(Unreadable):
            return _header_facts(io.BytesIO(head))
    return None


def _header_facts(file: BinaryIO) -> ImageFacts:
    png = png_chunks.parse_header(file.read(png_chunks.HEADER_BYTES))
    orientation = _orientation(png_chunks.exif_before_pixels(file))
    channels = 3 if png.color_type == png_chunks.INDEXED else png.channels
    return ImageFacts((png.height, png.width), orientation, channels=channels)


def read_checked(file: BinaryIO, request: Request) -> png_chunks.Png:
    """Read a whole PNG and check its chunks, if its size is within the request's limits."""
    header = png_chunks.parse_header(file.read(png_chunks.HEADER_BYTES))
    request.admit((header.height, header.width))
    return _parse_whole(file, request)


def _parse_whole(file: BinaryIO, request: Request) -> png_chunks.Png:
    request.reserve(3 * size_of(file))
    file.seek(0)
    return png_chunks.parse(file.read())


def open_mask(file: BinaryIO, request: Request) -> "Raster":
    return _decode(read_checked(file, request), request)


def measure_mask(file: BinaryIO, request: Request) -> MaskFacts:
    """Return a mask's facts, by the fast path if that applies and otherwise through Pillow."""
    png = read_checked(file, request)
    if facts := png_fast.measure(png, request):
        return facts
    from labelguard._rasters.mask_facts import mask_facts

    return mask_facts(_decode(png, request), request)


def measure_plain(content: bytes, request: Request) -> MaskFacts | None:
    """Return the facts of a small mask by the fast path, or None for `measure_mask` to decide."""
    try:
        png = png_chunks.parse(content)
        return png_fast.measure(png, request) if png.width * png.height <= request.max_pixels else None
    except Unreadable:
        return None


def _decode(png: png_chunks.Png, request: Request) -> "Raster":
    """Decode a PNG with Pillow, after checking its pixel data."""
    from labelguard._rasters.readers import pillow

    # Metadata is left out: Pillow has limits of its own for it, which callers can change.
    image = pillow.open_image(io.BytesIO(b"".join(png.essentials)))
    request.reserve(pillow.memory_for(image))
    # Inflating the rows raises for damage that Pillow would overlook.
    for _ in png_chunks.strips(png):
        pass
    orientation = _orientation(png.exif)
    raster = pillow.to_raster(image, request, orientation)
    raster.palette = png.palette
    raster.narrowed = png.depth == 16 and png.channels > 1
    raster.gamma = png.gamma
    if raster.narrowed and request.read_as in THROUGH_OPENCV:
        from labelguard._rasters.readers import opencv

        return opencv.deep_png(raster, png, orientation, request)
    return raster
