"""TIFF files: through tifffile where it is installed and gives the same values, else through Pillow."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, BinaryIO

from labelguard._model.facts import ImageFacts
from labelguard._model.request import Request

if TYPE_CHECKING:
    from labelguard._rasters.raster import Raster


@cache
def with_tifffile() -> Any:
    """Return the reader that uses tifffile, or None if tifffile is not installed."""
    try:
        return import_module(f"{__name__}_tifffile")
    except ImportError:
        return None


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    reader = with_tifffile() or import_module(f"{__name__}_pillow")
    facts: ImageFacts = reader.read_header(file, request)
    return facts


def open_mask(file: BinaryIO, request: Request) -> "Raster":
    if request.read_as == "raw" and with_tifffile():
        raster: Raster | None = with_tifffile().open_mask(file, request)
        if raster is not None:
            return raster
    from labelguard._rasters.readers import tiff_pillow

    file.seek(0)
    return tiff_pillow.open_mask(file, request)
