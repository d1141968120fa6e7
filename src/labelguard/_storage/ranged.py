"""A file over something that hands out ranges of bytes."""

import errno
import io
import os
from collections.abc import Callable
from typing import Any, BinaryIO

from labelguard._base.errors import ScanError
from labelguard._storage.base import FileProblem

HEADER_BYTES = 16 << 10
WINDOW_BYTES = 4 << 20

Fetch = Callable[[int, int], bytes]
"""From a start to an end, in full."""


class _Ranged(io.RawIOBase):
    def __init__(self, size: int, fetch: Fetch, first: bytes) -> None:
        self._size, self._fetch, self._first = size, fetch, first
        self._position, self._start, self._window = 0, 0, first
        self._fault: Exception | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := (0, self._position, self._size)[whence] + offset) < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        at = self._position
        if at >= self._size:
            return 0
        if at >= len(self._first) and not 0 <= at - self._start < len(self._window):
            self._move_window(len(buffer))
        start, window = (0, self._first) if at < len(self._first) else (self._start, self._window)
        piece = memoryview(window)[at - start : at - start + len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def _move_window(self, wanted: int) -> None:
        """It grows while reading goes straight on, and shrinks again after a jump."""
        onward = self._position == self._start + len(self._window)
        length = max(min(4 * len(self._window), WINDOW_BYTES) if onward else HEADER_BYTES, wanted)
        try:
            self._window = self._fetch(self._position, min(self._size, self._position + length))
        except (ScanError, FileProblem) as fault:
            self._fault = fault
            raise
        self._start = self._position

    def close(self) -> None:
        super().close()
        # A decoder may have caught it, and taken a failed read for a damaged file or for its end.
        if fault := self._fault:
            self._fault = None
            raise fault


def open_ranged(size: int, fetch: Fetch, first_bytes: int | None = None) -> BinaryIO:
    """The first range is fetched at once."""
    first = fetch(0, min(size, first_bytes or WINDOW_BYTES)) if size else b""
    return io.BufferedReader(_Ranged(size, fetch, first))
