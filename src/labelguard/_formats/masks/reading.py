"""Hands a mask to the reader or the writer of its file type."""

from typing import BinaryIO

from labelguard._model.change import Change
from labelguard._model.facts import Facts
from labelguard._model.request import Request
from labelguard._rasters.readers import PNG_SIGNATURE, open_raster, png, reader_for
from labelguard._rasters.writers import writer_for


def read(file: BinaryIO, request: Request) -> Facts:
    reader = reader_for(file)
    # A reader may know a quicker way to the facts than through the pixels.
    if hasattr(reader, "measure_mask"):
        facts: Facts = reader.measure_mask(file, request)
        return facts
    from labelguard._rasters.mask_facts import mask_facts

    return mask_facts(open_raster(file, request), request)


def read_plain(content: bytes, request: Request) -> Facts | None:
    return png.measure_plain(content, request) if content.startswith(PNG_SIGNATURE) else None


def output_name(path: str, name: str, change: Change) -> str:
    """Return the name to write a repaired mask under, or raise ScanError if its file type cannot hold it."""
    writer = writer_for(change.facts)
    if hasattr(writer, "output_name"):
        name = writer.output_name(path, name, change)
    return name


def rewrite(original: BinaryIO, output: BinaryIO, change: Change) -> None:
    writer_for(change.facts).rewrite(original, output, change)
