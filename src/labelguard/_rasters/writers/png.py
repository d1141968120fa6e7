"""Writes PNGs without Pillow's encoder, which is slow on masks and keeps few of a file's chunks."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image
from zlib_ng import zlib_ng

from labelguard._model.turns import EXIF_TURNS, Turn
from labelguard._rasters.raster import Array
from labelguard._rasters.readers import PNG_SIGNATURE, pillow
from labelguard._rasters.readers.png_chunks import (
    GRAY,
    HEADER_BYTES,
    INDEXED,
    NO_FILTER,
    UP_FILTER,
    Png,
    parse,
)
from labelguard._rasters.writers.pixels import turned

# These speak of the old orientation, or hold further frames in it.
_DROPPED = (b"eXIf", b"acTL", b"fcTL", b"fdAT")
# By the bytes of a pixel: a mode of Pillow's that gives them all.
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_QUICK_LEVEL = 2
_END = b"\0\0\0\0IEND\xaeB`\x82"


def write_png(pixels: Array, palette: bytes | None, output: BinaryIO) -> None:
    """Write rows of bytes as grays, or as indices into a palette that has a color for each."""
    if palette:
        # As in Pillow, indices are not filtered.
        data = zlib_ng.compress(_unfiltered_rows(pixels).data)
        start = _start(len(pixels), pixels.shape[1], 8, INDEXED) + _chunk(b"PLTE", palette)
        output.write(start + _chunk(b"IDAT", data) + _END)
    else:
        write_gray_rows(_filtered_rows(pixels, 8), output)


def write_gray_rows(filtered: Array, output: BinaryIO) -> None:
    """Write 8-bit grays that are filtered already."""
    start = _start(len(filtered), filtered.shape[1] - 1, 8, GRAY)
    output.write(start + _chunk(b"IDAT", _compressed(filtered)) + _END)


def turn_png(original: BinaryIO, output: BinaryIO, turn: Turn, *, upright: bool) -> None:
    """Write the PNG's samples turned, so that its depth, palette, transparency and gamma all stay.

    With `upright`, its EXIF orientation is applied first, as its loader does.
    """
    content = original.read()
    png = parse(content)
    pixels = _stored_pixels(png)
    orientation = pillow.exif_orientation(png.exif)
    if upright and orientation in EXIF_TURNS:
        pixels = turned(pixels, EXIF_TURNS[orientation], -1)
    pixels = turned(pixels, turn, -1)
    height, width, _ = pixels.shape
    output.write(_start(height, width, png.depth, png.color_type))
    data = _chunk(b"IDAT", _compressed(_filtered_rows(pixels, png.depth)))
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


def _filtered_rows(pixels: Array, depth: int) -> Array:
    """Return each row after the byte that names its filter: mostly as its difference from the one above."""
    rows = pixels.reshape(len(pixels), -1)
    if depth < 8:
        bits = np.unpackbits(pixels, axis=-1)[..., -depth:]
        rows = np.packbits(bits.reshape(len(pixels), -1), axis=-1)
    filtered = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    filtered[:, 0] = UP_FILTER
    filtered[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    # Without a filter, black rows are one run of zeros.
    filtered[np.bitwise_or.reduce(rows, axis=1) == 0] = NO_FILTER
    # Specks would show twice, in their own row and in the next.
    if np.count_nonzero(rows) < np.count_nonzero(filtered) - np.count_nonzero(filtered[:, 0]):
        return _unfiltered_rows(rows)
    return filtered


def _unfiltered_rows(rows: Array) -> Array:
    with_filter = np.full((len(rows), 1 + rows.shape[1]), NO_FILTER, np.uint8)
    with_filter[:, 1:] = rows
    return with_filter


def _compressed(filtered: Array) -> bytes:
    """Return a zlib stream. For a mask, runs alone are smaller and quicker than a search for repeats."""
    deflater = zlib_ng.compressobj(strategy=zlib_ng.Z_RLE)
    by_runs = deflater.compress(filtered.data) + deflater.flush()
    # Where even a quick search does better, the mask has a pattern, which a thorough one is worth it for.
    if len(zlib_ng.compress(filtered.data, _QUICK_LEVEL)) < len(by_runs):
        return zlib_ng.compress(filtered.data)
    return by_runs


def _start(height: int, width: int, depth: int, color_type: int) -> bytes:
    return PNG_SIGNATURE + _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, 0))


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
