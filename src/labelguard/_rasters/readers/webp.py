"""WebP files. Pillow would read the whole of an image to tell its size."""

import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from labelguard._model.facts import ImageFacts
from labelguard._model.request import TRUNCATED, Request, Unreadable
from labelguard._rasters.readers import picture, picture_ends, pillow
from labelguard._rasters.readers.ends import ends_in_zeros, size_of

if TYPE_CHECKING:
    from labelguard._rasters.raster import Raster

# The kinds of chunk that a file can start with.
_LOSSY = b"VP8 "
_LOSSLESS = b"VP8L"
_EXTENDED = b"VP8X"

_LOSSY_SIGNATURE = b"\x9d\x01\x2a"
_LOSSLESS_SIGNATURE = 0x2F
_SIDE_MASK = 0x3FFF  # A width or a height has 14 bits.
_HAS_EXIF = 8
_MAX_EXIF_BYTES = 1 << 20


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Yield the kind and length of each chunk, with the file positioned at the chunk's content."""
    file.seek(12)
    while len(head := file.read(8)) == 8:
        kind, length = struct.unpack("<4sI", head)
        # Chunks are padded to an even length.
        following = file.tell() + length + length % 2
        if kind == b"ANMF":
            # An animation frame has a header of 16 bytes, and then chunks of its own.
            following = file.tell() + 16
        yield kind, length
        file.seek(following)


def _exif(file: BinaryIO) -> bytes | None:
    for kind, length in _chunks(file):
        if kind == b"EXIF":
            return file.read(min(length, _MAX_EXIF_BYTES))
    return None


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    head = file.read(30).ljust(30, b"\0")
    declared_size = 8 + int.from_bytes(head[4:8], "little")
    if size_of(file) < declared_size:
        raise Unreadable(TRUNCATED)
    kind = head[12:16]
    orientation = 1
    if kind == _LOSSY and head[23:26] == _LOSSY_SIGNATURE:
        width, height = (side & _SIDE_MASK for side in struct.unpack("<HH", head[26:30]))
    elif kind == _LOSSLESS and head[20] == _LOSSLESS_SIGNATURE:
        bits = int.from_bytes(head[21:25], "little")
        width = 1 + (bits & _SIDE_MASK)
        height = 1 + ((bits >> 14) & _SIDE_MASK)
    elif kind == _EXTENDED:
        width = 1 + int.from_bytes(head[24:27], "little")
        height = 1 + int.from_bytes(head[27:30], "little")
        if head[20] & _HAS_EXIF:
            orientation = pillow.exif_orientation(_exif(file))
    else:
        raise Unreadable("has a damaged WebP header")
    if ends_in_zeros(file, declared_size):
        picture_ends.decode(file, request)
    return ImageFacts((height, width), orientation)


def open_mask(file: BinaryIO, request: Request) -> "Raster":
    raster = picture.open_mask(file, request)
    pixel_chunks = (kind for kind, _ in _chunks(file) if kind in (_LOSSY, _LOSSLESS))
    raster.lossy = next(pixel_chunks, None) == _LOSSY
    return raster
