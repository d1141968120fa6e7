"""A PNG's structure, checked more strictly than Pillow does.

Pillow silently loads a file with a wrong data checksum, and fills missing rows with 0.
"""

import io
import math
import struct
from collections.abc import Iterator
from typing import BinaryIO

from msgspec import Struct

# As quick as libdeflate on masks, and unlike libdeflate it refuses exactly the streams that Pillow does.
from zlib_ng import zlib_ng as zlib

from labelguard._model.request import Unreadable
from labelguard._rasters.libpng import SRGB_GAMMA

SIGNATURE_BYTES = 8
HEADER_BYTES = 33
"""The signature and the IHDR chunk."""

# The color types.
GRAY = 0
RGB = 2
INDEXED = 3
GRAY_ALPHA = 4
RGBA = 6

# The byte that starts a row.
NO_FILTER, SUB_FILTER, UP_FILTER, AVERAGE_FILTER, PAETH_FILTER = range(5)

_CHANNELS = {GRAY: 1, RGB: 3, INDEXED: 1, GRAY_ALPHA: 2, RGBA: 4}
_DEPTHS = {GRAY: (1, 2, 4, 8, 16), RGB: (8, 16), INDEXED: (1, 2, 4, 8), GRAY_ALPHA: (8, 16), RGBA: (8, 16)}
# Of each interlace pass: first column, first row, and the steps between them.
_PASSES = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))
_STRIP_BYTES = 1 << 20
_AT_ONCE_BYTES = 4 << 20
_AT_ONCE_PACKED_BYTES = 64 << 10
"""No stream of this length inflates to more than about a thousand times as much."""
_FEW_CHUNKS = 8
_FEED_BYTES = 1 << 18
_MAX_EXIF_BYTES = 1 << 20
_MAX_PALETTE_BYTES = 3 * 256
_TRANSPARENCY_BYTES = {GRAY: (2,), RGB: (6,), INDEXED: range(1, 257)}
_FILTER_TYPES = bytes(range(5))
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"IDAT", b"tRNS")


class Png(Struct):
    """A PNG's header, and what its other chunks hold."""

    width: int
    height: int
    depth: int
    color_type: int
    interlaced: bool
    palette: bytes | None = None
    exif: bytes | None = None
    gamma: int | None = None
    odd_transparency: bool = False
    """A tRNS chunk is misplaced, or has the wrong length."""
    data: list[memoryview] = []
    """The bodies of the IDAT chunks."""
    essentials: list[memoryview] = []
    """The whole chunks that bear on the pixels."""

    @property
    def channels(self) -> int:
        return _CHANNELS[self.color_type]

    def row_bytes(self, width: int) -> int:
        """Return the length of a row of `width` pixels, with the byte that names its filter."""
        return 1 + (width * self.channels * self.depth + 7) // 8


def parse_header(head: bytes) -> Png:
    """Check the IHDR chunk at the start of a file, and return what it says."""
    if len(head) < HEADER_BYTES:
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


def ends_with_closing_chunk(tail: bytes) -> bool:
    """True if a file's last bytes are an IEND chunk. Decoders do not mind its checksum."""
    return tail[-12:-4] == b"\0\0\0\0IEND"


def parse(content: bytes) -> Png:
    """Check every chunk of a file, and return what they hold. The pixel data stays compressed."""
    png = parse_header(content)
    view = memoryview(content)
    start = HEADER_BYTES
    png.essentials.append(view[:start])
    previous = b"IHDR"
    # A chunk is its length (4 bytes), its kind (4), its body, and a checksum (4) of the kind and the body.
    while start + 12 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        body_end = start + 8 + length
        end = body_end + 4
        if not kind.isalpha():
            raise Unreadable(f"is damaged: there is no valid chunk at byte {start:,}")
        if end > len(content):
            break
        if zlib.crc32(view[start + 4 : body_end]) != int.from_bytes(content[body_end:end], "big"):
            raise Unreadable(f"fails the checksum of its {kind.decode()} chunk at byte {start:,}")
        if kind == b"IEND":
            if not png.data:
                raise Unreadable("has no pixel data")
            if png.color_type == INDEXED and not png.palette:
                raise Unreadable("is damaged: it has palette indices, but no palette")
            png.essentials.append(view[start:end])
            return png
        _record_chunk(png, kind, view[start + 8 : body_end], previous)
        if kind in _PIXEL_CHUNKS:
            png.essentials.append(view[start:end])
        start = end
        previous = kind
    raise Unreadable(f"is truncated: it ends after {len(content):,} bytes, before its closing chunk")


