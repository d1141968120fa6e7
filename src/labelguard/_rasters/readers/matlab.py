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
_HEADER_BYTES = 128
_COMPRESSED = 15  # The kind of a data element that holds a compressed variable.


def _inflated_bytes(file: BinaryIO) -> int:
    """Return the total size that the variables claim to have. SciPy reads no further than that."""
    size = file.seek(0, io.SEEK_END)
    # The header's last two bytes tell the byte order.
    file.seek(_HEADER_BYTES - 2)
    byte_order = "<" if file.read(2) == b"IM" else ">"
    tag = struct.Struct(f"{byte_order}II")
    total = 0
    try:
        while file.tell() + tag.size < size:
            kind, length = tag.unpack(file.read(tag.size))
            start = file.tell()
            claimed = length
            if kind == _COMPRESSED:
                inner_tag = zlib.decompressobj().decompress(file.read(4096), tag.size)
                _, claimed = tag.unpack(inner_tag)
            if start + length > size or claimed > length * BEST_DEFLATE_RATIO:
                raise Unreadable(TRUNCATED)
            total += claimed
            file.seek(start + length)
    except (struct.error, zlib.error):
        raise Unreadable("is a MATLAB file that is damaged or cut short") from None
    return total


def load(file: BinaryIO, request: Request, *, matlab_types: bool = False) -> dict[str, Any]:
    """Return the file's variables. With `matlab_types`, arrays get MATLAB's dtype, not the stored one."""
    if file.read(10) == b"MATLAB 7.3":
        raise Unreadable("is a valid MATLAB 7.3 file, which is not supported: save it with -v7")
    try:
        from scipy.io import loadmat
    except ImportError:
        raise NeedsExtra("a MATLAB file", "matlab", "scipy") from None
    needed = _inflated_bytes(file)
    if needed > 8 * request.max_pixels + MAX_SPARE_BYTES:
        raise TooLarge(f"inflates to {needed:,} bytes, and `max_pixels` is {request.max_pixels:,}")
    # More than LIGHT_BYTES sends the file to a helper process: SciPy's native reader trusts its input.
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
    """Yield each array of numbers as its key, its holder and its name there. A struct's field is `a.b`."""
    # The holder is the file's dict of variables, or a struct, which SciPy gives as a NumPy record.
    names = holder if isinstance(holder, dict) else holder.dtype.names
    for name in names:
        value = holder[name]
        if not isinstance(value, np.ndarray):
            continue
        if value.dtype.names and value.size == 1:
            yield from arrays(value.flat[0], f"{prefix}{name}.")
        elif value.dtype.kind in "biufc":
            yield prefix + name, holder, name


def _chosen_array(file: BinaryIO, request: Request) -> tuple[str, Array]:
    """Return the key and the values of the array to read."""
    found = {key: holder[name] for key, holder, name in arrays(load(file, request))}
    key = choose_key({key: array.shape for key, array in found.items()}, request, _SBD_KEY)
    return key, found[key]


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    _, pixels = _chosen_array(file, request)
    return ImageFacts(pixels.shape, 1, "MATLAB")


def open_mask(file: BinaryIO, request: Request) -> Raster:
    key, pixels = _chosen_array(file, request)
    require_numbers(pixels.dtype)
    request.admit(pixels.shape)
    blocks = slabs(pixels, (0,) * pixels.ndim)
    return Raster(pixels.shape, pixels.dtype.name, "MATLAB", blocks, form=Form(key=key))
