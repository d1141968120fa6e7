"""Write NIfTI volumes. Of the header and its extensions, only the type, scale and sizes change."""

import math
from typing import BinaryIO

import numpy as np

from labelguard._model.change import Change
from labelguard._model.request import TRUNCATED, Unreadable
from labelguard._model.turns import Turn
from labelguard._rasters.readers.flat import inflated, inflating
from labelguard._rasters.readers.nifti import codec_of, data_offset, parse_header
from labelguard._rasters.writers.flat import packed
from labelguard._rasters.writers.pixels import repaired_pixels, turned


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    if change.keeps_values and change.turn:
        _turn(original, output, change.turn, change.facts.form.channel_axis)
        return
    pixels = repaired_pixels(original, change, "F")
    header = parse_header(original)
    codec = codec_of(original)
    before_pixels = inflated(original, codec).read(data_offset(header))
    extensions = before_pixels[len(header.binaryblock) :]
    header.set_data_dtype(pixels.dtype)
    header.set_slope_inter(1, 0)
    header["cal_min"] = header["cal_max"] = 0
    if pixels.shape != header.get_data_shape():
        # ITK puts a vector's components on the fifth axis, after an empty fourth.
        further_axes = [length for length in pixels.shape[3:] if length > 1]
        header.set_data_shape((*pixels.shape[:3], *further_axes))
        header.set_intent("none")
    pixels = pixels.astype(header.get_data_dtype(), copy=False)
    output.writelines(packed([header.binaryblock + extensions, pixels.T], codec))


def _turn(original: BinaryIO, output: BinaryIO, turn: Turn, channel_axis: int | None) -> None:
    """Turn the voxels as they are stored, so that their type and their scale stay."""
    header = parse_header(original)
    codec = codec_of(original)
    shape, dtype = header.get_data_shape(), header.get_data_dtype()
    size = math.prod(shape) * dtype.itemsize
    with inflating():
        stream = inflated(original, codec)
        extensions = stream.read(data_offset(header))[len(header.binaryblock) :]
        content = stream.read(size)
    if len(content) < size:
        raise Unreadable(TRUNCATED)
    pixels = turned(np.frombuffer(content, dtype).reshape(shape, order="F"), turn, channel_axis)
    if pixels.shape != shape:
        header.set_data_shape(pixels.shape)
    output.writelines(packed([header.binaryblock + extensions, pixels.T], codec))
