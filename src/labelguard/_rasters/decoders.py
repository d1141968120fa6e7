"""What each `read_as` makes of a stored value. The tests compare these with Pillow and OpenCV."""

from collections.abc import Callable
from typing import Any

from labelguard._model.config import INDEX_OR_GRAY, ReadAs
from labelguard._model.request import Unreadable
from labelguard._model.value_map import Value
from labelguard._rasters import libpng

Decoder = Callable[[Value], Value]
_Gray = Callable[[int, int, int], int]


def pillow_gray(red: Any, green: Any, blue: Any) -> Any:
    """Return the gray level that Pillow's `convert("L")` gives a color, or arrays of them."""
    return (19595 * red + 38470 * green + 7471 * blue + 0x8000) >> 16


libpng_gray = libpng.gray_for(None)
"""The gray level that OpenCV gives a color in a PNG that declares no gamma."""


def opencv_file_gray(red: Any, green: Any, blue: Any) -> Any:
    """Return the gray level that most of OpenCV's file readers give a color, or arrays of them."""
    return (4899 * red + 9617 * green + 1868 * blue + 0x2000) >> 14


def _opencv_converted_gray(red: int, green: int, blue: int) -> int:
    """Return the gray level that OpenCV gives when it reads in color and then converts."""
    return (9798 * red + 19235 * green + 3735 * blue + 0x4000) >> 15


_OPENCV_GRAYS: dict[str, _Gray] = {
    "WEBP": _opencv_converted_gray,
    "GIF": _opencv_converted_gray,
}


def decoder_for(
    read_as: ReadAs,
    file_type: str,
    dtype: str,
    channels: int,
    palette: bytes | None,
    gamma: int | None = None,
) -> Decoder | None:
    """Return the function that decodes a stored value, or None if values stay as they are stored."""
    if read_as == "raw":
        return None
    if read_as == INDEX_OR_GRAY and channels == 1:
        return _ultralytics_decoder(dtype, palette)
    already_gray = dtype == "uint8" and channels == 1 and not palette
    if already_gray and read_as != "color":
        return None
    if channels > 4 or (channels > 1 and dtype != "uint8"):
        raise Unreadable(f"has {channels} channels of {dtype}, which `read_as: {read_as}` cannot decode")
    if read_as == "opencv-gray" and dtype not in ("bool", "uint8", "uint16"):
        raise Unreadable(f"is a valid file of {dtype} values, which OpenCV cannot read as gray")

    color = _color_decoder(read_as, dtype, channels, palette)
    if read_as == "color":
        return lambda value: int.from_bytes(bytes(color(value)), "big")
    gray: _Gray
    if read_as == "pillow-gray":
        gray = pillow_gray
    elif file_type == "PNG":
        gray = libpng.gray_for(gamma)
    else:
        gray = _OPENCV_GRAYS.get(file_type, opencv_file_gray)
    return lambda value: gray(*color(value))


def _ultralytics_decoder(dtype: str, palette: bytes | None) -> Decoder | None:
    """Return the decoder for one channel. Ultralytics keeps every value, except under a palette of grays."""
    if dtype.startswith("float"):
        raise Unreadable(f"is a valid file of {dtype} values, which Ultralytics cannot take for class ids")
    if not palette or not palette[0::3] == palette[1::3] == palette[2::3]:
        return None
    levels = palette[0::3].ljust(256, b"\0")
    return lambda value: levels[int(value)]


def _color_decoder(
    read_as: ReadAs, dtype: str, channels: int, palette: bytes | None
) -> Callable[[Value], tuple[int, int, int]]:
    """Return the function that gives the red, green and blue of a stored value."""

    def color(value: Value) -> tuple[int, int, int]:
        if palette is not None:
            start = 3 * int(value)
            red, green, blue = palette[start : start + 3].ljust(3, b"\0")
        elif channels >= 3:
            red, green, blue = int(value).to_bytes(channels, "big")[:3]
        elif channels == 2 or (read_as == "opencv-gray" and dtype == "uint16"):
            # The high byte is the gray of gray with alpha, and all that OpenCV keeps of 16 bits.
            red = green = blue = int(value) >> 8
        else:
            level = float(value)
            if dtype == "bool":
                level *= 255
            # Clip to a byte. NaN fails the comparison, and becomes 0.
            red = green = blue = 0
            if level > 0:
                red = green = blue = int(min(level, 255))
        return red, green, blue

    return color
