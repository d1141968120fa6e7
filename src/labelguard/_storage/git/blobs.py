"""Opens the files that git and Git LFS have stored."""

import hashlib
import io
import os
import re
import shlex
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
_UNSENDABLE = re.compile(rb"^\s|[\r\n]")
"""What a line of `git cat-file --batch` cannot hold. The name only selects the file's attributes."""


class NotFetched(FileProblem):
    """The repository knows of a file's content, and cannot give it."""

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
    name: bytes
    """Its path in there."""
    object_id: str
    mode: str
    commit: str
    """The commit to fetch for it. Empty for the index."""
    may_be_unchanged: bool = False
    """Git cannot tell from its records whether the working tree's file is another."""

    @classmethod
    def outside_git(cls, path: str) -> "Blob":
        """Return a file that another tool has stored at this path."""
        return cls(b"", os.fsencode(path), "", "", "")

    @property
    def is_link(self) -> bool:
        return self.mode == LINK_MODE


Redirects = Mapping[bytes, Blob | bytes | None]
"""For each path: its blob, the path of the file that stands for it, or None if it is absent."""


class Blobs:
    """Reads blobs through `git cat-file` processes that keep running, from any thread."""

    def __init__(self) -> None:
        self._repositories: dict[bytes, Repository] = {}
        self._readers: dict[tuple[bytes, str, bool], subprocess.Popen[bytes]] = {}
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

    def _read(self, blob: Blob, *, filtered: bool) -> BinaryIO | None:
        key = blob.top, blob.commit, filtered
        with self._lock:
            if key not in self._readers:
                arguments = ["cat-file", "--batch", *(["--filters"] if filtered else [])]
                # Git before 2.41 overlooks this, and takes the attributes of the working tree.
                variables = {"GIT_ATTR_SOURCE": blob.commit} if blob.commit else {}
                self._readers[key] = self._repository(blob).start(*arguments, takes_input=True, **variables)
            question = blob.object_id.encode()
            if filtered:
                question += b" " + _UNSENDABLE.sub(b"?", blob.name)
            with suppress(OSError, EOFError):
                return _ask(self._readers[key], question)
            self.close()
        return None

    def stored(self, blob: Blob) -> BinaryIO:
        """Return what git itself holds, or raise NotFetched."""
        if file := self._read(blob, filtered=False):
            return file
        repository = self._repository(blob)
        command = f"git fetch --refetch --no-filter {repository.remote}"
        raise NotFetched("is not among git's objects, as in a partial clone", command, repository, None)

    def _checked_out(self, blob: Blob) -> BinaryIO:
        """Return the file as git's filters, line endings and encodings make it, or raise NotFetched."""
        if file := self._read(blob, filtered=True):
            return file
        self.stored(blob).close()
        command = shlex.join(["git", "cat-file", "--filters", f"{blob.commit}:{os.fsdecode(blob.name)}"])
        raise NotFetched("goes through a git filter that fails", command, self._repository(blob), None)

    def _pointed_at(self, stored: BinaryIO) -> bytes | None:
        head = stored.read(POINTER_BYTES + 1)
        stored.seek(0)
        return pointed_at(head)

    def open(self, blob: Blob) -> BinaryIO:
        """Open the file, or the one in Git LFS that it points at. Raise NotFetched if that is not here."""
        if not blob.top:
            if not os.path.isfile(blob.name):
                raise FileProblem("is not where it was stored")
            return open(blob.name, "rb")
        file = self._checked_out(blob)
        pointed = self._pointed_at(file)
        if pointed is None:
            return file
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


def _ask(reader: "subprocess.Popen[bytes]", question: bytes) -> BinaryIO:
    """Return one object from `git cat-file --batch`, or raise EOFError. A large one lies in a nameless file.

    The size that git states is that before its filters. So a second question, for a name that nothing has,
    marks the end.
    """
    assert reader.stdin and reader.stdout
    no_name = b"?" + os.urandom(16).hex().encode()
    end = b"\n%b missing\n" % no_name
    reader.stdin.write(b"%b\n%b\n" % (question, no_name))
    reader.stdin.flush()
    header = reader.stdout.readline().split()
    if len(header) != 3:
        raise EOFError
    file: BinaryIO = io.BytesIO()
    if int(header[2]) > _IN_MEMORY_BYTES:
        file = cast(BinaryIO, tempfile.TemporaryFile())  # noqa: SIM115
    tail = b""
    while tail != end:
        piece = cast(io.BufferedReader, reader.stdout).read1(_PIECE_BYTES)
        if not piece:
            raise EOFError
        file.write(piece)
        tail = (tail + piece[-len(end) :])[-len(end) :]
    file.truncate(file.tell() - len(end))
    file.seek(0)
    return file
