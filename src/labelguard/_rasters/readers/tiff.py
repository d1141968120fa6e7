"""TIFF files: through tifffile where it is installed and gives the same values, else through Pillow."""

from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO

from labelguard._model.facts import ImageFacts, MaskFacts
from labelguard._model.request import TRUNCATED, Request, Unreadable
from labelguard._rasters.readers import open_raster, tiff_extra
from labelguard._rasters.readers.ends import ends_in_zeros, read_through, size_of
from labelguard._rasters.readers.tiff_tags import Header

if TYPE_CHECKING:
    from labelguard._rasters.raster import Raster


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    reader = tiff_extra.with_tifffile() or import_module("labelguard._rasters.readers.tiff_pillow")
    header: Header = reader.read_header(file)
    if header.end_of_pixels > size_of(file):
        raise Unreadable(TRUNCATED)
    if header.is_compressed and ends_in_zeros(file, header.end_of_pixels):
        file.seek(0)
        read_through(open_mask(file, request))
    return header.facts


def measure_mask(file: BinaryIO, request: Request) -> MaskFacts:
    """Return a mask's facts, by the fast path if that applies."""
    from labelguard._rasters.readers import tiff_fast

    if facts := tiff_fast.measure(file, request):
        return facts
    from labelguard._rasters.mask_facts import mask_facts

    file.seek(0)
    return mask_facts(open_raster(file, request), request)


def open_mask(file: BinaryIO, request: Request) -> "Raster":
    if request.read_as == "raw" and (reader := tiff_extra.with_tifffile()):
        raster: Raster | None = reader.open_mask(file, request)
        if raster is not None:
            return raster
    from labelguard._rasters.readers import tiff_pillow

    file.seek(0)
    return tiff_pillow.open_mask(file, request)
