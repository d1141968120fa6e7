"""Files for another process to measure, and its reply. Only facts come back."""

import os
from collections.abc import Sequence

import msgspec

from labelguard._base.errors import ScanError
from labelguard._model.facts import Facts
from labelguard._model.request import Request
from labelguard._storage import Entry, Storage

_decode_reply = msgspec.msgpack.Decoder(list[Facts] | str).decode


class Batch(msgspec.Struct, array_like=True):
    """File names need not be valid text, so they travel as bytes."""

    base: bytes
    joined_paths: bytes
    entries: dict[str, Entry]
    request: Request

    @classmethod
    def of(cls, storage: Storage, paths: Sequence[str], request: Request) -> "Batch":
        return cls(
            os.fsencode(storage.local.base), os.fsencode("\0".join(paths)), storage.entries(paths), request
        )

    @property
    def paths(self) -> list[str]:
        return os.fsdecode(self.joined_paths).split("\0")


def read_reply(reply: bytes) -> list[Facts]:
    """A reply is the facts, or the message of a ScanError."""
    content: list[Facts] | str = _decode_reply(reply)
    if isinstance(content, str):
        raise ScanError(content)
    return content
