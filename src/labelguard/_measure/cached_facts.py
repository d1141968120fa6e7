"""Decides which cached facts still hold. The cache has one entry for each folder and kind of request."""

import os
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache as once
from itertools import chain, groupby
from typing import NamedTuple

import msgspec

from labelguard._base.version import VERSION
from labelguard._measure import codec
from labelguard._measure.cache import Cache
from labelguard._model.facts import MANY_FILES, Facts, Failure, ImageFacts, share_parts
from labelguard._model.jobs import Given, Jobs
from labelguard._storage import Store


class _Entry(msgspec.Struct, array_like=True):
    """The jobs of one folder, in columns. When nothing has changed, two comparisons show that."""

    names: bytes = b""
    stamps: bytes = b""
    """Those of each job's files when they were read. Both columns are lists in MessagePack."""
    facts: list[Facts] = []
    choices: bytes = b""
    """If equal facts are kept only once, the index of each job's, as numbers of 32 bits."""

    @classmethod
    def of(cls, jobs: "_Jobs") -> "_Entry":
        stamps, facts = [stamp for stamp, _ in jobs.values()], [facts for _, facts in jobs.values()]
        choices = b""
        if all(type(record) is ImageFacts for record in facts):
            indexes: dict[Facts, int] = {}
            choices = array("I", [indexes.setdefault(record, len(indexes)) for record in facts]).tobytes()
            facts = list(indexes)
        return cls(codec.encode(list(jobs)), codec.encode(stamps), facts, choices)

    def all_facts(self) -> list[Facts]:
        return (
            list(map(self.facts.__getitem__, memoryview(self.choices).cast("I")))
            if self.choices
            else self.facts
        )

    def jobs(self) -> "_Jobs":
        if not self.names:
            return {}
        return dict(zip(_decode_column(self.names), zip(_decode_column(self.stamps), self.all_facts())))


_Jobs = dict[bytes, tuple[bytes, Facts]]
"""By job name: the stamps of the job's files when they were read, and its facts."""
_decode: Callable[[bytes], _Entry] = codec.decoder(_Entry)
_decode_column = msgspec.msgpack.decode
# Imports go down only, so no fact depends on the packages above this one.
_NOT_MEASURING = {
    *("__pycache__", "_cli", "_commands", "_deep", "_diff", "_fix", "_meaning"),
    *("_preview", "_report", "_rules", "_runtime", "_scan"),
}
_SHARDS = 64
# The facts of these kinds take kilobytes each.
_LARGE_RECORDS = ("pixels", "edges", "outlines")
_MANY_LARGE_RECORDS = 5_000
_BYTES_AT_ONCE = 2 << 20
# No file name and no stamp holds this byte.
_SEPARATOR = b"\0"


class _Shard(NamedTuple):
    """The jobs that share one entry of the cache."""

    key: bytes
    folder: str
    members: Sequence[int]


