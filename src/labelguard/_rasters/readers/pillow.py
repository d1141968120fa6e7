"""Opens and decodes pictures with Pillow. This is the reference for every `read_as`."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, BinaryIO

from PIL import Image

from labelguard._model.config import INDEX_OR_GRAY, THROUGH_OPENCV
from labelguard._model.facts import PLAIN, Form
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
_DTYPES = {"1": "bool", "I": "int32", "F": "float32", "I;16": "uint16", "I;16B": "uint16", "I;16L": "uint16"}
_ORIENTATION = 274
# What each EXIF orientation does to a picture.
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


class PillowError(Unreadable):
    """A failure that Pillow explained. `complaint` is Pillow's own text."""

    def __init__(self, problem: str, complaint: str) -> None:
        super().__init__(f"{problem}: {complaint}")
        self.complaint = complaint


@contextmanager
def decoding() -> Iterator[None]:
    """Turn Pillow's errors into Unreadable or TooLarge. It has no exception of its own for a damaged file."""
    try:
        yield
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise TooLarge("has a frame that is larger than Pillow will open") from None
    except _DECODE_ERRORS as error:
        complaint = str(error) or type(error).__name__
        lowered = complaint.lower()
        if any(words in lowered for words in ("truncated", "not enough", "buffer is not large enough")):
            raise Unreadable(TRUNCATED) from None
        if "unsupported" in lowered or "cannot handle" in lowered:
            raise PillowError("uses a feature that Pillow does not support", complaint) from None
        raise PillowError("is damaged or cut short", complaint) from None


@cache
def _plugin(file_type: str) -> Any:
    """Return Pillow's factory and signature test for a file type, or None if this build lacks them."""
    with suppress(ImportError):
        import_module(f"PIL.{_PLUGINS[file_type]}ImagePlugin")
    return Image.OPEN.get(file_type)


def open_image(file: BinaryIO) -> Image.Image:
    """Open a picture without decoding it. Unlike Image.open, leave the pixel limit to `max_pixels`."""
    head = file.read(16)
    file.seek(0)
    for factory, accept in filter(None, map(_plugin, _PLUGINS)):
        if accept(head) is True:
            with decoding():
                image: Image.Image = factory(file, "")
            return image
    raise Unreadable("is in a picture format that this build of Pillow does not support")


def exif_orientation(exif: bytes | None) -> int:
    """Return the orientation in EXIF data, or 1 (upright) if it has no valid one."""
    if not exif:
        return 1
    tags = Image.Exif()
    # Broken metadata harms no training run.
    with suppress(*_DECODE_ERRORS, Warning):
        tags.load(exif)
        orientation = tags.get(_ORIENTATION)
        if orientation in TURNS:
            return int(orientation)
    return 1


def memory_for(image: Image.Image) -> int:
    """Return the number of bytes to reserve for decoding an image."""
    if image.mode in ("1", "L", "P"):
        per_pixel = 1
    elif image.mode.startswith("I;16"):
        per_pixel = 2
    else:
        per_pixel = 4
    # With this margin, a file that needs less than LIGHT_BYTES is under Pillow's limit of 89 million pixels.
    return image.width * image.height * per_pixel * 9 // 8


def dtype_of(image: Image.Image) -> str:
    return _DTYPES.get(image.mode, "uint8")


def to_raster(image: Image.Image, request: Request, orientation: int = 1) -> "Raster":
    """Decode an image. Only `upright`, or a `read_as` that goes through OpenCV, applies EXIF orientation."""
    from labelguard._rasters.raster import Raster

    file_type = image.format or ""
    form = PLAIN
    # Ultralytics leaves a palette picture to Pillow.
    by_pillow = request.read_as not in THROUGH_OPENCV or (request.read_as, image.mode) == (INDEX_OR_GRAY, "P")
    with decoding():
        image.load()
        if orientation in TURNS and not by_pillow:
            image = image.transpose(TURNS[orientation])
            form = Form(read_as=request.read_as)
        elif orientation in TURNS and request.upright:
            image = image.transpose(TURNS[orientation])
        if request.read_as != "raw" and image.mode in ("CMYK", "YCbCr", "LAB", "PA"):
            image = image.convert("RGB")
    dtype = dtype_of(image)
    palette = None
    if image.mode == "P":
        palette = bytes(image.getpalette() or ())
    shape = (image.height, image.width)
    return Raster(shape, dtype, file_type, _strips(image, dtype), len(image.getbands()), palette, form=form)


def _strips(image: Image.Image, dtype: str) -> Iterator["Block"]:
    """Yield a decoded image as blocks of whole rows."""
    import numpy as np

    from labelguard._rasters.raster import BLOCK_PIXELS

    step = max(1, BLOCK_PIXELS // image.width)
    for top in range(0, image.height, step):
        strip = image
        if step < image.height:
            strip = image.crop((0, top, image.width, min(top + step, image.height)))
        yield (top, 0), np.asarray(strip, dtype)
