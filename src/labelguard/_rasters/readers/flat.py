"""Arrays whose values simply follow one another, compressed or not. They are read in pieces."""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal, cast

import numpy as np
from zlib_ng import gzip_ng, zlib_ng

from labelguard._model.facts import PLAIN, Form, ImageFacts
from labelguard._model.request import TRUNCATED, Request, TooLarge, Unreadable
from labelguard._model.shapes import optional_axis
from labelguard._rasters.raster import BLOCK_PIXELS, Block, Raster
from labelguard._rasters.readers.ends import last_bytes, read_through

Codec = Literal["raw", "gzip", "zlib", "bzip2"]

MAX_AXES = 8
MAX_SPARE_BYTES = 64 << 20
"""What a compressed file may inflate to besides its pixels."""
BEST_DEFLATE_RATIO = 1032
# Added to zlib's window bits, this accepts a zlib or a gzip header.
_DETECT_WRAPPER = 32
_ZLIB_ERROR = cast(type[Exception], zlib_ng.error)


@dataclass
class Flat:
    """The layout of such an array, as its header gives it."""

    file_type: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    order: Literal["C", "F"] = "C"
    channels: int = 1
    """Stored side by side for each pixel."""
    form: Form = PLAIN

    def __post_init__(self) -> None:
        if len(self.shape) > MAX_AXES:
            raise TooLarge(f"has {len(self.shape)} axes, and the limit is {MAX_AXES}")
        if min(*self.shape, self.channels, 1) < 0:
            raise Unreadable("has a damaged header: it gives a negative size")
        self.shape = tuple(map(int, self.shape)) or (1,)

    @property
    def size(self) -> int:
        """The number of bytes that the pixels take, uncompressed."""
        return math.prod(self.shape) * self.channels * self.dtype.itemsize

    def image_facts(self) -> ImageFacts:
        return ImageFacts(
            self.shape, 1, self.file_type, self.form.grid, self.channels, is_float=self.dtype.kind == "f"
        )


def require_numbers(dtype: np.dtype[Any]) -> None:
    """Raise Unreadable unless the dtype is a boolean, an integer or a float of at most 64 bits."""
    if dtype.hasobject:
        raise Unreadable(
            "holds pickled Python objects, which are never loaded: save a plain array of numbers"
        )
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise Unreadable(f"is a valid file of {dtype.name} values, which cannot be class ids")


@contextmanager
def inflating() -> Iterator[None]:
    """Turn a decompressor's errors into Unreadable."""
    try:
        yield
    except EOFError:
        raise Unreadable(TRUNCATED) from None
    except (_ZLIB_ERROR, zlib.error, OSError) as error:
        # An error with an errno comes from the system, not from a decompressor.
        if getattr(error, "errno", None):
            raise
        raise Unreadable(f"is damaged: {error}") from None


