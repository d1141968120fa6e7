"""How another process reads the files of a git version, without asking git for its differences again."""

import os
from collections.abc import Sequence
from typing import BinaryIO, Literal

from labelguard._storage.base import FileProblem
from labelguard._storage.git.blobs import Blob, Blobs, Redirects
from labelguard._storage.local import LocalStore

NOT_IN_GIT = "cannot be opened: git does not have it"


class RedirectedStore(LocalStore):
    """Opens each file where `targets` says."""

    def __init__(self, base: str) -> None:
        super().__init__(base)
        self.targets: Redirects = {}
        self._blobs = Blobs()

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        return "file" if os.fsencode(path) in self.targets else super().kind(path)

    def stamps(self, paths: Sequence[str]) -> list[bytes | None]:
        return [None] * len(paths)

    def open(self, path: str, *, header_only: bool = False) -> BinaryIO:
        target = self.targets.get(os.fsencode(path))
        if target is None:
            raise FileProblem(NOT_IN_GIT)
        if isinstance(target, Blob):
            return self._blobs.open(target)
        return super().open(os.fsdecode(target))

    def read_ends(self, path: str, first: int, last: int) -> tuple[bytes, bytes]:
        target = self.targets.get(os.fsencode(path))
        return (
            super().read_ends(os.fsdecode(target), first, last) if isinstance(target, bytes) else (b"", b"")
        )

    def read_small(self, path: str) -> bytes:
        target = self.targets.get(os.fsencode(path))
        return super().read_small(os.fsdecode(target)) if isinstance(target, bytes) else b""
