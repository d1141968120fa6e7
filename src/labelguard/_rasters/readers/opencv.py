"""The gray that OpenCV reads from those files for which Pillow's values do not tell it.

Each function takes the raster that Pillow gave, and returns it or one of gray levels. The tests compare them
with OpenCV.
"""

import math
import re
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from msgspec.structs import replace as replace_fields
from PIL import Image

from labelguard._model.config import INDEX_OR_GRAY
from labelguard._model.request import NeedsExtra, Request, Unreadable
from labelguard._rasters import libpng
from labelguard._rasters.decoders import opencv_file_gray
from labelguard._rasters.raster import Array, Raster, assembled, slabs
from labelguard._rasters.readers import pillow, tiff_extra, tiff_tags
from labelguard._rasters.readers.png_chunks import GRAY_ALPHA, Png

_BYTES_PER_PIXEL = 96
"""Enough for a few copies of a color picture in 64-bit numbers."""
_NETPBM_HEADER = re.compile(rb"P([2356])(?:(?:\s|#[^\r\n]*[\r\n])+(\d+)){3}\s")

# TIFF tags, and their values.
_BITS = 258
_PHOTOMETRIC = 262
_WHITE_IS_ZERO = 0
_EXTRA_SAMPLES = 338
_PREMULTIPLIED = (1,)
_PLAIN_ALPHA = (2,)


def _keeps_depth(request: Request) -> bool:
    """True if the loader asks OpenCV for all 16 bits."""
    return request.read_as == INDEX_OR_GRAY


def _reserve(raster: Raster, request: Request) -> None:
    request.reserve(math.prod(raster.shape) * _BYTES_PER_PIXEL)


def _as_gray(raster: Raster, levels: Array, dtype: str, request: Request) -> Raster:
    """Return the raster with these gray levels for pixels."""
    form = replace_fields(raster.form, read_as=request.read_as)
    blocks = slabs(levels.astype(dtype), (0, 0))
    return replace(raster, dtype=dtype, channels=1, blocks=blocks, form=form)


def _weighed(pixels: Array) -> Array:
    """Return the gray levels that OpenCV's own file readers give these colors."""
    red, green, blue = np.moveaxis(pixels[..., :3].astype(np.int64), -1, 0)
    return np.asarray(opencv_file_gray(red, green, blue))


def deep_png(raster: Raster, png: Png, orientation: int, request: Request) -> Raster:
    """Read a PNG with several channels of 16 bits, of which Pillow keeps only the high bytes."""
    _reserve(raster, request)
    rows = b"".join(png.data)

    def unpacked(mode: str, layout: str) -> Array:
        with pillow.decoding():
            image = Image.frombytes(mode, (png.width, png.height), rows, "zip", layout, int(png.interlaced))
        if orientation in pillow.TURNS:
            image = image.transpose(pillow.TURNS[orientation])
        return np.asarray(image, np.int64)

    if png.color_type == GRAY_ALPHA:
        four_bytes = unpacked("RGBA", "RGBA")
        levels = four_bytes[..., 0] << 8 | four_bytes[..., 1]
    else:
        mode = "RGBA"[: png.channels]
        # Told the wrong byte order, Pillow keeps the low bytes.
        colors = unpacked(mode, f"{mode};16B") << 8 | unpacked(mode, f"{mode};16L")
        levels = _deep_png_gray(colors[..., :3], png.gamma, _keeps_depth(request))
    return _as_gray(raster, levels, "uint16", request)


def _deep_png_gray(colors: Array, gamma: int | None, keeps_depth: bool) -> Array:
    """Return the 16-bit gray levels that libpng gives 16-bit colors."""
    weights: Array = np.array(libpng.WEIGHTS)
    powers = libpng.exponents(gamma)
    if powers is None:
        return np.asarray((colors @ weights + 0x4000) >> 15)
    # On the way to 8 bits, libpng's tables have only 11.
    dropped = 0 if keeps_depth else 5
    top = 0xFFFF >> dropped

    def raised(levels: Array, power: float) -> Array:
        table = np.floor(0xFFFF * (np.arange(top + 1) / top) ** power + 0.5)
        return np.asarray(table.astype(np.int64)[levels >> dropped])

    weighed = raised((raised(colors, powers[0]) @ weights + 0x4000) >> 15, powers[1])
    grays = colors[..., 0]
    if not keeps_depth:
        bounds = ((np.arange(255) * 257 + 128) * top + 0x8000) // 0xFFFF
        grays = np.searchsorted(bounds, grays >> dropped) * 257
    return np.where((colors == colors[..., :1]).all(axis=-1), grays, weighed)


