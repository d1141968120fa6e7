"""Write NIfTI volumes. Of the header and its extensions, only the type, scale and channel axis change."""

from typing import BinaryIO

from labelguard._model.change import Change
from labelguard._rasters.readers.flat import inflated
from labelguard._rasters.readers.nifti import codec_of, data_offset, parse_header
from labelguard._rasters.writers.flat import packed
from labelguard._rasters.writers.pixels import repaired_pixels


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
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
