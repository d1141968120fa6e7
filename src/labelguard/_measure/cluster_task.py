"""What a Dask worker does with one batch."""

import os
import socket
import threading
import zlib
from collections.abc import Sequence
from contextlib import suppress

from labelguard._base.errors import ScanError
from labelguard._base.progress import unwatched
from labelguard._base.wording import encodable
from labelguard._measure import codec
from labelguard._measure.batch import Batch, read_batch
from labelguard._measure.lanes import Lanes
from labelguard._measure.workers import Workers
from labelguard._storage import Storage

_thread = threading.local()


def fingerprint(storage: Storage, paths: Sequence[str]) -> int:
    """Return a checksum that is equal on two machines that see the same local files."""
    checksum = 0
    for path in dict.fromkeys(storage.container(path) for path in paths if "://" not in path):
        with suppress(OSError):
            status = os.stat(storage.local.absolute(path))
            checksum = zlib.crc32(b"%d %d" % (status.st_size, status.st_mtime), checksum)
    return checksum


def _storage_for(batch: Batch) -> Storage:
    """Return this thread's storage, which keeps its connections and archives from one batch to the next."""
    if getattr(_thread, "base", None) != batch.base:
        _thread.base, _thread.storage = batch.base, Storage(os.fsdecode(batch.base))
    storage: Storage = _thread.storage
    storage.adopt(batch.entries)
    storage.follow(batch.redirects)
    storage.reopen_changed()
    return storage


def run(files: int, encoded: bytes) -> bytes:
    """Measure an encoded batch, and return the reply. `files` is the caller's fingerprint of the batch."""
    batch = read_batch(encoded)
    jobs = batch.jobs()
    try:
        storage = _storage_for(batch)
        if fingerprint(storage, jobs.files()) != files:
            raise ScanError(
                f"it does not see the same files around {storage.identity(jobs.paths[0])}. The "
                "dataset must lie at one path on every machine, and must not change during the scan."
            )
        return codec.encode(Workers(storage, Lanes(), 1).measure(jobs, unwatched))
    except ScanError as error:
        return codec.encode(encodable(f"on the Dask worker at {socket.gethostname()}, {error}"))
