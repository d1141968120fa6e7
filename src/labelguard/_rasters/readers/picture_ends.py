"""Finds the pictures that are cut short, among the file types that are left to Pillow."""

import io
import re
from typing import Any, BinaryIO

from labelguard._model.request import Request
from labelguard._rasters.readers import pillow
from labelguard._rasters.readers.ends import ends_in_zeros, last_bytes, size_of
from labelguard._rasters.readers.jpeg_header import END_MARKER

_LAST_BYTES = {"GIF": b"\0;", "JPEG2000": END_MARKER}
# Within a JPEG's pixel data, 0xFF is followed only by 0, by a restart marker or by more of itself.
_JPEG_MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")


def require_whole(image: Any, file: BinaryIO, request: Request) -> None:
    """Raise Unreadable if a picture is cut short. The file must be where opening the picture has left it."""
    if image.format in ("JPEG", "MPO"):
        _require_whole_jpeg(file, request)
    elif not _looks_whole(image, file):
        decode(file, request)


def decode(file: BinaryIO, request: Request) -> None:
    """Decode a picture at the least cost, and raise Unreadable if Pillow refuses it."""
    file.seek(0)
    image = pillow.open_image(file)
    request.admit((image.height, image.width))
    request.reserve(pillow.memory_for(image))
    image.draft(None, (1, 1))
    with pillow.decoding():
        image.load()


def _require_whole_jpeg(file: BinaryIO, request: Request) -> None:
    # An EXIF thumbnail, with its own end marker, lies before this.
    start_of_pixels = file.tell()
    if last_bytes(file).endswith(END_MARKER):
        return
    request.reserve(2 * size_of(file))
    file.seek(0)
    content = file.read()
    marker = _JPEG_MARKER.search(content, start_of_pixels)
    if not marker or marker[0] != END_MARKER:
        # Pillow would make up the missing pixels from a tail of zeros.
        decode(io.BytesIO(content.rstrip(b"\0")), request)


def _looks_whole(image: Any, file: BinaryIO) -> bool:
    if image.format in _LAST_BYTES:
        return last_bytes(file).endswith(_LAST_BYTES[image.format])
    if image.format == "AVIF":
        return _has_whole_boxes(file) and not ends_in_zeros(file)
    decoder, _, offset, arguments = image.tile[0]
    row_bytes = _row_bytes(image, decoder, arguments)
    return row_bytes is not None and offset + row_bytes * image.height <= size_of(file)


def _has_whole_boxes(file: BinaryIO) -> bool:
    """True if the lengths with which an AVIF file's boxes start add up to its own."""
    position, size = 0, size_of(file)
    while position < size:
        file.seek(position)
        length = int.from_bytes(file.read(4), "big")
        # The lengths 0 and 1 have special meanings.
        if length < 2:
            return False
        position += length
    return position == size


def _row_bytes(image: Any, decoder: str, arguments: Any) -> int | None:
    """Return the length of a row of a BMP or Netpbm file, or None if rows differ in length."""
    if decoder not in ("raw", "ppm"):
        return None
    if image.format == "BMP":
        return int(arguments[1])
    if image.mode == "1":
        return int(image.width + 7) // 8
    is_wide = image.mode == "I" or (decoder == "ppm" and arguments[-1] > 255)
    return int(image.width * len(image.getbands()) * (2 if is_wide else 1))
