"""What a TIFF's tags say, whichever library has read them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from labelguard._model.facts import Grid, ImageFacts
from labelguard._model.value_map import Value, plain_float
from labelguard._rasters.readers.grids import make_grid

Tags = Callable[[int], Any]
"""Returns a tag's value, or None."""

SUBFILE_TYPE = 254
WIDTH = 256
HEIGHT = 257
ORIENTATION = 274
SAMPLES = 277
SAMPLE_FORMAT = 339
PIXEL_SCALE = 33550
TIE_POINTS = 33922
TRANSFORMATION = 34264
GEO_KEYS = 34735
_GEO_DOUBLES = 34736
_GEO_TEXTS = 34737
NODATA = 42113
_RPC_COEFFICIENTS = 50844
GEO_TAGS = (PIXEL_SCALE, TIE_POINTS, TRANSFORMATION, GEO_KEYS, _GEO_DOUBLES, _GEO_TEXTS, _RPC_COEFFICIENTS)

JPEG_COMPRESSIONS = (6, 7, 34892)
OVERVIEW_OR_TRANSPARENCY = 0b101
"""The bits of SUBFILE_TYPE that mark a page as an overview or a transparency mask."""

LOST_PAGES = "is truncated: it ends before its last page"
UNLIKE_PAGES = "is a valid TIFF whose pages differ in size or type, which is not supported"

_FLOAT = 3
# A GeoTIFF key, and its value if coordinates are those of a pixel's center, not of its corner.
_RASTER_TYPE = 1025
_PIXEL_IS_POINT = 2


class Header(NamedTuple):
    """An image's facts, and what tells whether its pixels are all there."""

    facts: ImageFacts
    end_of_pixels: int
    is_compressed: bool


def end_of(offsets: Iterable[int], lengths: Iterable[int]) -> int:
    """Return where the last of a page's strips or tiles ends."""
    return max((start + length for start, length in zip(offsets, lengths)), default=0)


def image_facts(shape: tuple[int, ...], tags: Tags) -> ImageFacts:
    """Return the facts of a TIFF image. One with two axes is a picture, so its facts name no file type."""
    file_type = "TIFF" if len(shape) > 2 else ""
    formats = tags(SAMPLE_FORMAT)
    is_float = _FLOAT in (formats if isinstance(formats, tuple) else (formats,))
    return ImageFacts(
        shape,
        orientation(tags),
        file_type,
        grid(tags),
        int(tags(SAMPLES) or 1),
        is_tiff=True,
        is_float=is_float,
    )


def orientation(tags: Tags) -> int:
    """Return the orientation, or 1 (upright) if there is no valid one."""
    if tags(ORIENTATION) in range(1, 9):
        return int(tags(ORIENTATION))
    return 1


def nodata(tags: Tags) -> Value | None:
    """Return the value that marks missing data, if there is one. GDAL keeps it as text."""
    try:
        return plain_float(float(str(tags(NODATA)).strip("\0 ")))
    except ValueError:
        return None


def grid(tags: Tags) -> Grid | None:
    """Return where the pixels lie in the world, or None without usable georeferencing."""
    # Georeferencing that cannot be understood harms no training run.
    with suppress(TypeError, ValueError, IndexError):
        matrix = tags(TRANSFORMATION)
        if matrix is not None:
            origin = (matrix[3], matrix[7])
            across = (matrix[0], matrix[4])
            down = (matrix[1], matrix[5])
        else:
            column, row, _, x, y, _ = tags(TIE_POINTS)[:6]
            scale = tags(PIXEL_SCALE)
            origin = (x - column * scale[0], y + row * scale[1])
            across = (scale[0], 0)
            down = (0, -scale[1])
        # After a header of four numbers, each key takes four: its id first, and its value last.
        keys = tags(GEO_KEYS) or ()
        origin_is_center = (_RASTER_TYPE, _PIXEL_IS_POINT) in zip(keys[4::4], keys[7::4])
        to_center = 0 if origin_is_center else 0.5
        center = [start + to_center * (a + b) for start, a, b in zip(origin, across, down)]
        return make_grid((tags(WIDTH), tags(HEIGHT)), center, (across, down))
    return None
