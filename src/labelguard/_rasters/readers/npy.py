"""NumPy's .npy files. Nothing is ever unpickled."""

import io
from tokenize import TokenError
from typing import BinaryIO

from numpy.lib import format as npy_format

from labelguard._model.facts import ImageFacts
from labelguard._model.request import Request, Unreadable
from labelguard._rasters.raster import Raster
from labelguard._rasters.readers.flat import Flat, open_flat, require_whole

_MAX_HEADER_BYTES = 10_000


def parse_header(file: BinaryIO) -> Flat:
    """Return the array's layout, and leave the file at its first value."""
    try:
        if npy_format.read_magic(file) == (1, 0):
            length_field = file.read(2)
            parse = npy_format.read_array_header_1_0
        else:
            length_field = file.read(4)
            parse = npy_format.read_array_header_2_0
        # NumPy would read whatever length the file claims before it refuses a long one.
        length = min(int.from_bytes(length_field, "little"), _MAX_HEADER_BYTES)
        shape, by_column, dtype = parse(io.BytesIO(length_field + file.read(length)))
    except (ValueError, SyntaxError, TokenError, TypeError, RecursionError):
        raise Unreadable("has a NumPy header that is damaged or cut short") from None
    return Flat("NumPy", shape, dtype, "F" if by_column else "C")


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    flat = parse_header(file)
    # Pickled objects have no fixed length.
    if not flat.dtype.hasobject:
        require_whole(flat, file)
    return flat.image_facts()


def open_mask(file: BinaryIO, request: Request) -> Raster:
    return open_flat(parse_header(file), file, request)
