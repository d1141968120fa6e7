"""Turn a PNG's samples as they are stored, so that its depth, palette, transparency and gamma all stay."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image
from zlib_ng import zlib_ng

from labelguard._model.turns import EXIF_TURNS, Turn
from labelguard._rasters.raster import Array
from labelguard._rasters.readers import pillow
from labelguard._rasters.readers.png_chunks import HEADER_BYTES, SIGNATURE_BYTES, Png, parse
from labelguard._rasters.writers.pixels import turned

# These speak of the old orientation, or hold further frames in it.
_DROPPED = (b"eXIf", b"acTL", b"fcTL", b"fdAT")
# By the bytes of a pixel: a mode of Pillow's that gives them all.
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_UP_FILTER = 2


def turn_png(original: BinaryIO, output: BinaryIO, turn: Turn, *, upright: bool) -> None:
    """Write the PNG turned. With `upright`, its EXIF orientation is applied first, as its loader does."""
    content = original.read()
    png = parse(content)
    pixels = _stored_pixels(png)
    orientation = pillow.exif_orientation(png.exif)
    if upright and orientation in EXIF_TURNS:
        pixels = turned(pixels, EXIF_TURNS[orientation], -1)
    pixels = turned(pixels, turn, -1)
    height, width, _ = pixels.shape
    output.write(content[:SIGNATURE_BYTES])
    output.write(_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, png.depth, png.color_type, 0, 0, 0)))
    data = _chunk(b"IDAT", zlib_ng.compress(_filtered_rows(pixels, png.depth)))
    for kind, whole in _chunks(content):
        if kind == b"IDAT":
            output.write(data)
            data = b""
        elif kind not in _DROPPED:
            output.write(whole)


def _stored_pixels(png: Png) -> Array:
    """Return rows, columns, and the bytes of each pixel. A sample of under 8 bits gets a byte of its own."""
    data = b"".join(png.data)

    def unpacked(mode: str, layout: str) -> Array:
        with pillow.decoding():
            image = Image.frombytes(mode, (png.width, png.height), data, "zip", layout, int(png.interlaced))
        return np.asarray(image).reshape(png.height, png.width, -1)

    if png.depth < 8:
        return unpacked("P", f"P;{png.depth}")
    if mode := _MODES.get(png.channels * png.depth // 8):
        return unpacked(mode, mode)
    # Pillow keeps the high bytes of 16-bit colors or, told the wrong byte order, the low ones.
    mode = _MODES[png.channels]
    halves = np.stack([unpacked(mode, f"{mode};16B"), unpacked(mode, f"{mode};16L")], axis=-1)
    return halves.reshape(png.height, png.width, -1)


def _filtered_rows(pixels: Array, depth: int) -> bytes:
    """Return each row as its difference from the one above, after the byte that names this filter."""
    rows = pixels.reshape(len(pixels), -1)
    if depth < 8:
        bits = np.unpackbits(pixels, axis=-1)[..., -depth:]
        rows = np.packbits(bits.reshape(len(pixels), -1), axis=-1)
    filtered = np.full((len(rows), 1 + rows.shape[1]), _UP_FILTER, np.uint8)
    filtered[:, 1:] = rows
    filtered[1:, 1:] -= rows[:-1]
    return filtered.tobytes()


def _chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield the kind and the whole of each chunk after the header, from a file that has been checked."""
    start = HEADER_BYTES
    kind = b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", content, start)
        yield kind, content[start : start + length + 12]
        start += length + 12


def _chunk(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib_ng.crc32(kind + body))
