"""Masks that Pillow writes. Those in a format that is lossy, or has no single channel, become PNGs."""

import posixpath
from typing import BinaryIO

from PIL import Image

from labelguard._base.errors import ScanError
from labelguard._model.change import Change
from labelguard._rasters.raster import Array
from labelguard._rasters.writers.pixels import output_type, repaired_pixels

_KEPT_FORMATS = ("BMP", "GIF", "PPM")


def _format(change: Change) -> str:
    kept = change.facts.file_type in _KEPT_FORMATS and output_type(change).name == "uint8"
    return change.facts.file_type if kept else "PNG"


def output_name(path: str, name: str, change: Change) -> str:
    if not all(isinstance(value, int) and 0 <= value < 1 << 16 for value in change.table.values()):
        raise ScanError(f"{path} cannot hold its new values: a PNG holds whole numbers from 0 to 65,535.")
    stem, extension = posixpath.splitext(name)
    same = _format(change) == change.facts.file_type or extension.lower() == ".png"
    return name if same else stem + ".png"


def kept_palette(pixels: Array, change: Change) -> bytes | None:
    # Under a gray `read_as`, a palette would change the values again.
    harmless = change.facts.decoded in (None, change.facts.stored) and pixels.dtype.name == "uint8"
    return change.facts.palette if harmless else None


def to_image(pixels: Array, change: Change) -> Image.Image:
    image = Image.fromarray(pixels)
    if palette := kept_palette(pixels, change):
        image.putpalette(palette.ljust(3 * (int(pixels.max()) + 1), b"\0"))
    return image


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    pixels = repaired_pixels(original, change)
    image = to_image(pixels if pixels.dtype.name == "uint8" else pixels.astype("uint16"), change)
    # For a GIF, optimizing renumbers the palette.
    image.save(output, _format(change), optimize=False)
