"""MATLAB files up to version 7, through SciPy. SBD keeps its masks in these."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from labelguard._base.errors import ScanError
from labelguard._model.facts import Form, ImageFacts
from labelguard._model.request import LIGHT_BYTES, TRUNCATED, NeedsExtra, Request, TooLarge, Unreadable
from labelguard._rasters.raster import Array, Raster, slabs
from labelguard._rasters.readers.flat import BEST_DEFLATE_RATIO, MAX_SPARE_BYTES, require_numbers
from labelguard._rasters.readers.keys import choose_key

_SBD_KEY = "GTcls.Segmentation"
_HEADER_BYTES, _COMPRESSED = 128, 15


def _inflated_bytes(file: BinaryIO) -> int:
    """What the variables say that they take. SciPy reads no further than that."""
    size, total = file.seek(0, io.SEEK_END), 0
    file.seek(_HEADER_BYTES - 2)
    tag = struct.Struct("<II" if file.read(2) == b"IM" else ">II")
    try:
        while (start := file.tell() + tag.size) < size:
            kind, length = tag.unpack(file.read(tag.size))
            claimed = length
            if kind == _COMPRESSED:
                claimed = tag.unpack(zlib.decompressobj().decompress(file.read(4096), tag.size))[1]
            if start + length > size or claimed > length * BEST_DEFLATE_RATIO:
                raise Unreadable(TRUNCATED)
            total += claimed
            file.seek(start + length)
    except (struct.error, zlib.error):
        raise Unreadable("is a MATLAB file that is damaged or cut short") from None
    return total


def load(file: BinaryIO, request: Request, *, matlab_types: bool = False) -> dict[str, Any]:
    if file.read(10) == b"MATLAB 7.3":
        raise Unreadable("is a valid MATLAB 7.3 file, which is not supported: save it with -v7")
    try:
        from scipy.io import loadmat
    except ImportError:
        raise NeedsExtra("a MATLAB file", "matlab", "scipy") from None
    needed = _inflated_bytes(file)
    if needed > 8 * request.max_pixels + MAX_SPARE_BYTES:
        raise TooLarge(f"inflates to {needed:,} bytes, and `max_pixels` is {request.max_pixels:,}")
    # Always in a helper: SciPy's reader is native code that trusts its input.
    request.reserve(max(2 * needed, LIGHT_BYTES + 1))
    file.seek(0)
    try:
        variables = loadmat(file, mat_dtype=matlab_types)
    except (MemoryError, ScanError):
        raise
    # SciPy's errors share no base class.
    except Exception as error:
        raise Unreadable(f"is a MATLAB file that is damaged or cut short: {error}") from None
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def arrays(holder: Any, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
    """Each array of numbers: its key, what holds it, and its name there. A struct's field is `a.b`."""
    for name in holder if isinstance(holder, dict) else holder.dtype.names:
        value = holder[name]
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            yield from arrays(value.flat[0], f"{prefix}{name}.")
        elif isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
            yield prefix + name, holder, name


def _chosen(file: BinaryIO, request: Request) -> tuple[str, Array]:
    found = {key: holder[name] for key, holder, name in arrays(load(file, request))}
    key = choose_key({key: array.shape for key, array in found.items()}, request, _SBD_KEY)
    return key, found[key]


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    return ImageFacts(_chosen(file, request)[1].shape, 1, "MATLAB")


def open_mask(file: BinaryIO, request: Request) -> Raster:
    key, pixels = _chosen(file, request)
    require_numbers(pixels.dtype)
    request.admit(pixels.shape)
    blocks = slabs(pixels, (0,) * pixels.ndim)
    return Raster(pixels.shape, pixels.dtype.name, "MATLAB", blocks, form=Form(key=key))
