"""What each `read_as` makes of a stored value. The tests hold these against Pillow and OpenCV."""

from collections.abc import Callable

from labelguard._model.config import ReadAs
from labelguard._model.request import Unreadable
from labelguard._model.value_map import Value

Decoder = Callable[[Value], Value]
_Gray = Callable[[int, int, int], int]


def pillow_gray(red: int, green: int, blue: int) -> int:
    return (19595 * red + 38470 * green + 7471 * blue + 0x8000) >> 16


def libpng_gray(red: int, green: int, blue: int) -> int:
    """OpenCV leaves PNGs to libpng, which truncates."""
    return (9797 * red + 19234 * green + 3737 * blue) >> 15


def _opencv_file_gray(red: int, green: int, blue: int) -> int:
    return (4899 * red + 9617 * green + 1868 * blue + 0x2000) >> 14


def _opencv_converted_gray(red: int, green: int, blue: int) -> int:
    return (9798 * red + 19235 * green + 3735 * blue + 0x4000) >> 15


_OPENCV_GRAYS: dict[str, _Gray] = {
    "PNG": libpng_gray,
    "WEBP": _opencv_converted_gray,
    "GIF": _opencv_converted_gray,
}


def decoder_for(
    read_as: ReadAs, file_type: str, dtype: str, channels: int, palette: bytes | None
) -> Decoder | None:
    """None when values stay as they are stored."""
    if read_as == "raw" or (read_as != "color" and dtype == "uint8" and channels == 1 and not palette):
        return None
    if channels > 4 or (channels > 1 and dtype != "uint8"):
        raise Unreadable(f"has {channels} channels of {dtype}, which `read_as: {read_as}` cannot decode")
    if read_as == "opencv-gray" and dtype not in ("bool", "uint8", "uint16"):
        raise Unreadable(f"is a valid file of {dtype} values, which OpenCV cannot read as gray")

    def color(value: Value) -> tuple[int, int, int]:
        if palette is not None:
            red, green, blue = palette[3 * int(value) : 3 * int(value) + 3].ljust(3, b"\0")
        elif channels >= 3:
            red, green, blue = int(value).to_bytes(channels, "big")[:3]
        elif channels == 2 or (read_as == "opencv-gray" and dtype == "uint16"):
            red = green = blue = int(value) >> 8
        else:
            level = float(value) * 255 if dtype == "bool" else float(value)
            red = green = blue = int(min(level, 255)) if level > 0 else 0
        return red, green, blue

    if read_as == "color":
        return lambda value: int.from_bytes(bytes(color(value)), "big")
    gray = pillow_gray if read_as == "pillow-gray" else _OPENCV_GRAYS.get(file_type, _opencv_file_gray)
    return lambda value: gray(*color(value))
