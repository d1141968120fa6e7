"""Decides which cached facts still hold. The cache has one entry for each folder and kind of request."""

import os
import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache as once
from typing import NamedTuple

import msgspec

from labelguard._base.version import VERSION
from labelguard._measure.cache import Cache
from labelguard._model.facts import MANY_FILES, Facts, Failure, share_parts
from labelguard._model.request import Request
from labelguard._rasters.detached import is_detached
from labelguard._storage import Store

_Entry = dict[bytes, tuple[bytes, Facts]]
"""By file name: the file's stamp when it was read, and its facts."""

_decode = msgspec.msgpack.Decoder(_Entry).decode
_SHARDS = 64
_BYTES_AT_ONCE = 32 << 20


class _Shelf(NamedTuple):
    key: bytes
    folder: str
    members: list[int]


@once
def readers_version() -> str:
    """Return a version that changes with any code of the package, also between two commits of one release."""
    checksum = 0
    for folder, subfolders, names in os.walk(os.path.dirname(os.path.dirname(__file__))):
        subfolders[:] = sorted(name for name in subfolders if name != "__pycache__")
        for name in sorted(names):
            if name.endswith((".py", ".c")):
                with open(os.path.join(folder, name), "rb", buffering=0) as source:
                    checksum = zlib.crc32(source.read(), checksum)
    return f"{VERSION}+{checksum:08x}"


class CachedFacts:
    def __init__(self, cache: Cache, store: Store, paths: Sequence[str], request: Request) -> None:
        self._cache, self._store, self._paths = cache, store, paths
        self._prefix = readers_version().encode() + msgspec.msgpack.encode(request)
        # Stamps are taken before any file is read, so a change during the scan shows next time.
        self._stamps = store.stamps(paths)
        folders: dict[str, list[int]] = defaultdict(list)
        for i, path in enumerate(paths):
            folders[path[: path.rfind("/") + 1]].append(i)
        self._shelves = [
            shelf for folder, members in folders.items() for shelf in self._split(folder, members)
        ]

    def _split(self, folder: str, members: list[int]) -> list[_Shelf]:
        """An entry is read and written whole, which for a huge folder would double the scan's memory."""
        key = self._prefix + os.fsencode(self._store.identity(folder))
        if len(members) <= MANY_FILES:
            return [_Shelf(key, folder, members)]
        folder_index = [_Shelf(key + b"\0%d" % number, folder, []) for number in range(_SHARDS)]
        for i, name in zip(members, self._names(folder, members)):
            folder_index[zlib.crc32(name) % _SHARDS].members.append(i)
        return [shelf for shelf in folder_index if shelf.members]

    def _names(self, folder: str, members: list[int]) -> list[bytes]:
        return os.fsencode("\0".join([self._paths[i][len(folder) :] for i in members])).split(b"\0")

    def _load(self, key: bytes) -> _Entry:
        body = self._cache.get(key)
        return _decode(body) if body else {}

    def known(self) -> list[Facts | None]:
        found: list[Facts | None] = [None] * len(self._paths)
        stamps = self._stamps
        pool: dict[object, object] = {}
        for key, folder, members in self._shelves:
            if entry := self._load(key):
                for i, kept in zip(members, map(entry.get, self._names(folder, members))):
                    if kept is not None and kept[0] == stamps[i]:
                        found[i] = kept[1]
                share_parts(map(found.__getitem__, members) if len(found) > MANY_FILES else (), pool)
        return found

    def keep(self, facts: Sequence[Facts], fresh: Sequence[int]) -> None:
        """Failures are never kept: they may be the machine's, and they are quick to find again."""
        is_news = bytearray(len(facts))
        for i in fresh:
            # A detached header's stamp says nothing of its data file.
            lasting = self._stamps[i] is not None and not is_detached(self._paths[i])
            is_news[i] = lasting and type(facts[i]) is not Failure
        bodies: dict[bytes, bytes] = {}
        waiting = 0
        for key, folder, members in self._shelves if fresh else ():
            if not any(map(is_news.__getitem__, members)):
                continue
            entry, names = self._load(key), self._names(folder, members)
            self._drop_outdated(entry, folder, set(names))
            entry |= {
                name: (self._stamps[i] or b"", facts[i]) for i, name in zip(members, names) if is_news[i]
            }
            bodies[key] = msgspec.msgpack.encode(entry)
            if (waiting := waiting + len(bodies[key])) > _BYTES_AT_ONCE:
                self._cache.put(bodies)
                bodies, waiting = {}, 0
        self._cache.put(bodies)

    def _drop_outdated(self, entry: _Entry, folder: str, scanned: set[bytes]) -> None:
        others = list(entry.keys() - scanned)
        # A scan of a few files should not pay for looking at all the others.
        if len(others) <= 4 * len(scanned):
            for name, stamp in zip(
                others, self._store.stamps([folder + os.fsdecode(name) for name in others])
            ):
                if entry[name][0] != stamp:
                    del entry[name]
