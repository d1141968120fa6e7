"""What a TIFF's tags say, whichever library has read them."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from labelguard._model.facts import Grid
from labelguard._model.value_map import Value, plain_float
from labelguard._rasters.readers.grids import make_grid

Tags = Callable[[int], Any]
"""A tag's value, or None."""

SUBFILE_TYPE, WIDTH, HEIGHT, ORIENTATION = 254, 256, 257, 274
PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, GEO_KEYS, NODATA = 33550, 33922, 34264, 34735, 42113
GEO_TAGS = (PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, GEO_KEYS, 34736, 34737, 50844)
JPEG_COMPRESSIONS = (6, 7, 34892)
OVERVIEW_OR_TRANSPARENCY = 0b101
LOST_PAGES = "is truncated: it ends before its last page"
UNLIKE_PAGES = "is a valid TIFF whose pages differ in size or type, which is not supported"
_RASTER_TYPE, _PIXEL_IS_POINT = 1025, 2


def orientation(tags: Tags) -> int:
    return int(tags(ORIENTATION)) if tags(ORIENTATION) in range(1, 9) else 1


def nodata(tags: Tags) -> Value | None:
    """GDAL keeps it as text."""
    try:
        return plain_float(float(str(tags(NODATA)).strip("\0 ")))
    except ValueError:
        return None


def grid(tags: Tags) -> Grid | None:
    # Georeferencing that cannot be understood harms no training run.
    with suppress(TypeError, ValueError, IndexError):
        if (matrix := tags(TRANSFORMATION)) is not None:
            x, y, across, down = matrix[3], matrix[7], (matrix[0], matrix[4]), (matrix[1], matrix[5])
        else:
            (column, row, _, x, y, _), scale = tags(TIE_POINTS)[:6], tags(PIXEL_SCALE)
            x, y, across, down = x - column * scale[0], y + row * scale[1], (scale[0], 0), (0, -scale[1])
        keys = tags(GEO_KEYS) or ()
        to_center = 0 if (_RASTER_TYPE, _PIXEL_IS_POINT) in zip(keys[4::4], keys[7::4]) else 0.5
        center = [start + to_center * (a + b) for start, a, b in zip((x, y), across, down)]
        return make_grid((tags(WIDTH), tags(HEIGHT)), center, (across, down))
    return None
