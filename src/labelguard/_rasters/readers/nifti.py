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
from labelguard._rasters.readers.flat import Codec, Flat, inflating, open_flat, require_whole
from labelguard._rasters.readers.nifti_itk import affine_grid, placement
from labelguard._storage.ranged import HEADER_BYTES

# A header starts with its own length, which tells its version.
_VERSION_1_BYTES = 348
_VERSION_2_BYTES = 540
_GZIP_SIGNATURE = b"\x1f\x8b"
_SILENT = logging.Logger("nibabel's remarks on headers", logging.CRITICAL + 1)


def codec_of(file: BinaryIO) -> Codec:
    """Return how the file is compressed, and rewind it."""
    file.seek(0)
    signature = file.read(2)
    file.seek(0)
    if signature == _GZIP_SIGNATURE:
        return "gzip"
    return "raw"


def _first_bytes(file: BinaryIO) -> bytes:
    """Return enough decompressed bytes for a header of either version."""
    with inflating():
        codec = codec_of(file)
        head = file.read(HEADER_BYTES)
        if codec == "raw":
            return head[:_VERSION_2_BYTES]
        # The faster gzip reader would fetch half a megabyte for these few bytes.
        return gzip.GzipFile(fileobj=io.BytesIO(head)).read(_VERSION_2_BYTES)


def parse_header(file: BinaryIO) -> Any:
    """Return the header as nibabel's object, and rewind the file."""
    block = _first_bytes(file)
    file.seek(0)
    # The length may be in either byte order.
    length = min(int.from_bytes(block[:4], "little"), int.from_bytes(block[:4], "big"))
    if length not in (_VERSION_1_BYTES, _VERSION_2_BYTES):
        problem = "is a gzip file that holds no NIfTI volume"
        if block.startswith(_GZIP_SIGNATURE):
            problem += ": it was compressed twice"
        raise Unreadable(problem)
    if len(block) < length:
        raise Unreadable("is truncated: it ends within its header")
    try:
        import nibabel
    except ImportError:
        raise NeedsExtra("a NIfTI file", "medical", "nibabel") from None
    header_class: Any = nibabel.Nifti1Header
    if length == _VERSION_2_BYTES:
        header_class = nibabel.Nifti2Header
    header = header_class(block[:length], check=False)
    if header["magic"] != header_class.single_magic:
        raise Unreadable("is the header of an Analyze pair, which is not supported: save it as .nii.gz")
    return header


def data_offset(header: Any) -> int:
    """Return where the pixels start in the decompressed file."""
    return int(max(header.get_data_offset(), header.single_vox_offset))


def _describe(file: BinaryIO) -> tuple[Flat, int, float, float]:
    """Return the layout, the offset of the pixels, and the slope and intercept that scale them."""
    header = parse_header(file)
    try:
        nifti = placement(header)
        header.check_fix(_SILENT)
        shape = header.get_data_shape()
        dtype = header.get_data_dtype()
        form = Form(affine_grid(header, nifti))
        slope, intercept = header.get_slope_inter()
        offset = data_offset(header)
    # nibabel's errors share no base class.
    except Exception as error:
        raise Unreadable(f"has a damaged NIfTI header: {error}") from None
    if dtype.names:
        # RGB and RGBA have a field for each channel, and are never scaled.
        return Flat("NIfTI", shape, np.dtype("uint8"), "F", len(dtype.names), form), offset, 1, 0
    return Flat("NIfTI", shape, dtype, "F", form=form), offset, slope or 1, intercept or 0


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    flat, offset, *_ = _describe(file)
    require_whole(flat, file, codec_of(file), offset)
    return flat.image_facts()


def open_mask(file: BinaryIO, request: Request) -> Raster:
    flat, offset, slope, intercept = _describe(file)
    raster = open_flat(flat, file, request, codec_of(file), offset)
    if (slope, intercept) == (1, 0):
        return raster
    scaled = ((origin, block.astype(np.float64) * slope + intercept) for origin, block in raster.blocks)
    return replace(raster, dtype="float64", blocks=scaled)
