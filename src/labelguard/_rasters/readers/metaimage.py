"""MetaImage (.mha and .mhd), as SimpleITK gives it: indexed z, y, x.

The libraries for this format want a local path, and read the whole volume at once. Its header is a few
`Key = value` lines, and the tests compare this reader with SimpleITK.
"""

import os
from typing import BinaryIO, Literal

import numpy as np

from labelguard._model.facts import Form, Grid, ImageFacts
from labelguard._model.request import Request, Unreadable
from labelguard._rasters.detached import data_name, header_lines, open_data
from labelguard._rasters.raster import Raster
from labelguard._rasters.readers.ends import ends_in_zeros
from labelguard._rasters.readers.flat import Codec, Flat, bytes_left, open_flat, require_whole
from labelguard._rasters.readers.grids import LPS_TO_RAS, make_grid

END_OF_HEADER = r"\s*ElementDataFile\s*="
TYPES = {
    "MET_CHAR": "int8",
    "MET_UCHAR": "uint8",
    "MET_SHORT": "int16",
    "MET_USHORT": "uint16",
    "MET_INT": "int32",
    "MET_UINT": "uint32",
    "MET_LONG": "int32",
    "MET_ULONG": "uint32",
    "MET_LONG_LONG": "int64",
    "MET_ULONG_LONG": "uint64",
    "MET_FLOAT": "float32",
    "MET_DOUBLE": "float64",
}
_Fields = dict[str, str]


def read_fields(file: BinaryIO) -> _Fields:
    """Return the header's `Key = value` lines, and leave the file after the last one."""
    pairs = (os.fsdecode(line).partition("=") for line in header_lines(file, END_OF_HEADER))
    return {key.strip(): value.strip() for key, equals, value in pairs if equals}


def is_set(fields: _Fields, *keys: str) -> bool:
    """True if any of these fields is true."""
    return any(fields.get(key, "").lower().startswith(("t", "1")) for key in keys)


def codec_of(fields: _Fields) -> Codec:
    """Return how the pixels are compressed."""
    if is_set(fields, "CompressedData"):
        return "zlib"
    return "raw"


def _numbers(fields: _Fields, *keys: str) -> list[float]:
    """Return the numbers in the first of these fields that the header has."""
    for key in keys:
        if key in fields:
            return [float(word) for word in fields[key].split()]
    return []


def _grid(fields: _Fields, size: list[int]) -> Grid:
    """Return where the pixels lie in the world."""
    axes = len(size)
    spacing = _numbers(fields, "ElementSpacing", "ElementSize") or [1.0] * axes
    matrix = _numbers(fields, "TransformMatrix", "Rotation", "Orientation") or np.eye(axes)
    directions = np.reshape(matrix, (axes, axes))
    origin = _numbers(fields, "Offset", "Position", "Origin") or [0.0] * axes
    steps = directions * np.array(spacing[:axes])[:, None]
    return make_grid(size, origin, steps, LPS_TO_RAS)


def _describe(fields: _Fields) -> tuple[Flat, int]:
    """Return the layout and `HeaderSize`: the offset of the pixels, or negative if they end the file."""
    try:
        size = [int(word) for word in fields["DimSize"].split()][: int(fields["NDims"])]
        big_endian = is_set(fields, "BinaryDataByteOrderMSB", "ElementByteOrderMSB")
        byte_order: Literal[">", "<"] = ">" if big_endian else "<"
        dtype = np.dtype(TYPES[fields["ElementType"].removesuffix("_ARRAY")])
        flat = Flat("MetaImage", tuple(size[::-1]), dtype.newbyteorder(byte_order))
        flat.channels = int(fields.get("ElementNumberOfChannels", 1))
        data_file = None
        if fields["ElementDataFile"].upper() != "LOCAL":
            data_file = data_name(fields["ElementDataFile"])
        flat.form = Form(_grid(fields, size), data_file=data_file)
        return flat, int(fields.get("HeaderSize", 0))
    except KeyError as error:
        raise Unreadable(
            f"has a MetaImage header that is damaged or cut short: {error} is missing or unknown"
        ) from None
    except ValueError as error:
        raise Unreadable(f"has a damaged MetaImage header: {error}") from None


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    fields = read_fields(file)
    flat, skip = _describe(fields)
    data = _find_pixels(file, flat, skip)
    start = data.tell()
    # zlib does not end with a length, but ITK writes that of the compressed data into the header.
    has_its_length = fields.get("CompressedDataSize") == str(bytes_left(data)) and not ends_in_zeros(data)
    if not has_its_length and not _is_text(fields):
        data.seek(start)
        require_whole(flat, data, codec_of(fields))
    return flat.image_facts()


def open_mask(file: BinaryIO, request: Request) -> Raster:
    fields = read_fields(file)
    flat, skip = _describe(fields)
    if _is_text(fields):
        raise Unreadable("is a valid MetaImage with its pixels as text, which is not supported")
    return open_flat(flat, _find_pixels(file, flat, skip), request, codec_of(fields))


def _is_text(fields: _Fields) -> bool:
    return "BinaryData" in fields and not is_set(fields, "BinaryData")


def _find_pixels(file: BinaryIO, flat: Flat, skip: int) -> BinaryIO:
    """Return the file that holds the pixels, at their start."""
    data = file
    if flat.form.data_file:
        data = open_data(file, flat.form.data_file)
    if skip > 0:
        data.seek(skip)
    elif skip < 0:
        data.seek(data.tell() + max(0, bytes_left(data) - flat.size))
    return data
