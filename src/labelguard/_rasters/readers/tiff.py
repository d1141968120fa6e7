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
    """The reader that uses it, or None."""
    try:
        return import_module(f"{__name__}_tifffile")
    except ImportError:
        return None


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    facts: ImageFacts = (with_tifffile() or import_module(f"{__name__}_pillow")).read_header(file, request)
    return facts


def open_mask(file: BinaryIO, request: Request) -> "Raster":
    reader = with_tifffile() if request.read_as == "raw" else None
    raster: Raster | None = reader.open_mask(file, request) if reader else None
    if raster is None:
        from labelguard._rasters.readers import tiff_pillow

        file.seek(0)
        raster = tiff_pillow.open_mask(file, request)
    return raster
