"""Feeds damaged PNGs to the parser and the C loop, and stops when Pillow gives another answer."""

import io
import struct
import sys
import warnings
import zlib
from collections import Counter

import atheris
from PIL import Image

with atheris.instrument_imports(include=["labelguard"]):
    from labelguard._model.request import Request, TooLarge, Unreadable
    from labelguard._rasters.readers import png, png_chunks, png_fast

SIGNATURE = b"\x89PNG\r\n\x1a\n"
KINDS = [(0, 1), (0, 2), (0, 4), (0, 8), (0, 16), (3, 1), (3, 2), (3, 4), (3, 8), (2, 8), (4, 8), (6, 8)]


def chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4, "big") + kind + body + zlib.crc32(kind + body).to_bytes(4, "big")


def with_checksums(data: bytes) -> bytes:
    """Without this, nearly every change would end at a chunk's checksum."""
    chunks, at = [SIGNATURE], 8
    while at + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        chunks.append(chunk(kind, data[at + 8 : at + 8 + length]))
        at += length + 12
    return b"".join(chunks)


def around_rows(data: bytes) -> bytes:
    """A sound file whose filtered rows are the input."""
    (color, depth), width = KINDS[data[0] % len(KINDS)], data[1] + 1
    stride = 1 + (width * depth * {2: 3, 4: 2, 6: 4}.get(color, 1) + 7) // 8
    rows = bytearray(data[2:].ljust(-(-len(data) // stride) * stride, b"\0"))
    rows[::stride] = bytes(kind % 5 for kind in rows[::stride])
    header = struct.pack(">IIBBBBB", width, len(rows) // stride, depth, color, 0, 0, 0)
    parts = [(b"IHDR", header), *[(b"PLTE", data[:2] * 3)] * (color == 3), (b"IDAT", zlib.compress(rows))]
    return SIGNATURE + b"".join(chunk(*part) for part in [*parts, (b"IEND", b"")])


def outcome(content: bytes, decoder: str) -> object:
    try:
        return png.measure_mask(io.BytesIO(content), Request("masks", "raw", 1 << 18, decoder))
    except (Unreadable, TooLarge) as refusal:
        return type(refusal)


def compare_halves(data: bytes) -> None:
    """Takes the input for the rows of two masks, and counts their pairs of values in C and with Pillow."""
    gray = bytes([KINDS.index((0, 8)), data[1]])
    half = len(data) // 2
    contents = [around_rows(gray + rows) for rows in (data[:half], data[half : 2 * half])]
    request = Request("masks")
    pairs = png_fast.pairs_of_values(*map(png_chunks.parse, contents), (request, request))
    expected = Counter(zip(*(Image.open(io.BytesIO(content)).tobytes() for content in contents)))
    assert pairs is not None and {(old, new): count for old, new, count, _ in pairs} == expected


def try_one(data: bytes) -> None:
    if len(data) < 8:
        return
    png_fast.count([data[2:]], data[0] + 1, (1, 2, 4, 8, 16, 24, 32)[data[1] % 7], data[2] + 1)
    png_fast.count_pairs([(data[2:], data[: -2 - data[1] % 2])], data[0] + 1, data[2] + 1)
    compare_halves(data)
    for content in (data, with_checksums(data)) if data.startswith(SIGNATURE) else (around_rows(data),):
        fast, reference = outcome(content, "auto"), outcome(content, "pillow")
        assert fast == reference, (fast, reference, content)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    atheris.Setup(sys.argv, try_one)
    atheris.Fuzz()
