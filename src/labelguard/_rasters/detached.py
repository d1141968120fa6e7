"""Headers that keep their pixels in a second file, as .mhd and .nhdr do."""

import io
import posixpath
import re
from typing import BinaryIO, cast

from labelguard._model.request import TooLarge, Unreadable
from labelguard._storage import FileProblem, Store, join

MAX_HEADER_BYTES = 4 << 20


def is_detached(path: str) -> bool:
    return path[-5:].lower().endswith((".mhd", ".nhdr"))


class _Header(io.BufferedReader):
    store: Store
    folder: str
    header_only: bool
    data: BinaryIO | None = None

    def close(self) -> None:
        if self.data:
            self.data.close()
        super().close()


def open_sample(store: Store, path: str, *, header_only: bool = False) -> BinaryIO:
    if not is_detached(path):
        return store.open(path, header_only=header_only)
    header = _Header(cast(io.RawIOBase, store.open(path)))
    header.store, header.folder, header.header_only = store, posixpath.dirname(path), header_only
    return header


def open_data(header: BinaryIO, name: str) -> BinaryIO:
    """It stays open for as long as the header does."""
    if not isinstance(header, _Header):
        raise Unreadable(f"keeps its pixels in {name}, which only a .mhd or .nhdr file may do")
    if name.upper().startswith("LIST") or "%" in name:
        raise Unreadable("is a valid header for a series of data files, which is not supported")
    # A dataset is untrusted, and must not make a scan read other files of this machine.
    if "/" in name or "\\" in name or "\0" in name:
        raise Unreadable(f"keeps its pixels in {name}, and only a file in its own folder is read")
    try:
        header.data = header.store.open(join(header.folder, name), header_only=header.header_only)
    except FileProblem as problem:
        raise Unreadable(f"keeps its pixels in {name}, which {problem}") from None
    return header.data


def header_lines(file: BinaryIO, last: str) -> list[bytes]:
    """Up to the line that matches `last`, or to the end of the file."""
    lines, room = [], MAX_HEADER_BYTES
    while line := file.readline(room):
        lines.append(line)
        if (room := room - len(line)) <= 0:
            raise TooLarge(f"has a header of more than {MAX_HEADER_BYTES >> 20} MiB")
        if re.match(last, line.decode("latin-1")):
            break
    return lines
