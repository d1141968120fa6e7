"""NumPy's .npz archives."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import BinaryIO, cast

from labelguard._model.facts import Form, ImageFacts
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._rasters.raster import Block, Raster
from labelguard._rasters.readers.flat import BEST_DEFLATE_RATIO, Flat, admit, bytes_left, streamed
from labelguard._rasters.readers.keys import choose_key
from labelguard._rasters.readers.npy import parse_header

MAX_ARRAYS = 10_000


@contextmanager
def unzipping() -> Iterator[None]:
    """Turn the errors of zipfile into Unreadable."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise Unreadable(f"is a zip file that is damaged or cut short: {error}") from None
    except RuntimeError as error:
        raise Unreadable(f"is a zip file of a kind that is not supported: {error}") from None


def _open(file: BinaryIO, request: Request) -> tuple[Flat, BinaryIO]:
    """Return the chosen array's layout, and the stream of its values."""
    with unzipping():
        archive = zipfile.ZipFile(file)
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        if not names and archive.namelist():
            raise Unreadable("is a zip file without NumPy arrays, which is not supported as a sample")
        if len(names) > MAX_ARRAYS:
            raise TooLarge(f"holds {len(names):,} arrays, and the limit is {MAX_ARRAYS:,}")
        shapes = {}
        for name in names:
            shapes[name.removesuffix(".npy")] = parse_header(cast(BinaryIO, archive.open(name))).shape
        key = choose_key(shapes, request)
        stream = cast(BinaryIO, archive.open(key + ".npy"))
        return replace(parse_header(stream), file_type="npz", form=Form(key=key)), stream


def read_header(file: BinaryIO, request: Request) -> ImageFacts:
    flat, _ = _open(file, request)
    return flat.image_facts()


def open_mask(file: BinaryIO, request: Request) -> Raster:
    room = bytes_left(file) * BEST_DEFLATE_RATIO
    flat, stream = _open(file, request)
    admit(flat, request, room, "zlib")
    raster = streamed(flat, stream, verify=True)
    return replace(raster, blocks=_guarded(raster.blocks))


def _guarded(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks, turning zipfile's errors into Unreadable while they are read."""
    with unzipping():
        yield from blocks
