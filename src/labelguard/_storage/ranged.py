"""A seekable file on top of a function that fetches ranges of bytes."""

import errno
import io
import os
from collections.abc import Callable
from typing import Any, BinaryIO

from labelguard._base.errors import ScanError
from labelguard._storage.base import FileProblem

HEADER_BYTES = 16 << 10
WINDOW_BYTES = 4 << 20
_WINDOW_GROWTH = 4

Fetch = Callable[[int, int], bytes]
"""Takes a start and an end, and returns all of the bytes between them."""


class _RangedFile(io.RawIOBase):
    """A file that keeps two ranges in memory: its first bytes, and a window that follows the reader."""

    def __init__(self, size: int, fetch: Fetch, head: bytes) -> None:
        self._size = size
        self._fetch = fetch
        self._head = head
        self._position = 0
        self._window_start = 0
        self._window = head
        self._fetch_error: Exception | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        position = origins[whence] + offset
        if position < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        position = self._position
        if position >= self._size:
            return 0
        start, source = 0, self._head
        if position >= len(self._head):
            if not 0 <= position - self._window_start < len(self._window):
                self._move_window(len(buffer))
            start, source = self._window_start, self._window
        piece = memoryview(source)[position - start :][: len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def _move_window(self, wanted: int) -> None:
        """Fetch a new window of at least `wanted` bytes, from the current position.

        The window grows while reading is sequential, and shrinks again after a jump.
        """
        is_sequential = self._position == self._window_start + len(self._window)
        length = HEADER_BYTES
        if is_sequential:
            length = min(_WINDOW_GROWTH * len(self._window), WINDOW_BYTES)
        end = min(self._size, self._position + max(length, wanted))
        try:
            self._window = self._fetch(self._position, end)
        except (ScanError, FileProblem) as error:
            self._fetch_error = error
            raise
        self._window_start = self._position

    def close(self) -> None:
        """Close the file, and raise again the error of a fetch that failed.

        A decoder may have caught that error, and taken the failed read for a damaged file or for its end.
        """
        super().close()
        error = self._fetch_error
        if error:
            self._fetch_error = None
            raise error


def open_ranged(size: int, fetch: Fetch, *, header_only: bool, header_bytes: int = HEADER_BYTES) -> BinaryIO:
    """Open a file of `size` bytes, and fetch its header or a full window at once."""
    first_bytes = min(size, header_bytes if header_only else WINDOW_BYTES)
    return io.BufferedReader(_RangedFile(size, fetch, fetch(0, first_bytes) if size else b""))
