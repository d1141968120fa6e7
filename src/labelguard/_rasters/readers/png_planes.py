"""Decodes single channels of an ordinary 8-bit PNG, and each run of equal rows only once.

PNG filters every channel on its own, so one channel's bytes are a gray PNG's. Pillow undoes the filters.
"""

from collections.abc import Collection
from typing import BinaryIO

import numpy as np
from PIL import Image
from zlib_ng import zlib_ng

from labelguard._model.request import Request
from labelguard._rasters.raster import Array
from labelguard._rasters.readers import pillow, png_chunks, reader_for
from labelguard._rasters.readers import png as png_reader
from labelguard._rasters.readers.png_chunks import NO_FILTER, PAETH_FILTER, UP_FILTER, Png

_MOST_BYTES = 32 << 20
"""A larger picture is decoded by the general reader, which holds less of it at once."""


def has_planes(png: Png) -> bool:
    is_small = png.row_bytes(png.width) * png.height <= _MOST_BYTES
    return png.depth == 8 and is_small and not (png.interlaced or png.exif or png.odd_transparency)


def inflated(png: Png) -> bytes:
    """Return all the rows, still filtered, or raise Unreadable."""
    content = png_chunks.small_at_once(png)
    if content is None or max(content[:: png.row_bytes(png.width)]) > PAETH_FILTER:
        return b"".join(png_chunks.strips(png))
    return content


class Planes:
    def __init__(self, png: Png, filtered: bytes) -> None:
        self._png = png
        rows = np.frombuffer(filtered, np.uint8).reshape(png.height, -1)
        filters, is_zero = rows[:, 0], np.bitwise_or.reduce(rows[:, 1:], axis=1) == 0
        is_black = is_zero & (filters == NO_FILTER)
        is_repeat = is_zero & ((filters == UP_FILTER) | (filters == PAETH_FILTER))
        is_repeat[1:] |= is_black[1:] & is_black[:-1]
        is_repeat[0] = False
        self._distinct = rows[~is_repeat]
        self._row_numbers = np.cumsum(~is_repeat) - 1

    def distinct_rows(self, channel: int, table: bytes | None = None) -> Array:
        """Return one channel, less the rows that repeat another. The table has a new value for each byte."""
        rows, (width, channels) = self._distinct, (self._png.width, self._png.channels)
        if channels > 1:
            rows = np.empty((len(rows), 1 + width), np.uint8)
            rows[:, 0] = self._distinct[:, 0]
            rows[:, 1:] = self._distinct[:, 1 + channel :: channels]
        with pillow.decoding():
            plane = Image.frombytes("L", (width, len(rows)), zlib_ng.compress(rows.data, 0), "zip", "L")
        pixels = plane.tobytes()
        return np.frombuffer(pixels.translate(table) if table else pixels, np.uint8).reshape(-1, width)

    def with_repeats(self, distinct_rows: Array) -> Array:
        return np.asarray(distinct_rows.take(self._row_numbers, axis=0))


def read_single_plane(file: BinaryIO, request: Request, color_types: Collection[int]) -> Array | None:
    """Return the pixels of an ordinary PNG of one channel and these color types. Rewind any other file."""
    if reader_for(file) is png_reader and request.decoder == "auto" and request.channel_axis is None:
        png = png_reader.read_checked(file, request)
        if png.color_type in color_types and has_planes(png):
            planes = Planes(png, inflated(png))
            return planes.with_repeats(planes.distinct_rows(0))
        file.seek(0)
    return None
