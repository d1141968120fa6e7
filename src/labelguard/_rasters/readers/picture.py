"""The file types that are left wholly to Pillow, such as JPEG, BMP and GIF."""

from typing import TYPE_CHECKING, BinaryIO

from labelguard._model.config import THROUGH_OPENCV
from labelguard._model.facts import Form, ImageFacts
from labelguard._model.request import Request
from labelguard._rasters.readers import picture_ends, pillow

if TYPE_CHECKING:
    from labelguard._rasters.raster import Raster


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    image = pillow.open_image(file)
    picture_ends.require_whole(image, file, request)
    file_type = image.format if image.format in ("GIF", "PPM") else ""
    channels = 3 if image.mode == "P" else len(image.getbands())
    orientation = pillow.exif_orientation(image.info.get("exif"))
    is_jpeg = image.format in ("JPEG", "MPO")
    return ImageFacts((image.height, image.width), orientation, file_type, channels=channels, is_jpeg=is_jpeg)


def open_mask(file: BinaryIO, request: Request) -> "Raster":
    image = pillow.open_image(file)
    request.admit((image.height, image.width))
    request.reserve(pillow.memory_for(image))
    lossy = image.format in ("JPEG", "MPO", "AVIF")
    takes_luma = request.read_as in THROUGH_OPENCV and image.format in ("JPEG", "MPO")
    if takes_luma:
        # OpenCV takes a JPEG's luma as it is stored, without going through RGB.
        image.draft("L", image.size)
    elif request.least_side:
        image.draft(image.mode, (request.least_side, request.least_side))
    raster = pillow.to_raster(image, request, pillow.exif_orientation(image.info.get("exif")))
    raster.lossy = lossy
    if takes_luma:
        raster.form = Form(read_as=request.read_as)
    elif request.read_as in THROUGH_OPENCV and image.format == "PPM":
        from labelguard._rasters.readers import opencv

        return opencv.netpbm(raster, file, request)
    return raster
