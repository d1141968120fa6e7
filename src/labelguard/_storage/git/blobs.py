"""Opens the files that git and Git LFS have stored."""

import hashlib
import io
import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import BinaryIO, cast

from msgspec import Struct

from labelguard._base.paths import relative_path
from labelguard._storage.base import FileProblem
from labelguard._storage.digests import POINTER_BYTES, digest, pointed_at
from labelguard._storage.git.repository import Repository

LINK_MODE = "120000"
_PIECE_BYTES = 1 << 20
_IN_MEMORY_BYTES = 32 << 20
_SHA_1_DIGITS = 40


class NotFetched(FileProblem):
    """The repository knows of a file's content, and does not have it."""

    def __init__(self, reason: str, command: str, repository: Repository, its_digest: bytes | None) -> None:
        here = Repository.around(".")
        self.reason = reason
        self.command = command
        self.where = "" if here and here.top == repository.top else f" in {relative_path(repository.top)}"
        self.digest = its_digest
        super().__init__(f"{reason}: run `{command}`{self.where}")


class Blob(Struct, frozen=True, array_like=True):
    """A file as a commit or the index holds it."""

    top: bytes
    """Its repository."""
    object_id: str
    mode: str
    commit: str
    """The commit to fetch for it. Empty for the index."""
    may_be_unchanged: bool = False
    """Git cannot tell from its records whether the working tree's file is another."""

    @property
    def is_link(self) -> bool:
        return self.mode == LINK_MODE


Redirects = Mapping[bytes, Blob | bytes | None]
"""For each path: its blob, the path of the file that stands for it, or None if it is absent."""


class Blobs:
    """Reads blobs through one `git cat-file` for each repository, from any thread."""

    def __init__(self) -> None:
        self._repositories: dict[bytes, Repository] = {}
        self._readers: dict[bytes, subprocess.Popen[bytes]] = {}
        self._lock = threading.RLock()

    def close(self) -> None:
        with self._lock:
            while self._readers:
                _, reader = self._readers.popitem()
                reader.kill()
                reader.communicate()

    def _repository(self, blob: Blob) -> Repository:
        if blob.top not in self._repositories:
            self._repositories[blob.top] = Repository(os.fsdecode(blob.top))
        return self._repositories[blob.top]

    def stored(self, blob: Blob) -> BinaryIO:
        """Return what git itself holds, or raise NotFetched. A large blob lies in a nameless file."""
        repository = self._repository(blob)
        with self._lock:
            if blob.top not in self._readers:
                self._readers[blob.top] = repository.start("cat-file", "--batch", takes_input=True)
            with suppress(OSError, EOFError):
                return _ask(self._readers[blob.top], blob.object_id)
            self.close()
        command = f"git fetch --refetch --no-filter {repository.remote}"
        raise NotFetched("is not among git's objects, as in a partial clone", command, repository, None)

    def _pointed_at(self, stored: BinaryIO) -> bytes | None:
        head = stored.read(POINTER_BYTES + 1)
        stored.seek(0)
        return pointed_at(head)

    def open(self, blob: Blob) -> BinaryIO:
        """Open the file, or the one in Git LFS that it points at. Raise NotFetched if that is not here."""
        stored = self.stored(blob)
        pointed = self._pointed_at(stored)
        if pointed is None:
            return stored
        repository = self._repository(blob)
        name = pointed.hex()
        try:
            return open(os.path.join(repository.lfs_folder, name[:2], name[2:4], name), "rb")
        except OSError:
            command = f"git lfs fetch {repository.remote} {blob.commit}".rstrip()
            raise NotFetched("is in Git LFS, and was not fetched", command, repository, pointed) from None

    def equals(self, blob: Blob, file: BinaryIO) -> bool:
        """True if an open file has the blob's content, or the content that the blob points at."""
        algorithm = "sha1" if len(blob.object_id) == _SHA_1_DIGITS else "sha256"
        its_id = hashlib.new(algorithm, b"blob %d\0" % file.seek(0, io.SEEK_END))
        file.seek(0)
        while piece := file.read(_PIECE_BYTES):
            its_id.update(piece)
        if its_id.hexdigest() == blob.object_id:
            return True
        with self.stored(blob) as stored:
            pointed = self._pointed_at(stored)
        file.seek(0)
        return pointed is not None and pointed == digest(file)


def _ask(reader: "subprocess.Popen[bytes]", object_id: str) -> BinaryIO:
    """Return one object from `git cat-file --batch`, or raise EOFError."""
    assert reader.stdin and reader.stdout
    reader.stdin.write(f"{object_id}\n".encode())
    reader.stdin.flush()
    header = reader.stdout.readline().split()
    if len(header) != 3:
        raise EOFError
    left = int(header[2])
    file: BinaryIO = io.BytesIO()
    if left > _IN_MEMORY_BYTES:
        file = cast(BinaryIO, tempfile.TemporaryFile())  # noqa: SIM115
    while left:
        piece = reader.stdout.read(min(left, _PIECE_BYTES))
        if not piece:
            raise EOFError
        left -= file.write(piece)
    reader.stdout.read(1)
    file.seek(0)
    return file
