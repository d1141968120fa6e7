"""TIFF files: through tifffile where it is installed and gives the same values, else through Pillow."""

from typing import TYPE_CHECKING, BinaryIO

from labelguard._model.facts import ImageFacts
from labelguard._model.request import Request
from labelguard._rasters.readers import tiff_extra

if TYPE_CHECKING:
    from labelguard._rasters.raster import Raster


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    if reader := tiff_extra.with_tifffile():
        facts: ImageFacts = reader.read_header(file, request)
        return facts
    from labelguard._rasters.readers import tiff_pillow

    return tiff_pillow.read_header(file, request)


def open_mask(file: BinaryIO, request: Request) -> "Raster":
    if request.read_as == "raw" and (reader := tiff_extra.with_tifffile()):
        raster: Raster | None = reader.open_mask(file, request)
        if raster is not None:
            return raster
    from labelguard._rasters.readers import tiff_pillow

    file.seek(0)
    return tiff_pillow.open_mask(file, request)
