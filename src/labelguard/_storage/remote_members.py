"""Reads the members of a remote zip file in parallel. `ZipFile.open` would share one position among them."""

import bisect
import io
import struct
import threading
import zipfile
from functools import lru_cache, partial
from typing import IO, cast

from labelguard._storage.ranged import HEADER_BYTES, Fetch, open_ranged

# The signature, then the lengths of the name and of the extra field, which precede the member's data.
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_LOCAL_SIGNATURE = b"PK\x03\x04"
_BLOCK_BYTES = 1 << 20
_KEPT_BLOCKS = 64


def _by_blocks(size: int, fetch: Fetch) -> Fetch:
    """Return a Fetch that downloads whole blocks, and keeps the most recently used ones."""
    lock = threading.Lock()

    @lru_cache(_KEPT_BLOCKS)
    def block(start: int) -> bytes:
        return fetch(start, min(size, start + _BLOCK_BYTES))

    def from_blocks(start: int, end: int) -> bytes:
        first_block = start - start % _BLOCK_BYTES
        pieces = []
        with lock:
            for block_start in range(first_block, end, _BLOCK_BYTES):
                pieces.append(block(block_start)[max(0, start - block_start) : end - block_start])
        return b"".join(pieces)

    return from_blocks


def _read_at(file: IO[bytes], origin: int, start: int, end: int) -> bytes:
    file.seek(origin + start)
    return file.read(end - start)


class RemoteMembers:
    """Opens each member of a remote zip file over its own range of bytes."""

    def __init__(self, archive: zipfile.ZipFile, size: int, fetch: Fetch) -> None:
        starts = [member.header_offset for member in archive.infolist()]
        # A member ends where the next member, the central directory or the file's end comes.
        self._ends = sorted(min(start, size) for start in [*starts, archive.start_dir, size])
        self._fetch = fetch
        # Many small members are cheaper to fetch together than one by one.
        if size < HEADER_BYTES * len(starts):
            self._fetch = _by_blocks(size, fetch)

    def open(self, member: zipfile.ZipInfo, *, header_only: bool) -> IO[bytes]:
        """Return a stream of the member's unpacked bytes."""
        start = member.header_offset
        if not 0 <= start < self._ends[-1]:
            raise zipfile.BadZipFile("it lies outside the archive")
        end = self._ends[bisect.bisect_right(self._ends, start)]

        def fetch_in_member(low: int, high: int) -> bytes:
            return self._fetch(start + low, start + high)

        packed = open_ranged(
            end - start, fetch_in_member, header_only=header_only, header_bytes=2 * HEADER_BYTES
        )
        signature, name_length, extra_length = _LOCAL_HEADER.unpack(packed.read(_LOCAL_HEADER.size))
        if signature != _LOCAL_SIGNATURE:
            raise zipfile.BadZipFile("its header is not where the archive says")
        packed.seek(name_length + extra_length, io.SEEK_CUR)
        if header_only and member.compress_type == zipfile.ZIP_STORED:
            # ZipExtFile would fetch all of a member to reach its end.
            return open_ranged(member.file_size, partial(_read_at, packed, packed.tell()), header_only=True)
        return cast(IO[bytes], zipfile.ZipExtFile(packed, "r", member))
