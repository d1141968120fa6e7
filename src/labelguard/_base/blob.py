"""Bytes that wait in a temporary file, for records of which a scan holds one for each sample."""

import os
import threading
import weakref

from labelguard._base.errors import ScanError

_MOST_IN_MEMORY = 32 << 20
# A file lasts as long as any of its blobs, so in a program that keeps a few it must not grow for ever.
_MOST_IN_A_FILE = 1 << 30
_LOCK = threading.Lock()


class _Spool:
    def __init__(self) -> None:
        import tempfile

        self.file = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        self.size = 0
        weakref.finalize(self, self.file.close)


_spools: weakref.WeakValueDictionary[int, _Spool] = weakref.WeakValueDictionary()
"""The one that is being filled, by process id: a forked process must not write to its parent's."""


class Blob:
    """Immutable bytes, which `bytes(blob)` reads."""

    __slots__ = ("_length", "_spool", "_start")

    def __init__(self, content: bytes) -> None:
        with _LOCK:
            spool = _spools.get(os.getpid())
            if spool is None or spool.size > _MOST_IN_A_FILE:
                spool = _spools[os.getpid()] = _Spool()
            self._spool, self._start, self._length = spool, spool.size, len(content)
            try:
                spool.file.seek(spool.size)
                spool.file.write(content)
                spool.file.flush()
            except OSError as error:
                raise ScanError(
                    f"--deep cannot write its temporary file: {error.strerror}. It needs about 8 kB for each "
                    "sample. Make room, or set TMPDIR to another folder."
                ) from None
            spool.size += len(content)

    def __bytes__(self) -> bytes:
        with _LOCK:
            self._spool.file.seek(self._start)
            return self._spool.file.read(self._length)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blob) and bytes(self) == bytes(other)

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __reduce__(self) -> tuple[type["Blob"], tuple[bytes]]:
        return Blob, (bytes(self),)
