"""Write masks with Pillow. Those of a file type that is lossy, or has no single channel, become PNGs."""

import posixpath
from typing import BinaryIO

from PIL import Image

from labelguard._base.errors import ScanError
from labelguard._model.change import Change
from labelguard._rasters.raster import Array
from labelguard._rasters.writers.pixels import check_written, output_type, repaired_pixels
from labelguard._rasters.writers.png import turn_png

_KEPT_FILE_TYPES = ("BMP", "GIF", "PPM")


def _output_file_type(change: Change) -> str:
    is_narrow = output_type(change).name in ("uint8", "bool")
    # Pillow reads no alpha back from these.
    has_alpha = change.keeps_values and change.facts.channels in (2, 4)
    if change.facts.file_type in _KEPT_FILE_TYPES and is_narrow and not has_alpha:
        return change.facts.file_type
    return "PNG"


def output_name(path: str, name: str, change: Change) -> str:
    """Return the name to write under, or raise ScanError if a PNG cannot hold the new values."""
    if misfits := [
        value for value in change.new_values if not isinstance(value, int) or not 0 <= value < 1 << 16
    ]:
        advice = " To store ignored pixels, give --ignore-index 255." if misfits[0] in (-1, -100) else ""
        raise ScanError(
            f"{path} cannot hold its new values, such as {misfits[0]}: a PNG holds whole numbers from 0 to "
            f"65,535.{advice}"
        )
    stem, extension = posixpath.splitext(name)
    if _output_file_type(change) == change.facts.file_type or extension.lower() == ".png":
        return name
    return stem + ".png"


def kept_palette(pixels: Array, change: Change) -> bytes | None:
    """Return the palette for the repaired mask, if it can have one."""
    if change.keeps_values:
        return change.palette if change.facts.channels == 1 else None
    # Under a gray `read_as`, a palette would change the values again.
    if change.facts.decoded in (None, change.facts.stored) and pixels.dtype.name == "uint8":
        return change.palette
    return None


def to_image(pixels: Array, change: Change) -> Image.Image:
    """Return the pixels as a Pillow image, with their palette if they can have one."""
    image = Image.fromarray(pixels)
    if palette := kept_palette(pixels, change):
        image.putpalette(palette.ljust(3 * (int(pixels.max()) + 1), b"\0"))
    return image


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    if change.keeps_values and change.turn and change.facts.file_type == "PNG":
        turn_png(original, output, change.turn, upright=change.facts.form.read_as is not None)
        return
    pixels = repaired_pixels(original, change)
    if pixels.dtype.name not in ("uint8", "bool"):
        # OpenCV reads only the high byte of 16 bits, so new ids get no more than they need.
        pixels = pixels.astype("uint16" if change.keeps_values or pixels.max() > 255 else "uint8")
    image = to_image(pixels, change)
    # For a GIF, optimizing renumbers the palette.
    image.save(output, _output_file_type(change), optimize=False)
    if change.keeps_values:
        check_written(output, pixels, change)
