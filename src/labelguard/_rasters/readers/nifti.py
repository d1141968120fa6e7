"""NIfTI-1 and NIfTI-2, as nibabel gives them: indexed x, y, z, with the header's scale applied."""

import gzip
import io
import logging
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from labelguard._model.facts import Form, ImageFacts
from labelguard._model.request import NeedsExtra, Request, Unreadable
from labelguard._rasters.raster import Raster
from labelguard._rasters.readers.flat import Codec, Flat, inflating, open_flat
from labelguard._rasters.readers.grids import make_grid
from labelguard._storage.ranged import HEADER_BYTES

_VERSION_1, _VERSION_2 = 348, 540
_SILENT = logging.Logger("nibabel's remarks on headers", logging.CRITICAL + 1)


def codec_of(file: BinaryIO) -> Codec:
    file.seek(0)
    signature = file.read(2)
    file.seek(0)
    return "gzip" if signature == b"\x1f\x8b" else "raw"


def parse_header(file: BinaryIO) -> Any:
    with inflating():
        # The faster gzip reader would fetch half a megabyte for these few bytes.
        packed, head = codec_of(file) == "gzip", io.BytesIO(file.read(HEADER_BYTES))
        block = (gzip.GzipFile(fileobj=head) if packed else head).read(_VERSION_2)
    file.seek(0)
    length = min(int.from_bytes(block[:4], "little"), int.from_bytes(block[:4], "big"))
    if length not in (_VERSION_1, _VERSION_2):
        twice = ": it was compressed twice" if block.startswith(b"\x1f\x8b") else ""
        raise Unreadable(f"is a gzip file that holds no NIfTI volume{twice}")
    if len(block) < length:
        raise Unreadable("is truncated: it ends within its header")
    try:
        import nibabel
    except ImportError:
        raise NeedsExtra("a NIfTI file", "medical", "nibabel") from None
    kind: Any = nibabel.Nifti1Header if length == _VERSION_1 else nibabel.Nifti2Header
    header = kind(block[:length], check=False)
    if header["magic"] != kind.single_magic:
        raise Unreadable("is the header of an Analyze pair, which is not supported: save it as .nii.gz")
    return header


def data_offset(header: Any) -> int:
    return int(max(header.get_data_offset(), header.single_vox_offset))


def _describe(file: BinaryIO) -> tuple[Flat, int, float, float]:
    header = parse_header(file)
    try:
        header.check_fix(_SILENT)
        shape, dtype, affine = header.get_data_shape(), header.get_data_dtype(), header.get_best_affine()
        (slope, intercept), offset = header.get_slope_inter(), data_offset(header)
    # nibabel's errors share no base class.
    except Exception as error:
        raise Unreadable(f"has a damaged NIfTI header: {error}") from None
    form = Form(make_grid(shape, affine[:3, 3], affine[:3, :3].T))
    if dtype.names:
        return Flat("NIfTI", shape, np.dtype("uint8"), "F", len(dtype.names), form), offset, 1, 0
    return Flat("NIfTI", shape, dtype, "F", form=form), offset, slope or 1, intercept or 0


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    return _describe(file)[0].image_facts()


def open_mask(file: BinaryIO, request: Request) -> Raster:
    flat, offset, slope, intercept = _describe(file)
    raster = open_flat(flat, file, request, codec_of(file), offset)
    if (slope, intercept) == (1, 0):
        return raster
    scaled = ((origin, block.astype(np.float64) * slope + intercept) for origin, block in raster.blocks)
    return replace(raster, dtype="float64", blocks=scaled)
