"""One reader for each file type, chosen by content and never by name."""

from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, BinaryIO, Protocol, cast

from labelguard._model.facts import ImageFacts
from labelguard._model.request import Request, Unreadable
from labelguard._rasters.readers import jpeg_header
from labelguard._rasters.readers.impostors import explain

if TYPE_CHECKING:
    from labelguard._rasters.raster import Raster


class Reader(Protocol):
    """What each reader's module provides: the pixels of a mask, and the header of an image.

    Both raise Unreadable for a file that is cut short.
    """

    def open_mask(self, file: BinaryIO, request: Request) -> "Raster": ...

    def read_header(self, file: BinaryIO, request: Request) -> ImageFacts: ...


PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"

# Offset, signatures, module. A module is imported when its first file turns up.
READERS: tuple[tuple[int, tuple[bytes, ...], str], ...] = (
    (0, (PNG_SIGNATURE,), "png"),
    (0, (b"\xff\xd8\xff", b"BM", b"GIF87a", b"GIF89a", b"P1", b"P2", b"P3", b"P4", b"P5", b"P6"), "picture"),
    (0, (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), "tiff"),
    (8, (b"WEBP",), "webp"),
    (8, (b"avif", b"avis"), "picture"),
    (4, (b"jP  ",), "picture"),
    (0, (b"\x93NUMPY",), "npy"),
    (0, (b"PK\x03\x04", b"PK\x05\x06"), "npz"),
    (0, (b"\x1f\x8b", b"\x5c\x01\0\0", b"\0\0\x01\x5c", b"\x1c\x02\0\0", b"\0\0\x02\x1c"), "nifti"),
    (0, (b"NRRD",), "nrrd"),
    (0, (b"ObjectType", b"NDims", b"Comment", b"DimSize", b"BinaryData", b"Element"), "metaimage"),
    (0, (b"MATLAB ",), "matlab"),
)
_HEAD_BYTES = 512


@cache
def _module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")


def reader_for(file: BinaryIO) -> Reader:
    """Return the reader for the file's first bytes, or raise Unreadable. The file is left rewound."""
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    for offset, signatures, module in READERS:
        if head.startswith(signatures, offset):
            return cast(Reader, _module(module))
    raise Unreadable(explain(head))


def open_raster(file: BinaryIO, request: Request) -> "Raster":
    """Open a file of any type, with the channel axis that the request names, if it names one."""
    raster = reader_for(file).open_mask(file, request)
    if request.channel_axis is None:
        return raster
    from labelguard._rasters.channels import with_channels

    return with_channels(raster, request.channel_axis, request)


def plain_header(head: bytes, tail: bytes) -> ImageFacts | None:
    """Return an ordinary JPEG's or PNG's facts from its first and last bytes, or None to ask its reader."""
    if head.startswith(PNG_SIGNATURE):
        return cast("ImageFacts | None", _module("png").plain_header(head, tail))
    return jpeg_header.plain_header(head) if tail.endswith(jpeg_header.END_MARKER) else None