def _record_chunk(png: Png, kind: bytes, body: memoryview, previous: bytes) -> None:
    """Store in `png` what one chunk says. `previous` is the kind of the chunk before it."""
    if kind == b"IDAT" and (previous == kind or not png.data):
        png.data.append(body)
    elif kind == b"PLTE" and not png.data and len(body) % 3 == 0 and len(body) <= _MAX_PALETTE_BYTES:
        if png.color_type == INDEXED:
            png.palette = bytes(body)
    elif kind == b"tRNS":
        if png.data or len(body) not in _TRANSPARENCY_BYTES.get(png.color_type, ()):
            png.odd_transparency = True
    elif kind == b"eXIf":
        png.exif = bytes(body)
    elif kind in (b"sRGB", b"gAMA"):
        _record_gamma(png, kind, body)
    elif kind in (b"IHDR", b"IDAT", b"PLTE"):
        raise Unreadable(f"is damaged: it has a misplaced or invalid {kind.decode()} chunk")


def _record_gamma(png: Png, kind: bytes, body: memoryview) -> None:
    """Store the gamma that libpng takes: sRGB's, or else the first one. It skips a chunk that comes late."""
    if png.data or png.palette:
        return
    if kind == b"sRGB" and len(body) == 1:
        png.gamma = SRGB_GAMMA
    elif kind == b"gAMA" and len(body) == 4 and png.gamma is None:
        png.gamma = int.from_bytes(body, "big")


def exif_before_pixels(file: BinaryIO) -> bytes | None:
    """Return the EXIF data that precedes the pixels, if any. The file must be at the end of its header."""
    while len(head := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", head)
        if kind == b"IDAT":
            return None
        if kind == b"eXIf":
            return file.read(min(length, _MAX_EXIF_BYTES))
        if not kind.isalpha():
            raise Unreadable("is damaged: its header is followed by no valid chunk")
        file.seek(length + 4, io.SEEK_CUR)
    raise Unreadable("is truncated: it ends before its pixel data")


def small_at_once(png: Png) -> bytes | None:
    """Return all the inflated rows of a small, sound file that is not interlaced, in one quicker step."""
    size = png.row_bytes(png.width) * png.height
    data = png.data[0] if len(png.data) == 1 else b"".join(png.data[:_FEW_CHUNKS])
    if size > _AT_ONCE_BYTES or len(data) > _AT_ONCE_PACKED_BYTES or len(png.data) > _FEW_CHUNKS:
        return None
    try:
        rows: bytes = zlib.decompress(data, bufsize=size + 1)
    except zlib.error:  # type: ignore[misc]  # its stub declares a value, not a class
        return None
    return rows if len(rows) == size else None


def strips(png: Png) -> Iterator[bytes]:
    """Yield the inflated rows, still filtered, about a megabyte at a time. Raise Unreadable for damage."""
    passes = [(png.width, png.height)]
    if png.interlaced:
        passes = _interlace_passes(png)
    inflater = _Inflater(b"".join(png.data))
    for width, height in passes:
        stride = png.row_bytes(width)
        step = max(1, _STRIP_BYTES // stride)
        for row in range(0, height, step):
            wanted = min(step, height - row) * stride
            strip = inflater.read(wanted)
            if len(strip) < wanted:
                if png.interlaced:
                    raise Unreadable(f"has fewer rows where its header says {png.height:,}")
                rows = row + len(strip) // stride
                raise Unreadable(f"has only {rows:,} rows where its header says {png.height:,}")
            # The first byte of each row names its filter.
            if strip[::stride].strip(_FILTER_TYPES):
                raise Unreadable("is damaged: a row has an unknown filter type")
            yield strip
    if inflater.read(1):
        raise Unreadable("has more pixel data than its header says")
    if not inflater.stream.eof:
        raise Unreadable("is truncated: its pixel data ends before its checksum")


def _interlace_passes(png: Png) -> list[tuple[int, int]]:
    """Return the width and height of each interlace pass that has pixels."""
    sizes = []
    for column, row, column_step, row_step in _PASSES:
        width = math.ceil((png.width - column) / column_step)
        height = math.ceil((png.height - row) / row_step)
        if width > 0 and height > 0:
            sizes.append((width, height))
    return sizes


class _Inflater:
    """Inflates a zlib stream on demand.

    It feeds the data in pieces, since at every call the library copies all of its unused input.
    """

    def __init__(self, data: bytes) -> None:
        self.stream = zlib.decompressobj()
        self._pieces = (data[at : at + _FEED_BYTES] for at in range(0, len(data), _FEED_BYTES))

    def read(self, wanted: int) -> bytes:
        """Return the next `wanted` bytes, or fewer if the stream ends first."""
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
