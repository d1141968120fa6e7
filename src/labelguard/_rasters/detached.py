"""Headers that keep their pixels in a second file, as .mhd and .nhdr do."""

import io
import os
import posixpath
import re
from collections.abc import Collection
from typing import BinaryIO, cast

from labelguard._model.request import TooLarge, Unreadable
from labelguard._storage import FileProblem, Store, join

MAX_HEADER_BYTES = 4 << 20


class DataFileNeeded(Exception):
    """The header names a data file that is not among its job's files."""

    def __init__(self, name: str) -> None:
        self.name = name


class _Header(io.BufferedReader):
    """An open header, which knows where to find its data file."""

    store: Store
    folder: str
    header_only: bool
    companions: Collection[str] | None
    data: BinaryIO | None = None

    def close(self) -> None:
        if self.data:
            self.data.close()
        super().close()


def may_be_detached(path: str) -> bool:
    return path[-5:].lower().endswith((".mhd", ".nhdr"))


def open_sample(
    store: Store, path: str, *, header_only: bool = False, companions: Collection[str] | None = None
) -> BinaryIO:
    """Open a label or an image. With `companions`, a detached header may read no other file than those."""
    if not may_be_detached(path):
        return store.open(path, header_only=header_only)
    header = _Header(cast(io.RawIOBase, store.open(path)))
    header.store = store
    header.folder = posixpath.dirname(path)
    header.header_only = header_only
    header.companions = companions
    return header


def is_detached(file: BinaryIO) -> bool:
    """True for an open file that may keep its pixels in another."""
    return isinstance(file, _Header)


def data_file_of(header: BinaryIO) -> BinaryIO | None:
    """Return the data file that a reader has opened for this header."""
    return header.data if isinstance(header, _Header) else None


def data_name(spelled: str) -> str:
    """Return the name of a header's data file without a leading `./`."""
    return re.sub(r"^(\./+)+(?=.)", "", spelled)


def with_data_name(header: bytes, name: str) -> bytes:
    """Return a detached header that names another data file."""
    field = rb"(?m)^([ \t]*ElementDataFile[ \t]*=[ \t]*|data ?file:[ \t]*)[^\r\n]*"
    return re.sub(field, lambda line: line[1] + os.fsencode(name), header)


def open_data(header: BinaryIO, name: str) -> BinaryIO:
    """Open the data file that a header names. It stays open for as long as the header does."""
    if not isinstance(header, _Header):
        raise Unreadable(f"keeps its pixels in {name}, which only a .mhd or .nhdr file may do")
    if name.upper().startswith("LIST") or "%" in name:
        raise Unreadable("is a valid header for a series of data files, which is not supported")
    # A dataset is untrusted, and must not make a scan read other files of this machine.
    if "/" in name or "\\" in name or "\0" in name:
        raise Unreadable(f"keeps its pixels in {name}, and only a file in its own folder is read")
    path = join(header.folder, name)
    if header.companions is not None and path not in header.companions:
        raise DataFileNeeded(name)
    try:
        header.data = header.store.open(path, header_only=header.header_only)
    except FileProblem as problem:
        raise Unreadable(f"keeps its pixels in {name}, which {problem}") from None
    return header.data


def header_lines(file: BinaryIO, last: str) -> list[bytes]:
    """Return the lines up to the one that matches `last`, or to the end of the file."""
    lines = []
    room = MAX_HEADER_BYTES
    while line := file.readline(room):
        lines.append(line)
        room -= len(line)
        if room <= 0:
            raise TooLarge(f"has a header of more than {MAX_HEADER_BYTES >> 20} MiB")
        if re.match(last, line.decode("latin-1")):
            break
    return lines
