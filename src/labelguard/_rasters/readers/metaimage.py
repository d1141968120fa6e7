"""MetaImage (.mha and .mhd), as SimpleITK gives it: indexed z, y, x.

The libraries for this format want a local path, and read the whole volume at once. Its header is a few
`Key = value` lines, and the tests hold this reader against SimpleITK.
"""

import os
from typing import BinaryIO

import numpy as np

from labelguard._model.facts import Form, Grid, ImageFacts
from labelguard._model.request import Request, Unreadable
from labelguard._rasters.detached import header_lines, open_data
from labelguard._rasters.raster import Raster
from labelguard._rasters.readers.flat import Flat, bytes_left, open_flat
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
    pairs = (os.fsdecode(line).partition("=") for line in header_lines(file, END_OF_HEADER))
    return {key.strip(): value.strip() for key, equals, value in pairs if equals}


def is_set(fields: _Fields, *keys: str) -> bool:
    return any(fields.get(key, "").lower().startswith(("t", "1")) for key in keys)


def _numbers(fields: _Fields, *keys: str) -> list[float]:
    return next(([float(word) for word in fields[key].split()] for key in keys if key in fields), [])


def _grid(fields: _Fields, size: list[int]) -> Grid:
    axes = len(size)
    spacing = _numbers(fields, "ElementSpacing", "ElementSize") or [1.0] * axes
    turn = np.reshape(
        _numbers(fields, "TransformMatrix", "Rotation", "Orientation") or np.eye(axes), (axes, axes)
    )
    origin = _numbers(fields, "Offset", "Position", "Origin") or [0.0] * axes
    return make_grid(size, origin, turn * np.array(spacing[:axes])[:, None], LPS_TO_RAS)


def _describe(fields: _Fields) -> tuple[Flat, int]:
    try:
        size = [int(word) for word in fields["DimSize"].split()][: int(fields["NDims"])]
        big_endian = is_set(fields, "BinaryDataByteOrderMSB", "ElementByteOrderMSB")
        dtype = np.dtype(TYPES[fields["ElementType"].removesuffix("_ARRAY")])
        flat = Flat("MetaImage", tuple(size[::-1]), dtype.newbyteorder(">" if big_endian else "<"))
        flat.channels = int(fields.get("ElementNumberOfChannels", 1))
        data_file = None if fields["ElementDataFile"].upper() == "LOCAL" else fields["ElementDataFile"]
        flat.form = Form(_grid(fields, size), data_file=data_file)
        return flat, int(fields.get("HeaderSize", 0))
    except KeyError as error:
        raise Unreadable(
            f"has a MetaImage header that is damaged or cut short: {error} is missing or unknown"
        ) from None
    except ValueError as error:
        raise Unreadable(f"has a damaged MetaImage header: {error}") from None


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    flat, _ = _describe(read_fields(file))
    if flat.form.data_file:
        open_data(file, flat.form.data_file)
    return flat.image_facts()


def open_mask(file: BinaryIO, request: Request) -> Raster:
    fields = read_fields(file)
    flat, skip = _describe(fields)
    if "BinaryData" in fields and not is_set(fields, "BinaryData"):
        raise Unreadable("is a valid MetaImage with its pixels as text, which is not supported")
    data = open_data(file, flat.form.data_file) if flat.form.data_file else file
    if skip:
        data.seek(skip if skip > 0 else data.tell() + max(0, bytes_left(data) - flat.size))
    return open_flat(flat, data, request, "zlib" if is_set(fields, "CompressedData") else "raw")
