"""WebP files. Pillow would read the whole of an image to tell its size."""

import io
import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from labelguard._model.facts import ImageFacts
from labelguard._model.request import TRUNCATED, Request, Unreadable
from labelguard._rasters.readers import pillow

if TYPE_CHECKING:
    from labelguard._rasters.raster import Raster

_HAS_EXIF = 8


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each kind and length, with the file at the chunk's content."""
    file.seek(12)
    while len(head := file.read(8)) == 8:
        kind, length = struct.unpack("<4sI", head)
        # An animation frame has a header of 16 bytes, and then chunks of its own.
        following = file.tell() + (16 if kind == b"ANMF" else length + length % 2)
        yield kind, length
        file.seek(following)


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    head = file.read(30).ljust(30, b"\0")
    if file.seek(0, io.SEEK_END) < 8 + int.from_bytes(head[4:8], "little"):
        raise Unreadable(TRUNCATED)
    kind, orientation = head[12:16], 1
    if kind == b"VP8 " and head[23:26] == b"\x9d\x01\x2a":
        width, height = (side & 0x3FFF for side in struct.unpack("<HH", head[26:30]))
    elif kind == b"VP8L" and head[20] == 0x2F:
        bits = int.from_bytes(head[21:25], "little")
        width, height = 1 + (bits & 0x3FFF), 1 + (bits >> 14 & 0x3FFF)
    elif kind == b"VP8X":
        width, height = (1 + int.from_bytes(head[at : at + 3], "little") for at in (24, 27))
        exifs = (file.read(min(length, 1 << 20)) for name, length in _chunks(file) if name == b"EXIF")
        orientation = pillow.exif_orientation(next(exifs, None)) if head[20] & _HAS_EXIF else 1
    else:
        raise Unreadable("has a damaged WebP header")
    return ImageFacts((height, width), orientation)


def open_mask(file: BinaryIO, request: Request) -> "Raster":
    raster = pillow.open_mask(file, request)
    raster.lossy = next((kind for kind, _ in _chunks(file) if kind in (b"VP8 ", b"VP8L")), None) == b"VP8 "
    return raster
