"""Write MetaImage volumes, keeping their geometry and the other lines of their header."""

import os
from typing import BinaryIO

from labelguard._base.errors import ScanError
from labelguard._model.change import Change
from labelguard._rasters.readers.metaimage import TYPES, codec_of, is_set, read_fields
from labelguard._rasters.writers.flat import packed, write_data
from labelguard._rasters.writers.pixels import repaired_pixels

# Fields that describe the old pixels, and are written anew or left out.
_DROPPED = (
    "ElementByteOrderMSB",
    "ElementNumberOfChannels",
    "ElementMin",
    "ElementMax",
    "HeaderSize",
    "CompressedDataSize",
    "ElementDataFile",
)


def output_name(path: str, name: str, change: Change) -> str:
    """Return the name unchanged, or raise ScanError if the volume's geometry cannot be kept."""
    if change.facts.form.channel_axis is not None and not change.keeps_values:
        raise ScanError(f"{path} keeps its channels along an axis in space, so its geometry cannot be kept.")
    return name


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    pixels = repaired_pixels(original, change)
    old = read_fields(original)
    little_endian = pixels.astype(pixels.dtype.newbyteorder("<"), copy=False)
    content = list(packed([little_endian], codec_of(old)))
    fields = {key: value for key, value in old.items() if key not in _DROPPED}
    fields["BinaryDataByteOrderMSB"] = "False"
    fields["ElementType"] = next(name for name, kind in TYPES.items() if kind == pixels.dtype.name)
    if change.turn:
        sizes = pixels.shape[: int(old["NDims"])]
        fields["DimSize"] = " ".join(map(str, reversed(sizes)))
    if change.keeps_values and "ElementNumberOfChannels" in old:
        fields["ElementNumberOfChannels"] = old["ElementNumberOfChannels"]
    if is_set(old, "CompressedData"):
        fields["CompressedDataSize"] = str(sum(map(len, content)))
    # This line ends the header.
    fields["ElementDataFile"] = old["ElementDataFile"]
    output.write(os.fsencode("".join(f"{key} = {value}\n" for key, value in fields.items())))
    write_data(output, change.facts.form.data_file, content)