@once
def readers_version() -> str:
    """Return a version that changes with any code that measuring can reach, also within one release."""
    checksum = 0
    for folder, subfolders, names in os.walk(os.path.dirname(os.path.dirname(__file__))):
        subfolders[:] = sorted(set(subfolders) - _NOT_MEASURING)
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
        self._prefix = readers_version().encode() + codec.encode(jobs.request)
        self._shards = [
            shard
            for folder, members in _by_folder(jobs.paths).items()
            for shard in self._split(folder, members)
        ]
        self._stamps: dict[bytes, bytes] = {}
        """By the key of a shard that has jobs to measure, the stamps of all of its jobs, deflated."""

    def _stamps_of(self, members: Sequence[int]) -> list[bytes | None]:
        jobs = self._jobs
        stamps = self._store.stamps(_picked(jobs.paths, members))
        for position, i in enumerate(members if jobs.companions else ()):
            stamps[position] = _joined([stamps[position], *self._store.stamps(jobs.companions[i])])
        for position, i in enumerate(members if jobs.given else ()):
            stamps[position] = _joined([stamps[position], _checksum(jobs.given[i])])
        return stamps

    def _split(self, folder: str, members: Sequence[int]) -> list[_Shard]:
        """Return one shard for a folder, or many for a huge one.

        An entry is read and written whole, which for a huge folder would double the scan's memory.
        """
        key = self._prefix + os.fsencode(self._store.identity(folder))
        if len(members) <= (_MANY_LARGE_RECORDS if self._jobs.request.kind in _LARGE_RECORDS else MANY_FILES):
            return [_Shard(key, folder, members)]
        parts = [array("I") for _ in range(_SHARDS)]
        for start in range(0, len(members), MANY_FILES):
            some = members[start : start + MANY_FILES]
            for i, name in zip(some, self._names(folder, some)):
                parts[zlib.crc32(name) % _SHARDS].append(i)
        return [_Shard(key + b"\0%d" % number, folder, part) for number, part in enumerate(parts) if part]

    def _names(self, folder: str, members: Sequence[int]) -> list[bytes]:
        """Return each job's name in its entry: that of its file, followed by its companions' paths."""
        joined = "\0" + "\0".join(_picked(self._jobs.paths, members))
        names = os.fsencode(joined.replace("\0" + folder, "\0")).split(b"\0")[1:]
        if self._jobs.companions:
            for position, i in enumerate(members):
                others = (os.fsencode(self._store.identity(path)) for path in self._jobs.companions[i])
                names[position] = _SEPARATOR.join([names[position], *others])
        return names

    def _entry(self, key: bytes) -> _Entry:
        body = self._cache.get(key)
        return _decode(body) if body else _Entry()

    def load(self) -> list[Facts | None]:
        """Return each job's cached facts, or None where there are none or a file has changed.

        The stamps are taken here, before any file is read, so a change during the scan shows next time.
        """
        found: list[Facts | None] = [None] * len(self._jobs)
        shared_parts: dict[object, object] = {}
        for key, folder, members in self._shards:
            stamps, names, entry = self._stamps_of(members), self._names(folder, members), self._entry(key)
            packed_stamps = codec.encode(stamps)
            known: Sequence[Facts | None]
            if entry.stamps == packed_stamps and entry.names == codec.encode(names):
                known = entry.all_facts()
            else:
                kept = zip(map(entry.jobs().get, names), stamps)
                known = [job[1] if job and job[0] == stamp else None for job, stamp in kept]
                # A million stamps would take 50 MB for as long as the files are read.
                self._stamps[key] = zlib.compress(packed_stamps, level=1 if len(found) > MANY_FILES else 0)
            if isinstance(members, range):
                found[members.start : members.stop] = known
            else:
                for i, facts in zip(members, known):
                    found[i] = facts
            if len(found) > MANY_FILES:
                share_parts(known, shared_parts)
        return found

    def save(self, facts: Sequence[Facts], fresh: Sequence[int]) -> None:
        """Store the facts at the positions `fresh`.

        Failures are never stored: they may be the machine's, and they are quick to find again.
        """
        is_fresh = bytearray(len(facts))
        for i in fresh:
            is_fresh[i] = type(facts[i]) is not Failure
        bodies: dict[bytes, bytes] = {}
        waiting_bytes = 0
        for key, folder, members in self._shards:
            if key not in self._stamps:
                continue
            stamps = _decode_column(zlib.decompress(self._stamps.pop(key)))
            if not any(is_fresh[i] and stamp for i, stamp in zip(members, stamps)):
                continue
            # In the order of this scan, the next one will find them at once.
            names = self._names(folder, members)
            jobs = {
                name: (stamp, facts[i])
                for name, stamp, i in zip(names, stamps, members)
                if stamp and type(facts[i]) is not Failure
            }
            others = {name: job for name, job in self._entry(key).jobs().items() if name not in jobs}
            self._drop_outdated(others, folder, len(names))
            bodies[key] = codec.encode(_Entry.of(jobs | others))
            waiting_bytes += len(bodies[key])
            if waiting_bytes > _BYTES_AT_ONCE:
                self._cache.put(bodies)
                bodies = {}
                waiting_bytes = 0
        self._cache.put(bodies)

    def _drop_outdated(self, others: _Jobs, folder: str, n_scanned: int) -> None:
        """Of jobs that are not in this scan, remove those whose own file has changed or is gone."""
        # A scan of a few files should not pay for looking at all the others.
        if len(others) > 4 * n_scanned:
            return
        paths = [folder + os.fsdecode(name.partition(_SEPARATOR)[0]) for name in others]
        for name, stamp in zip(list(others), self._store.stamps(paths)):
            if others[name][0].partition(_SEPARATOR)[0] != stamp:
                del others[name]


def _by_folder(paths: Sequence[str]) -> dict[str, Sequence[int]]:
    """Return the positions of each folder's paths. Where those lie together, as most do, they are a range."""
    runs: dict[str, list[range]] = defaultdict(list)
    start = 0
    for folder, run in groupby(path[: path.rfind("/") + 1] for path in paths):
        end = start + sum(1 for _ in run)
        runs[folder].append(range(start, end))
        start = end
    return {folder: its[0] if len(its) == 1 else array("I", chain(*its)) for folder, its in runs.items()}


def _picked(paths: Sequence[str], members: Sequence[int]) -> Sequence[str]:
    return paths[members.start : members.stop] if isinstance(members, range) else [paths[i] for i in members]


def _checksum(given: Given) -> bytes:
    """Return a stamp for what a job is given."""
    import hashlib

    return hashlib.blake2b(codec.encode(given), digest_size=8).hexdigest().encode()


def _joined(stamps: Sequence[bytes | None]) -> bytes | None:
    """Return one stamp for several files, or None if any of them has none."""
    if None in stamps:
        return None
    return _SEPARATOR.join(filter(None, stamps))
