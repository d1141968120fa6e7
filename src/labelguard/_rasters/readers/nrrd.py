"""NRRD, as pynrrd gives it: indexed x, y, z. It reads the header, but would inflate all pixels at once."""

import io
import math
from typing import Any, BinaryIO

import numpy as np

from labelguard._model.facts import Form, Grid, ImageFacts
from labelguard._model.request import TRUNCATED, NeedsExtra, Request, Unreadable
from labelguard._model.shapes import without
from labelguard._rasters.channels import channels_last
from labelguard._rasters.detached import header_lines, open_data
from labelguard._rasters.raster import Raster, slabs
from labelguard._rasters.readers.flat import Codec, Flat, admit, bytes_left, open_flat
from labelguard._rasters.readers.grids import LPS_TO_RAS, make_grid

END_OF_HEADER = r"\s*$"
_CODECS: dict[str, Codec] = {"raw": "raw", "gzip": "gzip", "gz": "gzip", "bzip2": "bzip2", "bz2": "bzip2"}
_TEXT = ("ascii", "text", "txt")
_SPATIAL_KINDS = ("domain", "space", "time", "???", "none")
_SIGNS = {"ras": (1, 1, 1), "right-anterior-superior": (1, 1, 1), "las": (-1, 1, 1)}
_SIGNS["left-anterior-superior"] = _SIGNS["las"]


def parse_header(file: BinaryIO) -> tuple[dict[str, Any], Flat, int | None]:
    """The fields, the array with all its axes, and the axis that holds channels."""
    try:
        import nrrd
    except ImportError:
        raise NeedsExtra("an NRRD file", "medical", "pynrrd") from None
    lines = header_lines(file, END_OF_HEADER)
    try:
        fields = nrrd.read_header(lines)
        shape = tuple(fields["sizes"].tolist())
        # An empty array of this type is pynrrd's public way to name the type.
        blank = {key: fields[key] for key in ("type", "endian") if key in fields}
        blank = {"endian": "little", **blank, "dimension": 1, "sizes": np.zeros(1, int), "encoding": "raw"}
        dtype = nrrd.read_data(blank, io.BytesIO()).dtype
        axis = _channel_axis(fields, shape)
        form = Form(_grid(fields, shape, axis), data_file=fields.get("data file", fields.get("datafile")))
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
    return vector is not None and not np.isnan(vector).all()


def _channel_axis(fields: dict[str, Any], shape: tuple[int, ...]) -> int | None:
    others = [i for i, kind in enumerate(fields.get("kinds", ())) if kind.lower() not in _SPATIAL_KINDS]
    others += [i for i, vector in enumerate(fields.get("space directions", ())) if not _is_direction(vector)]
    return next((axis for axis in others if shape[axis] > 1 and len(shape) > 1), None)


def _grid(fields: dict[str, Any], shape: tuple[int, ...], channel_axis: int | None) -> Grid | None:
    if "space directions" in fields:
        spatial = [(n, v) for n, v in zip(shape, fields["space directions"]) if _is_direction(v)]
        size, steps = [n for n, _ in spatial], [vector for _, vector in spatial]
    elif "spacings" in fields:
        size = list(shape if channel_axis is None else without(shape, channel_axis))
        steps = list(np.diag([spacing for spacing in fields["spacings"] if math.isfinite(spacing)]))
    else:
        return None
    # Without a space, ITK takes the numbers for its own.
    signs = _SIGNS.get(fields.get("space", "").lower().removesuffix("-time"), LPS_TO_RAS)
    return make_grid(size, fields.get("space origin", (0, 0, 0)), steps, signs)


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    _, flat, axis = parse_header(file)
    if flat.form.data_file:
        open_data(file, flat.form.data_file)
    return ImageFacts(flat.shape if axis is None else without(flat.shape, axis), 1, "NRRD", flat.form.grid)


def open_mask(file: BinaryIO, request: Request) -> Raster:
    fields, flat, axis = parse_header(file)
    data = open_data(file, flat.form.data_file) if flat.form.data_file else file
    for _ in range(fields.get("line skip", fields.get("lineskip", 0))):
        if not data.readline():
            raise Unreadable(TRUNCATED)
    encoding, skip = fields["encoding"], fields.get("byte skip", fields.get("byteskip", 0))
    if skip == -1 and encoding == "raw":
        skip = max(0, bytes_left(data) - flat.size)
    if encoding in _TEXT:
        raster = _from_text(flat, data, request)
    elif encoding in _CODECS and skip >= 0:
        raster = open_flat(flat, data, request, _CODECS[encoding], skip, exact=True)
    else:
        raise Unreadable(
            f"is a valid NRRD file whose encoding ({encoding}, byte skip {skip}) is not supported"
        )
    return raster if axis is None else channels_last(raster, axis, request)


def _from_text(flat: Flat, data: BinaryIO, request: Request) -> Raster:
    admit(flat, request, bytes_left(data) * flat.dtype.itemsize, "raw")
    request.reserve(32 * bytes_left(data))
    try:
        # In the declared type, a number that does not fit would wrap around.
        wide = np.array(data.read().split()).astype(np.float64 if flat.dtype.kind == "f" else np.int64)
        pixels = wide.reshape(flat.shape, order="F")
    except ValueError as error:
        raise Unreadable(f"is damaged or cut short: {error}") from None
    return Raster(flat.shape, pixels.dtype.name, "NRRD", slabs(pixels, (0,) * pixels.ndim), form=flat.form)
