"""Write NRRD volumes. Header lines that are not about the stored values stay as they are."""

import re
from typing import BinaryIO

import numpy as np

from labelguard._model.change import Change
from labelguard._rasters.detached import header_lines
from labelguard._rasters.readers.flat import Codec
from labelguard._rasters.readers.nrrd import END_OF_HEADER, parse_header
from labelguard._rasters.writers.flat import packed, write_data
from labelguard._rasters.writers.pixels import repaired_pixels

_DROPPED = ("type", "endian", "encoding", "dimension", "lineskip", "byteskip", "min", "max")
_PER_AXIS = (
    "sizes",
    "kinds",
    "spacedirections",
    "spacings",
    "thicknesses",
    "labels",
    "units",
    "centerings",
    "centers",
    "axismins",
    "axismaxs",
)
# One axis's entry in such a field: a vector in parentheses, a quoted string or a word.
_ENTRY = re.compile(r'\([^)]*\)|"(?:[^"\\]|\\.)*"|\S+')
_SLICER_SEGMENT = re.compile(r"(Segment\d+_LabelValue:=)(\d{1,9})")
_SLICER_EXTENT = re.compile(r"Segment\d+_Extent:=")
_FLOATS = {"float32": "float", "float64": "double"}


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    pixels = repaired_pixels(original, change, "F")
    fields, _, channel_axis = parse_header(original)
    if change.keeps_values:
        if channel_axis is not None:
            pixels = np.moveaxis(pixels, -1, channel_axis)
        channel_axis = None
    elif channel_axis is None:
        channel_axis = change.facts.form.channel_axis
    codec: Codec = "raw" if fields["encoding"] == "raw" else "gzip"
    original.seek(0)
    magic, *lines = (line.decode("latin-1").rstrip() for line in header_lines(original, END_OF_HEADER))
    # `dimension` must come before the fields that have an entry for each axis.
    header = [
        magic,
        f"type: {_FLOATS.get(pixels.dtype.name, pixels.dtype.name)}",
        f"dimension: {pixels.ndim}",
        "endian: little",
        f"encoding: {codec}",
        *_kept_lines(lines, channel_axis, change),
    ]
    if change.turn:
        header = [_after_a_turn(line, pixels.shape) for line in header]
    output.write("\n".join([*header, "\n"]).encode("latin-1"))
    little_endian = pixels.astype(pixels.dtype.newbyteorder("<"), copy=False)
    write_data(output, change.facts.form.data_file, packed([little_endian.T], codec))


def _after_a_turn(line: str, shape: tuple[int, ...]) -> str:
    """Return a header line with the new sizes. 3D Slicer's box around a segment becomes the whole volume."""
    if line.startswith("sizes:"):
        return f"sizes: {' '.join(map(str, shape))}"
    if extent := _SLICER_EXTENT.match(line):
        return extent[0] + " ".join(f"0 {length - 1}" for length in shape[-3:])
    return line


def _kept_lines(lines: list[str], channel_axis: int | None, change: Change) -> list[str]:
    """Return the header lines to carry over, without the channel axis and with 3D Slicer's ids updated."""
    kept = []
    for line in filter(None, lines):
        name, _, value = line.partition(": ")
        field = name.replace(" ", "")
        if channel_axis is not None and field in _PER_AXIS:
            entries = [entry for axis, entry in enumerate(_ENTRY.findall(value)) if axis != channel_axis]
            kept.append(f"{name}: {' '.join(entries)}")
        elif segment := _SLICER_SEGMENT.fullmatch(line):
            prefix, old_id = segment.groups()
            kept.append(f"{prefix}{change.moves.get(int(old_id), old_id)}")
        elif field not in _DROPPED:
            kept.append(line)
    return kept
