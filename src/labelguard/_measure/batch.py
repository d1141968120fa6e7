"""Files for another process to measure, and its reply. Only facts come back."""

import os
from collections.abc import Callable
from functools import lru_cache

import msgspec

from labelguard._base.errors import ScanError
from labelguard._base.wording import encodable
from labelguard._measure import codec
from labelguard._measure.files import measure_files
from labelguard._model.facts import Facts
from labelguard._model.jobs import Given, Jobs
from labelguard._model.request import Request
from labelguard._storage import RemoteFile, Storage

_decode_reply: Callable[[bytes], list[Facts] | str] = codec.decoder(list[Facts] | str)


class Batch(msgspec.Struct, array_like=True):
    """Jobs on their way to another process. File names need not be valid text, so they travel as bytes."""

    base: bytes
    joined_paths: bytes
    companions: list[list[bytes]]
    entries: dict[str, RemoteFile]
    request: Request
    given: list[Given]
    contents: list[bytes]
    redirects: bytes
    sender: int
    """Batches of one sender are of one store. Another may have other files at the same paths."""

    @classmethod
    def of(cls, storage: Storage, jobs: Jobs, sender: int = 0) -> "Batch":
        return cls(
            os.fsencode(storage.local.base),
            os.fsencode("\0".join(jobs.paths)),
            [list(map(os.fsencode, others)) for others in jobs.companions],
            storage.entries(jobs.files()),
            jobs.request,
            list(jobs.given),
            list(jobs.contents),
            storage.redirects(jobs.files()),
            sender,
        )

    def jobs(self) -> Jobs:
        paths = os.fsdecode(self.joined_paths).split("\0")
        companions = [tuple(map(os.fsdecode, others)) for others in self.companions]
        return Jobs(self.request, paths, companions, self.given, self.contents)


read_batch: Callable[[bytes], Batch] = codec.decoder(Batch)


def measure_batch(message: bytes) -> bytes:
    """In a helper, measure an encoded batch and return the reply."""
    batch = read_batch(message)
    if batch.request.has_room:
        from PIL import Image

        Image.MAX_IMAGE_PIXELS = None
    storage = _storage_of(batch.sender, batch.base)
    try:
        storage.adopt(batch.entries)
        storage.follow(batch.redirects)
        return codec.encode(measure_files(storage, batch.jobs()))
    except ScanError as error:
        return codec.encode(encodable(str(error)))


@lru_cache(maxsize=1)
def _storage_of(sender: int, base: bytes) -> Storage:
    """Return the storage that keeps a sender's connections and archives from one batch to the next."""
    return Storage(os.fsdecode(base))


def read_reply(reply: bytes) -> list[Facts]:
    """Return the facts in a reply, or raise the ScanError that it holds instead."""
    content: list[Facts] | str = _decode_reply(reply)
    if isinstance(content, str):
        raise ScanError(content)
    return content
