"""Looks at the end of a file, which tells cheaply that an image is whole.

An unusual end proves nothing: a sound file may have padding or a trailer. Its reader then decodes it.
"""

import io
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from labelguard._rasters.raster import Raster

END_BYTES = 16


def size_of(file: BinaryIO) -> int:
    return file.seek(0, io.SEEK_END)


def last_bytes(file: BinaryIO, end: int | None = None) -> bytes:
    """Return the last END_BYTES of a file, or of its part before `end`."""
    if end is None:
        end = size_of(file)
    start = file.seek(max(0, end - END_BYTES))
    return file.read(end - start)


def ends_in_zeros(file: BinaryIO, end: int | None = None) -> bool:
    """True for the end that an interrupted copy leaves when it has reserved the file's whole length."""
    return not any(last_bytes(file, end))


def read_through(raster: "Raster") -> None:
    """Decode all the pixels, which raises Unreadable if some are missing."""
    for _ in raster.blocks:
        pass