def netpbm(raster: Raster, file: BinaryIO, request: Request) -> Raster:
    """Read a PGM or PPM whose maximum is not 255. Pillow stretches its values, and OpenCV mostly does not."""
    file.seek(0)
    content = file.read()
    header = _NETPBM_HEADER.match(content)
    if not header or int(header[2]) == 255:
        return raster
    _reserve(raster, request)
    maximum = int(header[2])
    count = math.prod(raster.shape) * raster.channels
    body = content[header.end() :]
    with pillow.decoding():
        if header[1] in b"56":
            values = np.frombuffer(body, ">u2" if maximum > 255 else "u1", count).astype(np.int64)
        else:
            values = np.array(re.sub(rb"#[^\r\n]*", b"", body).split()[:count]).astype(np.int64)
            if maximum < 255:
                values = values * 255 // maximum
        pixels = values.reshape(*raster.shape, raster.channels)
    dtype = "uint8"
    if maximum > 255 and _keeps_depth(request):
        dtype = "uint16"
    elif maximum > 255:
        pixels >>= 8
    levels = _weighed(pixels) if raster.channels > 1 else pixels[..., 0]
    return _as_gray(raster, levels, dtype, request)


def tiff_page(raster: Raster, image: Any, file: BinaryIO, request: Request) -> Raster:
    """Read a TIFF's first page. On the way to 8 bits, libtiff applies alpha and inverts white-is-zero."""
    tags = image.tag_v2
    is_deep = max(tags.get(_BITS, (1,))) == 16
    alpha = tuple(tags.get(_EXTRA_SAMPLES, ()))
    if is_deep and raster.channels > 2:
        return _deep_color_tiff(raster, file, alpha, request)
    inverted = tags.get(_PHOTOMETRIC) == _WHITE_IS_ZERO
    is_signed = raster.dtype == "int32"
    if is_deep and raster.channels == 1 and (inverted or is_signed) and not _keeps_depth(request):
        _reserve(raster, request)
        high_bytes = assembled(raster).astype(np.uint16) >> 8
        return _as_gray(raster, 255 - high_bytes if inverted else high_bytes, "uint8", request)
    if image.mode == "RGBA" and alpha in (_PREMULTIPLIED, _PLAIN_ALPHA) and image.getextrema()[3][0] < 255:
        _reserve(raster, request)
        # Pillow has divided premultiplied colors by their alpha, rounding down, which rounding up undoes.
        rounding = 254 if alpha == _PREMULTIPLIED else 127
        return _as_gray(raster, _weighed(_times_alpha(assembled(raster), rounding)), "uint8", request)
    return raster


def _times_alpha(pixels: Array, rounding: int = 127) -> Array:
    return np.asarray((pixels[..., :3].astype(np.int64) * pixels[..., 3:4] + rounding) // 255)


def _deep_color_tiff(raster: Raster, file: BinaryIO, alpha: tuple[int, ...], request: Request) -> Raster:
    reader = tiff_extra.with_tifffile()
    if reader is None:
        raise NeedsExtra("a TIFF with 16 bits for each color", "tiff", "tifffile imagecodecs")
    _reserve(raster, request)
    with reader.reading():
        page = reader.open_tiff(file).pages[0]
        if tiff_tags.orientation(page.tags.valueof) != 1:
            raise Unreadable(
                "is a valid TIFF, turned and with 16 bits for each color, which is not supported"
            )
        pixels = np.moveaxis(page.asarray(squeeze=False, maxworkers=1), 0, -1).reshape(*raster.shape, -1)
    if _keeps_depth(request):
        return _as_gray(raster, _weighed(pixels), "uint16", request)
    pixels = (pixels.astype(np.int64) + 128) // 257
    if alpha == _PLAIN_ALPHA:
        pixels = _times_alpha(pixels)
    return _as_gray(raster, _weighed(pixels), "uint8", request)
