"""NRRD volumes. Header lines that are not about the stored values stay as they are."""

import re
from typing import BinaryIO

from labelguard._model.change import Change
from labelguard._rasters.detached import header_lines
from labelguard._rasters.readers.nrrd import END_OF_HEADER, parse_header
from labelguard._rasters.writers.flat import packed, write_data
from labelguard._rasters.writers.pixels import repaired_pixels

_DROPPED = ("type", "endian", "encoding", "dimension", "lineskip", "byteskip", "min", "max")
_PER_AXIS = (
    *("sizes", "kinds", "spacedirections", "spacings", "thicknesses", "labels", "units"),
    *("centerings", "centers", "axismins", "axismaxs"),
)
_ENTRY = re.compile(r'\([^)]*\)|"(?:[^"\\]|\\.)*"|\S+')
_SLICER_SEGMENT = re.compile(r"(Segment\d+_LabelValue:=)(\d{1,9})")
_FLOATS = {"float32": "float", "float64": "double"}


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    pixels = repaired_pixels(original, change, "F")
    fields, _, axis = parse_header(original)
    axis = change.facts.form.channel_axis if axis is None else axis
    original.seek(0)
    magic, *lines = (line.decode("latin-1").rstrip() for line in header_lines(original, END_OF_HEADER))
    raw = fields["encoding"] == "raw"
    # `dimension` must come before the fields that have an entry for each axis.
    header = [
        magic,
        f"type: {_FLOATS.get(pixels.dtype.name, pixels.dtype.name)}",
        f"dimension: {pixels.ndim}",
    ]
    header += ["endian: little", f"encoding: {'raw' if raw else 'gzip'}"]
    for line in filter(None, lines):
        name, _, value = line.partition(": ")
        if axis is not None and name.replace(" ", "") in _PER_AXIS:
            header.append(
                f"{name}: " + " ".join(entry for i, entry in enumerate(_ENTRY.findall(value)) if i != axis)
            )
        elif segment := _SLICER_SEGMENT.fullmatch(line):
            header.append(f"{segment[1]}{change.moves.get(int(segment[2]), segment[2])}")
        elif name.replace(" ", "") not in _DROPPED:
            header.append(line)
    output.write("\n".join([*header, "\n"]).encode("latin-1"))
    content = packed([pixels.astype(pixels.dtype.newbyteorder("<"), copy=False).T], "raw" if raw else "gzip")
    write_data(output, change.facts.form.data_file, content)
