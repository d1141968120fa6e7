"""Write masks with Pillow. Those of a file type that is lossy, or has no single channel, become PNGs."""

import posixpath
from typing import BinaryIO

import numpy as np
from PIL import Image

from labelguard._base.errors import ScanError
from labelguard._model.change import Change
from labelguard._rasters.raster import Array
from labelguard._rasters.writers.pixels import check_written, output_type, repaired_pixels
from labelguard._rasters.writers.png import turn_png, write_gray_rows, write_png
from labelguard._rasters.writers.png_lookup import negated_rows

_KEPT_FILE_TYPES = ("BMP", "GIF", "PPM")
_PACKED_PALETTE_BYTES = 3 * 16
"""With so few colors, Pillow packs several pixels into a byte, which gives a smaller file."""


def _output_file_type(change: Change) -> str:
    if change.facts.file_type not in _KEPT_FILE_TYPES:
        return "PNG"
    is_narrow = output_type(change).name in ("uint8", "bool")
    # Pillow reads no alpha back from these.
    has_alpha = change.keeps_values and change.facts.channels in (2, 4)
    return change.facts.file_type if is_narrow and not has_alpha else "PNG"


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
    if change.facts.decoded in (None, change.facts.stored) and pixels.dtype == np.uint8:
        return change.palette
    return None


def _whole_palette(pixels: Array, change: Change) -> bytes | None:
    palette = kept_palette(pixels, change)
    return palette.ljust(3 * (int(pixels.max()) + 1), b"\0") if palette else None


def to_image(pixels: Array, change: Change) -> Image.Image:
    """Return the pixels as a Pillow image, with their palette if they can have one."""
    image = Image.fromarray(pixels)
    if palette := _whole_palette(pixels, change):
        image.putpalette(palette)
    return image


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    if change.keeps_values and change.turn and not change.size and change.facts.file_type == "PNG":
        turn_png(original, output, change.turn, upright=change.facts.form.read_as is not None)
        return
    if (rows := negated_rows(original, change)) is not None:
        write_gray_rows(rows, output)
        return
    pixels = repaired_pixels(original, change)
    if pixels.dtype not in (np.uint8, np.bool_):
        # OpenCV reads only the high byte of 16 bits, so new ids get no more than they need.
        pixels = pixels.astype("uint16" if change.keeps_values or pixels.max() > 255 else "uint8")
    file_type = _output_file_type(change)
    palette = _whole_palette(pixels, change)
    has_bytes = pixels.ndim == 2 and pixels.dtype == np.uint8
    if file_type == "PNG" and has_bytes and not (palette and len(palette) <= _PACKED_PALETTE_BYTES):
        write_png(pixels, palette, output)
    else:
        # For a GIF, optimizing renumbers the palette.
        to_image(pixels, change).save(output, file_type, optimize=False)
    if change.keeps_values:
        check_written(output, pixels, change)