class _Zlib(io.RawIOBase):
    """A file object for a bare zlib stream. The standard library has them only for gzip and bzip2."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._inflater = zlib_ng.decompressobj(_DETECT_WRAPPER + zlib_ng.MAX_WBITS)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._file.read(1 << 16)
            if piece := self._inflater.decompress(packed, len(buffer)):
                buffer[: len(piece)] = piece
                return len(piece)
            if not packed:
                raise EOFError
        return 0


def inflated(file: BinaryIO, codec: Codec) -> BinaryIO:
    """Return a stream that decompresses the rest of the file."""
    if codec == "bzip2":
        import bz2

        return cast(BinaryIO, bz2.BZ2File(file))
    if codec == "gzip":
        return cast(BinaryIO, gzip_ng.GzipNGFile(fileobj=file, mode="rb"))  # type: ignore[no-untyped-call]
    if codec == "zlib":
        return io.BufferedReader(_Zlib(file))
    return file


def bytes_left(file: BinaryIO) -> int:
    here = file.tell()
    left = file.seek(0, io.SEEK_END) - here
    file.seek(here)
    return left


def open_flat(
    flat: Flat, file: BinaryIO, request: Request, codec: Codec = "raw", skip: int = 0, *, exact: bool = False
) -> Raster:
    """Open the pixels that start `skip` decompressed bytes after the file's position.

    With `exact`, nothing may follow them.
    """
    admit(flat, request, _room(file, codec) - skip, codec)
    return _after(skip, flat, file, codec, exact=exact)


def require_whole(flat: Flat, file: BinaryIO, codec: Codec = "raw", skip: int = 0) -> None:
    """Raise Unreadable unless the file holds all the pixels that `open_flat` would read."""
    _require_room(flat, _room(file, codec) - skip, codec)
    if codec == "raw" or not flat.size:
        return
    start = file.tell()
    # gzip has no end marker, but ends with a checksum and the low 32 bits of the inflated length.
    checksum, length = struct.unpack("<II", last_bytes(file)[-8:].rjust(8))
    if codec != "gzip" or not checksum or length != (skip + flat.size) % (1 << 32):
        file.seek(start)
        read_through(_after(skip, flat, file, codec))


def _room(file: BinaryIO, codec: Codec) -> int:
    """Return the most bytes that the rest of the file can give."""
    return bytes_left(file) * (1 if codec == "raw" else BEST_DEFLATE_RATIO)


def _after(skip: int, flat: Flat, file: BinaryIO, codec: Codec, *, exact: bool = False) -> Raster:
    if not 0 <= skip <= MAX_SPARE_BYTES:
        raise TooLarge(f"puts {skip:,} bytes before its pixels; the limit is {MAX_SPARE_BYTES >> 20} MiB")
    stream = inflated(file, codec)
    with inflating():
        stream.read(skip)
    return streamed(flat, stream, verify=codec != "raw", exact=exact)


def admit(flat: Flat, request: Request, room: int, codec: Codec) -> None:
    """Raise unless the array holds numbers, is within the request's limits, and fits in `room` bytes."""
    require_numbers(flat.dtype)
    request.admit(flat.shape)
    if flat.channels < 1:
        raise Unreadable("has no pixels")
    _require_room(flat, room, codec)


def _require_room(flat: Flat, room: int, codec: Codec) -> None:
    # bzip2 can compress far better than deflate.
    if flat.size > room and codec != "bzip2":
        raise Unreadable(
            f"is truncated: its header promises {flat.size:,} bytes of pixels, and the file cannot hold them"
        )


def streamed(flat: Flat, stream: BinaryIO, *, verify: bool, exact: bool = False) -> Raster:
    """Return a raster that reads its pixels from a decompressed stream.

    With `verify`, the stream is read on to its checksum. With `exact`, nothing may follow the pixels.
    """
    blocks = _blocks(flat, stream, verify, exact)
    return Raster(flat.shape, flat.dtype.name, flat.file_type, blocks, flat.channels, form=flat.form)


def _blocks(flat: Flat, stream: BinaryIO, verify: bool, exact: bool) -> Iterator[Block]:
    """Yield the pixels in the order of storage, and then check what follows them."""
    by_column = flat.order == "F"
    stored_shape = flat.shape[::-1] if by_column else flat.shape
    # This transposition reverses the axes, and keeps the channels last.
    reversed_axes = list(reversed(range(len(stored_shape))))
    if flat.channels > 1:
        reversed_axes.append(len(stored_shape))
    with inflating():
        for origin, box in _boxes(stored_shape, max(1, BLOCK_PIXELS // flat.channels)):
            box += optional_axis(flat.channels)
            size = math.prod(box) * flat.dtype.itemsize
            content = stream.read(size)
            if len(content) < size:
                raise Unreadable(TRUNCATED)
            pixels = np.frombuffer(content, flat.dtype).reshape(box)
            if by_column:
                yield origin[::-1], pixels.transpose(reversed_axes)
            else:
                yield origin, pixels
        if exact and stream.read(1):
            raise Unreadable("holds more data than its header says, so its size or its type is wrong")
        # The checksum comes last.
        if verify and stream.read(1) and len(stream.read(MAX_SPARE_BYTES)) == MAX_SPARE_BYTES:
            raise TooLarge("inflates to far more than its header says")


def _boxes(shape: tuple[int, ...], max_pixels: int) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Yield the corner and the shape of each piece of at most `max_pixels`, in the order of storage."""
    # Cut along the first axis of which one slice fits into a piece.
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= max_pixels)
    inner_shape = shape[axis + 1 :]
    step = max_pixels // math.prod(inner_shape)
    for outer_index in np.ndindex(shape[:axis]):
        for start in range(0, shape[axis], step):
            corner = (*outer_index, start) + (0,) * len(inner_shape)
            length = min(step, shape[axis] - start)
            yield corner, (1,) * axis + (length, *inner_shape)
