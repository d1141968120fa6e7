"""NRRD files, indexed x, y, z as pynrrd gives them.

pynrrd reads only the header here, because it would inflate all the pixels at once.
"""

import io
import math
from typing import Any, BinaryIO

import numpy as np

from labelguard._model.facts import Form, Grid, ImageFacts
from labelguard._model.request import TRUNCATED, NeedsExtra, Request, Unreadable
from labelguard._model.shapes import without
from labelguard._rasters.channels import channels_last
from labelguard._rasters.detached import data_name, header_lines, open_data
from labelguard._rasters.raster import Raster, slabs
from labelguard._rasters.readers.flat import Codec, Flat, admit, bytes_left, open_flat, require_whole
from labelguard._rasters.readers.grids import LPS_TO_RAS, make_grid

END_OF_HEADER = r"\s*$"
_CODECS: dict[str, Codec] = {"raw": "raw", "gzip": "gzip", "gz": "gzip", "bzip2": "bzip2", "bz2": "bzip2"}
_TEXT = ("ascii", "text", "txt")
_SPATIAL_KINDS = ("domain", "space", "time", "???", "none")
# The signs that turn the coordinates of each space into right-anterior-superior ones.
_SIGNS = {
    "ras": (1, 1, 1),
    "right-anterior-superior": (1, 1, 1),
    "las": (-1, 1, 1),
    "left-anterior-superior": (-1, 1, 1),
}
# This `byte skip` says that the pixels are the last bytes of the file.
_AT_END = -1


def parse_header(file: BinaryIO) -> tuple[dict[str, Any], Flat, int | None]:
    """Return the header's fields, the layout with all its axes, and the axis of channels if there is one."""
    try:
        import nrrd
    except ImportError:
        raise NeedsExtra("an NRRD file", "medical", "pynrrd") from None
    lines = header_lines(file, END_OF_HEADER)
    try:
        fields = nrrd.read_header(lines)
        shape = tuple(fields["sizes"].tolist())
        # Reading an empty array is the only public way to get the dtype from pynrrd.
        empty = {"endian": "little", "dimension": 1, "sizes": np.zeros(1, int), "encoding": "raw"}
        empty |= {key: fields[key] for key in ("type", "endian") if key in fields}
        dtype = nrrd.read_data(empty, io.BytesIO()).dtype
        axis = _channel_axis(fields, shape)
        data_file = fields.get("data file", fields.get("datafile"))
        form = Form(_grid(fields, shape, axis), data_file=data_file and data_name(data_file))
        fields["encoding"] = fields["encoding"].lower()
        if fields["dimension"] != len(shape):
            raise ValueError("`dimension` and `sizes` disagree")
    except KeyError as error:
        raise Unreadable(
            f"has an NRRD header that is damaged or cut short: {error} is missing or unknown"
        ) from None
    except (nrrd.NRRDError, ValueError, IndexError, TypeError) as error:
        raise Unreadable(f"has a damaged NRRD header: {error}") from None
    return fields, Flat("NRRD", shape, dtype, "F", form=form), axis


def _is_direction(vector: Any) -> bool:
    """True if an entry of `space directions` is a vector, and not `none`."""
    return vector is not None and not np.isnan(vector).all()


def _channel_axis(fields: dict[str, Any], shape: tuple[int, ...]) -> int | None:
    """Return the first axis that is not spatial and is longer than 1, if there is one."""
    kinds = fields.get("kinds", ())
    directions = fields.get("space directions", ())
    not_spatial = [axis for axis, kind in enumerate(kinds) if kind.lower() not in _SPATIAL_KINDS]
    not_spatial += [axis for axis, vector in enumerate(directions) if not _is_direction(vector)]
    for axis in not_spatial:
        if shape[axis] > 1 and len(shape) > 1:
            return axis
    return None


def _spatial_shape(shape: tuple[int, ...], channel_axis: int | None) -> tuple[int, ...]:
    if channel_axis is None:
        return shape
    return without(shape, channel_axis)


def _grid(fields: dict[str, Any], shape: tuple[int, ...], channel_axis: int | None) -> Grid | None:
    """Return where the pixels lie in the world, or None if the header does not say."""
    if "space directions" in fields:
        size = []
        steps = []
        for length, vector in zip(shape, fields["space directions"]):
            if _is_direction(vector):
                size.append(length)
                steps.append(vector)
    elif "spacings" in fields:
        size = list(_spatial_shape(shape, channel_axis))
        steps = list(np.diag([spacing for spacing in fields["spacings"] if math.isfinite(spacing)]))
    else:
        return None
    # Without a space, ITK reads the numbers as its own left-posterior-superior coordinates.
    signs = _SIGNS.get(fields.get("space", "").lower().removesuffix("-time"), LPS_TO_RAS)
    return make_grid(size, fields.get("space origin", (0, 0, 0)), steps, signs)


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    fields, flat, axis = parse_header(file)
    data, skip = _find_pixels(file, fields, flat)
    if fields["encoding"] in _TEXT:
        _from_text(flat, data, request)
    elif fields["encoding"] in _CODECS and skip >= 0:
        require_whole(flat, data, _CODECS[fields["encoding"]], skip)
    channels = 1 if axis is None else flat.shape[axis]
    return ImageFacts(
        _spatial_shape(flat.shape, axis), 1, "NRRD", flat.form.grid, channels, is_float=flat.dtype.kind == "f"
    )


def _find_pixels(file: BinaryIO, fields: dict[str, Any], flat: Flat) -> tuple[BinaryIO, int]:
    """Return the file that holds the pixels, at the start of its data, and the bytes to skip in those."""
    data = file
    if flat.form.data_file:
        data = open_data(file, flat.form.data_file)
    for _ in range(fields.get("line skip", fields.get("lineskip", 0))):
        if not data.readline():
            raise Unreadable(TRUNCATED)
    skip = fields.get("byte skip", fields.get("byteskip", 0))
    if skip == _AT_END and fields["encoding"] == "raw":
        skip = max(0, bytes_left(data) - flat.size)
    return data, skip


def open_mask(file: BinaryIO, request: Request) -> Raster:
    fields, flat, axis = parse_header(file)
    data, skip = _find_pixels(file, fields, flat)
    encoding = fields["encoding"]
    if encoding in _TEXT:
        raster = _from_text(flat, data, request)
    elif encoding in _CODECS and skip >= 0:
        raster = open_flat(flat, data, request, _CODECS[encoding], skip, exact=True)
    else:
        raise Unreadable(
            f"is a valid NRRD file whose encoding ({encoding}, byte skip {skip}) is not supported"
        )
    if axis is None:
        return raster
    return channels_last(raster, axis, request)


def _from_text(flat: Flat, data: BinaryIO, request: Request) -> Raster:
    """Read pixels that are written as decimal numbers."""
    admit(flat, request, bytes_left(data) * flat.dtype.itemsize, "raw")
    request.reserve(32 * bytes_left(data))
    # In the declared type, a number that does not fit would wrap around.
    wide_type = np.float64 if flat.dtype.kind == "f" else np.int64
    try:
        pixels = np.array(data.read().split()).astype(wide_type).reshape(flat.shape, order="F")
    except ValueError as error:
        raise Unreadable(f"is damaged or cut short: {error}") from None
    return Raster(flat.shape, pixels.dtype.name, "NRRD", slabs(pixels, (0,) * pixels.ndim), form=flat.form)
