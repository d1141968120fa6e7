"""Pictures that Pillow decodes. This is the reference for every `read_as`."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, BinaryIO

from PIL import Image

from labelguard._model.facts import ImageFacts
from labelguard._model.request import TRUNCATED, Request, TooLarge, Unreadable

if TYPE_CHECKING:
    from labelguard._rasters.raster import Block, Raster

# Only these are ever tried: other plugins run outside programs, such as Ghostscript.
_PLUGINS = {
    "JPEG": "Jpeg",
    "PNG": "Png",
    "BMP": "Bmp",
    "GIF": "Gif",
    "PPM": "Ppm",
    "TIFF": "Tiff",
    "WEBP": "WebP",
    "JPEG2000": "Jpeg2K",
    "AVIF": "Avif",
}
_DTYPES = {"1": "bool", "I": "int32", "F": "float32"} | dict.fromkeys(["I;16", "I;16B", "I;16L"], "uint16")
_ORIENTATION = 274
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_DECODE_ERRORS = (OSError, SyntaxError, ValueError, EOFError, IndexError, KeyError, TypeError, struct.error)


@contextmanager
def decoding() -> Iterator[None]:
    """Pillow has no exception of its own for a damaged file."""
    try:
        yield
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise TooLarge("has a frame that is larger than Pillow will open") from None
    except _DECODE_ERRORS as error:
        said = str(error) or type(error).__name__
        if any(word in said.lower() for word in ("truncated", "not enough", "buffer is not large enough")):
            raise Unreadable(TRUNCATED) from None
        if "unsupported" in said.lower() or "cannot handle" in said.lower():
            raise Unreadable(f"uses a feature that Pillow does not support: {said}") from None
        raise Unreadable(f"is damaged or cut short: {said}") from None


@cache
def _plugin(file_type: str) -> Any:
    with suppress(ImportError):
        import_module(f"PIL.{_PLUGINS[file_type]}ImagePlugin")
    return Image.OPEN.get(file_type)


def open_image(file: BinaryIO) -> Image.Image:
    """Unlike Image.open, this leaves the limit on pixels to `max_pixels`."""
    head = file.read(16)
    file.seek(0)
    for factory, accept in filter(None, map(_plugin, _PLUGINS)):
        if accept(head) is True:
            with decoding():
                image: Image.Image = factory(file, "")
            return image
    raise Unreadable("is in a picture format that this build of Pillow does not support")


def exif_orientation(exif: bytes | None) -> int:
    if not exif:
        return 1
    tags = Image.Exif()
    # Broken metadata harms no training run.
    with suppress(*_DECODE_ERRORS, Warning):
        tags.load(exif)
        if (orientation := tags.get(_ORIENTATION)) in TURNS:
            return int(orientation)
    return 1


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    image = open_image(file)
    return ImageFacts((image.height, image.width), exif_orientation(image.info.get("exif")))


def open_mask(file: BinaryIO, request: Request) -> "Raster":
    image = open_image(file)
    request.admit((image.height, image.width))
    request.reserve(memory_for(image))
    lossy = image.format in ("JPEG", "MPO", "AVIF")
    if request.read_as == "opencv-gray" and image.format in ("JPEG", "MPO"):
        # OpenCV takes a JPEG's luma as it is stored, without going through RGB.
        image.draft("L", image.size)
    raster = to_raster(image, request, exif_orientation(image.info.get("exif")))
    raster.lossy = lossy
    return raster


def memory_for(image: Image.Image) -> int:
    per_pixel = 1 if image.mode in ("1", "L", "P") else 2 if image.mode.startswith("I;16") else 4
    # The margin keeps Pillow's own limit of 89 million pixels out of reach of a light file.
    return image.width * image.height * per_pixel * 9 // 8


def dtype_of(image: Image.Image) -> str:
    return _DTYPES.get(image.mode, "uint8")


def to_raster(image: Image.Image, request: Request, orientation: int = 1) -> "Raster":
    from labelguard._rasters.raster import Raster

    file_type = image.format or ""
    with decoding():
        image.load()
        if request.read_as == "opencv-gray" and orientation in TURNS:
            image = image.transpose(TURNS[orientation])
        if request.read_as != "raw" and image.mode in ("CMYK", "YCbCr", "LAB", "PA"):
            image = image.convert("RGB")
    # Older Pillows widen a 16-bit PNG to 32 bits.
    dtype = "uint16" if (file_type, image.mode) == ("PNG", "I") else dtype_of(image)
    palette = bytes(image.getpalette() or ()) if image.mode == "P" else None
    shape = (image.height, image.width)
    return Raster(shape, dtype, file_type, _strips(image, dtype), len(image.getbands()), palette)


def _strips(image: Image.Image, dtype: str) -> Iterator["Block"]:
    import numpy as np

    from labelguard._rasters.raster import BLOCK_PIXELS

    step = max(1, BLOCK_PIXELS // image.width)
    for top in range(0, image.height, step):
        box = (0, top, image.width, min(top + step, image.height))
        yield (top, 0), np.asarray(image if step >= image.height else image.crop(box), dtype)
