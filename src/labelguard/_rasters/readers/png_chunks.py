"""A PNG's structure, checked more strictly than Pillow does.

Pillow loads a file with a wrong data checksum, and fills missing rows with 0, without a word.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

# As quick as libdeflate on masks, and unlike libdeflate it refuses exactly the streams that Pillow does.
from zlib_ng import zlib_ng as zlib

from labelguard._model.request import Unreadable

SIGNATURE_BYTES = 8
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
_DEPTHS = {0: (1, 2, 4, 8, 16), 2: (8, 16), 3: (1, 2, 4, 8), 4: (8, 16), 6: (8, 16)}
# Of each interlace pass: first column, first row, and the steps between them.
_PASSES = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))
_STRIP_BYTES = 1 << 20
_FEED_BYTES = 1 << 18
_TRANSPARENCY_BYTES = {0: (2,), 2: (6,), 3: range(1, 257)}
_FILTER_TYPES = bytes(range(5))
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"IDAT", b"tRNS")


@dataclass(slots=True)
class Png:
    width: int
    height: int
    depth: int
    color_type: int
    interlaced: bool
    palette: bytes | None = None
    exif: bytes | None = None
    odd_transparency: bool = False
    data: list[memoryview] = field(default_factory=list)
    essentials: list[memoryview] = field(default_factory=list)
    """The whole chunks that bear on the pixels."""

    @property
    def channels(self) -> int:
        return _CHANNELS[self.color_type]

    def row_bytes(self, width: int) -> int:
        """With the byte that names the row's filter."""
        return 1 + (width * self.channels * self.depth + 7) // 8


def parse_header(head: bytes) -> Png:
    if len(head) < 33:
        raise Unreadable(f"is truncated: it has only {len(head)} bytes")
    length, kind, width, height, depth, color, method, filters, interlace, checksum = struct.unpack_from(
        ">I4sIIBBBBBI", head, SIGNATURE_BYTES
    )
    if kind == b"CgBI":
        raise Unreadable("is Apple's CgBI variant of PNG, which is not supported")
    if (length, kind) != (13, b"IHDR"):
        raise Unreadable("is damaged: it does not start with a PNG header")
    if zlib.crc32(head[12:29]) != checksum:
        raise Unreadable("fails the checksum of its header")
    if depth not in _DEPTHS.get(color, ()) or method or filters or interlace > 1 or not width or not height:
        raise Unreadable(f"has an invalid PNG header ({width}x{height}, color type {color}, {depth} bits)")
    return Png(width, height, depth, color, bool(interlace))


def parse(content: bytes) -> Png:
    png, view, at = parse_header(content), memoryview(content), 33
    png.essentials.append(view[:at])
    previous = b"IHDR"
    while at + 12 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, at)
        end = at + 8 + length
        if not kind.isalpha():
            raise Unreadable(f"is damaged: there is no valid chunk at byte {at:,}")
        if end + 4 > len(content):
            break
        if zlib.crc32(view[at + 4 : end]) != int.from_bytes(content[end : end + 4], "big"):
            raise Unreadable(f"fails the checksum of its {kind.decode()} chunk at byte {at:,}")
        if kind == b"IEND":
            if not png.data:
                raise Unreadable("has no pixel data")
            if png.color_type == 3 and not png.palette:
                raise Unreadable("is damaged: it has palette indices, but no palette")
            png.essentials.append(view[at : end + 4])
            return png
        _take(png, kind, view[at + 8 : end], previous)
        if kind in _PIXEL_CHUNKS:
            png.essentials.append(view[at : end + 4])
        at, previous = end + 4, kind
    raise Unreadable(f"is truncated: it ends after {len(content):,} bytes, before its closing chunk")


def _take(png: Png, kind: bytes, body: memoryview, previous: bytes) -> None:
    if kind == b"IDAT" and (previous == kind or not png.data):
        png.data.append(body)
    elif kind == b"PLTE" and not png.data and len(body) % 3 == 0 and len(body) <= 768:
        png.palette = bytes(body) if png.color_type == 3 else None
    elif kind == b"tRNS":
        png.odd_transparency |= bool(png.data) or len(body) not in _TRANSPARENCY_BYTES.get(png.color_type, ())
    elif kind == b"eXIf":
        png.exif = bytes(body)
    elif kind in (b"IHDR", b"IDAT", b"PLTE"):
        raise Unreadable(f"is damaged: it has a misplaced or invalid {kind.decode()} chunk")


def exif_before_pixels(file: BinaryIO) -> bytes | None:
    """Reads on from the end of the header, as far as the first pixel data."""
    while len(head := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", head)
        if kind == b"IDAT":
            return None
        if kind == b"eXIf":
            return file.read(min(length, 1 << 20))
        if not kind.isalpha():
            raise Unreadable("is damaged: its header is followed by no valid chunk")
        file.seek(length + 4, 1)
    raise Unreadable("is truncated: it ends before its pixel data")


def strips(png: Png) -> Iterator[bytes]:
    """The filtered rows, about a megabyte at a time."""
    passes = [(png.width, png.height)]
    if png.interlaced:
        passes = [(-((x - png.width) // dx), -((y - png.height) // dy)) for x, y, dx, dy in _PASSES]
    inflater = _Inflater(b"".join(png.data))
    for width, height in passes:
        stride = png.row_bytes(width)
        step = max(1, _STRIP_BYTES // stride)
        for row in range(0, height if width > 0 else 0, step):
            wanted = min(step, height - row) * stride
            strip = inflater.read(wanted)
            if len(strip) < wanted:
                have = "fewer rows" if png.interlaced else f"only {row + len(strip) // stride:,} rows"
                raise Unreadable(f"has {have} where its header says {png.height:,}")
            if strip[::stride].strip(_FILTER_TYPES):
                raise Unreadable("is damaged: a row has an unknown filter type")
            yield strip
    if inflater.read(1):
        raise Unreadable("has more pixel data than its header says")
    if not inflater.stream.eof:
        raise Unreadable("is truncated: its pixel data ends before its checksum")


class _Inflater:
    """Feeds the data in pieces, since the library copies all that it has not used yet at every call."""

    def __init__(self, data: bytes) -> None:
        self.stream = zlib.decompressobj()
        self._pieces = (data[at : at + _FEED_BYTES] for at in range(0, len(data), _FEED_BYTES))

    def read(self, wanted: int) -> bytes:
        parts = []
        while wanted and not self.stream.eof:
            piece = self.stream.unconsumed_tail or next(self._pieces, b"")
            try:
                parts.append(self.stream.decompress(piece, wanted))
            except zlib.error as error:  # type: ignore[misc]  # its stub declares a value, not a class
                raise Unreadable(f"has damaged pixel data: {str(error).rpartition(': ')[2]}") from None
            if not piece and not parts[-1]:
                break
            wanted -= len(parts[-1])
        return b"".join(parts)
