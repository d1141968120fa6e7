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
from labelguard._model.jobs import Given, Jobs
from labelguard._storage import Store

_Entry = dict[bytes, tuple[bytes, Facts]]
"""By job name: the stamps of the job's files when they were read, and its facts."""

_decode = msgspec.msgpack.Decoder(_Entry).decode
_SHARDS = 64
# The facts of these kinds take kilobytes each.
_LARGE_RECORDS = ("pixels", "edges", "outlines")
_MANY_LARGE_RECORDS = 5_000
_BYTES_AT_ONCE = 32 << 20
# No file name and no stamp holds this byte.
_SEPARATOR = b"\0"


class _Shard(NamedTuple):
    """The jobs that share one entry of the cache."""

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
    """Loads and saves the facts of a set of jobs."""

    def __init__(self, cache: Cache, store: Store, jobs: Jobs) -> None:
        self._cache = cache
        self._store = store
        self._jobs = jobs
        self._prefix = readers_version().encode() + msgspec.msgpack.encode(jobs.request)
        # Stamps are taken before any file is read, so a change during the scan shows next time.
        self._stamps = store.stamps(jobs.paths)
        for i, companions in enumerate(jobs.companions):
            self._stamps[i] = _joined([self._stamps[i], *store.stamps(companions)])
        for i, given in enumerate(jobs.given):
            self._stamps[i] = _joined([self._stamps[i], _checksum(given)])
        folders: dict[str, list[int]] = defaultdict(list)
        for i, path in enumerate(jobs.paths):
            folders[path[: path.rfind("/") + 1]].append(i)
        self._shards = [
            shard for folder, members in folders.items() for shard in self._split(folder, members)
        ]

    def _split(self, folder: str, members: list[int]) -> list[_Shard]:
        """Return one shard for a folder, or many for a huge one.

        An entry is read and written whole, which for a huge folder would double the scan's memory.
        """
        key = self._prefix + os.fsencode(self._store.identity(folder))
        if len(members) <= (_MANY_LARGE_RECORDS if self._jobs.request.kind in _LARGE_RECORDS else MANY_FILES):
            return [_Shard(key, folder, members)]
        shards = [_Shard(key + b"\0%d" % number, folder, []) for number in range(_SHARDS)]
        for i, name in zip(members, self._names(folder, members)):
            shards[zlib.crc32(name) % _SHARDS].members.append(i)
        return [shard for shard in shards if shard.members]

    def _names(self, folder: str, members: list[int]) -> list[bytes]:
        """Return each job's name in its entry: that of its file, followed by its companions' paths."""
        paths = self._jobs.paths
        names = os.fsencode("\0".join([paths[i][len(folder) :] for i in members])).split(b"\0")
        if self._jobs.companions:
            for position, i in enumerate(members):
                others = (os.fsencode(self._store.identity(path)) for path in self._jobs.companions[i])
                names[position] = _SEPARATOR.join([names[position], *others])
        return names

    def _entry(self, key: bytes) -> _Entry:
        body = self._cache.get(key)
        if not body:
            return {}
        return _decode(body)

    def load(self) -> list[Facts | None]:
        """Return each job's cached facts, or None where there are none or a file has changed."""
        found: list[Facts | None] = [None] * len(self._jobs)
        stamps = self._stamps
        shared_parts: dict[object, object] = {}
        for key, folder, members in self._shards:
            entry = self._entry(key)
            if not entry:
                continue
            for i, kept in zip(members, map(entry.get, self._names(folder, members))):
                if kept is not None and kept[0] == stamps[i]:
                    found[i] = kept[1]
            if len(found) > MANY_FILES:
                share_parts(map(found.__getitem__, members), shared_parts)
        return found

    def save(self, facts: Sequence[Facts], fresh: Sequence[int]) -> None:
        """Store the facts at the positions `fresh`.

        Failures are never stored: they may be the machine's, and they are quick to find again.
        """
        is_new = bytearray(len(facts))
        for i in fresh:
            is_new[i] = self._stamps[i] is not None and type(facts[i]) is not Failure
        bodies: dict[bytes, bytes] = {}
        waiting_bytes = 0
        for key, folder, members in self._shards:
            if not fresh or not any(map(is_new.__getitem__, members)):
                continue
            entry = self._entry(key)
            names = self._names(folder, members)
            self._drop_outdated(entry, folder, set(names))
            entry |= {
                name: (self._stamps[i] or b"", facts[i]) for i, name in zip(members, names) if is_new[i]
            }
            bodies[key] = msgspec.msgpack.encode(entry)
            waiting_bytes += len(bodies[key])
            if waiting_bytes > _BYTES_AT_ONCE:
                self._cache.put(bodies)
                bodies = {}
                waiting_bytes = 0
        self._cache.put(bodies)

    def _drop_outdated(self, entry: _Entry, folder: str, scanned: set[bytes]) -> None:
        """Remove the jobs that are not in this scan, and whose own file has changed or is gone."""
        others = list(entry.keys() - scanned)
        # A scan of a few files should not pay for looking at all the others.
        if len(others) > 4 * len(scanned):
            return
        paths = [folder + os.fsdecode(name.partition(_SEPARATOR)[0]) for name in others]
        for name, stamp in zip(others, self._store.stamps(paths)):
            if entry[name][0].partition(_SEPARATOR)[0] != stamp:
                del entry[name]


def _checksum(given: Given) -> bytes:
    """Return a stamp for what a job is given."""
    import hashlib

    return hashlib.blake2b(msgspec.msgpack.encode(given), digest_size=8).hexdigest().encode()


def _joined(stamps: Sequence[bytes | None]) -> bytes | None:
    """Return one stamp for several files, or None if any of them has none."""
    if None in stamps:
        return None
    return _SEPARATOR.join(filter(None, stamps))
