"""Measures files, from the cache where it can."""

import os
import posixpath
from array import array
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, cast

from msgspec import Struct, field
from msgspec.structs import replace

from labelguard._base.memory import release_freed_memory
from labelguard._base.progress import Advance, Progress, silent, unwatched
from labelguard._measure.cpus import default_jobs
from labelguard._measure.lanes import Lanes
from labelguard._model.facts import MANY_FILES, Facts, Failure, NeedsCompanion
from labelguard._model.jobs import Given, Jobs
from labelguard._model.request import Request
from labelguard._storage import Storage, join

if TYPE_CHECKING:
    from labelguard._measure.cluster import Cluster
    from labelguard._measure.shared import SharedFacts
    from labelguard._measure.workers import Workers

# With more helpers beside pyarrow and its buffers, a scan would take over 500 MB.
_DEFAULT_JOBS_FOR_SHARDS = 4
_COST_OF_DECODING = 40
"""`--deep` takes about so many times as long for a small pair as a plain scan."""


class Options(Struct, frozen=True):
    """How to measure. Only `model` can change a verdict."""

    jobs: int | None = None
    progress: Progress = silent
    cache: bool = True
    decoder: str = "auto"
    scheduler: str | None = None
    shared: "SharedFacts | None" = None
    model: str | None = None
    """For `--deep`: the name or the folder of a vision model that describes the images."""
    lanes: Lanes = field(default_factory=Lanes)
    """A command with several steps enters this, so that they share its helpers."""

    def expect_files(self, count: int, *, deep: bool = False) -> None:
        """Let a helper start while the caller finds out what to measure of so many files."""
        if self.scheduler is not None or (self.jobs or default_jobs()) == 1:
            return
        if deep:
            self.lanes.expect(count * _COST_OF_DECODING, "labelguard._rasters.deep")
        else:
            self.lanes.expect(count, "labelguard._measure.batch")


class Meter:
    """Measures files on this machine or on a cluster, with the cache in front."""

    def __init__(self, store: Storage, options: Options) -> None:
        self._store = store
        self._open = ExitStack()
        self._lanes = self._open.enter_context(options.lanes)
        self._most_lanes = options.jobs
        self._shared = options.shared
        self._workers: Workers | Cluster | None = None
        if options.scheduler is not None:
            from labelguard._measure import cluster

            self._workers = cluster.Cluster(options.scheduler, store, self._local_workers())
            self._open.callback(self._workers.close)
        self._cache = None
        self._labels_read: list[Sequence[str]] = []
        # Some Pythons are built without SQLite.
        with suppress(ImportError):
            if options.cache:
                from labelguard._measure.cache import Cache

                self._cache = self._open.enter_context(closing(Cache()))

    def count_labels_read(self) -> int:
        """Return how many labels the cache could not serve. Most are read once, and a few of them again."""
        first, *later = self._labels_read or [()]
        again = set().union(*later)
        return len(first) + len(again.difference(first)) if again else len(first)

    def close(self) -> None:
        self._open.close()

    def measure(
        self,
        paths: Sequence[str],
        request: Request,
        advance: Advance = unwatched,
        given: Sequence[Given] = (),
    ) -> list[Facts]:
        """Return the facts of each file. A detached header is measured together with its data file."""
        jobs = Jobs(request, paths, given=given)
        facts = self.run(jobs, advance)
        if NeedsCompanion not in set(map(type, facts)):
            return facts
        needs = {i: record.name for i, record in enumerate(facts) if type(record) is NeedsCompanion}
        data_files = [(join(posixpath.dirname(paths[i]), os.fsdecode(name)),) for i, name in needs.items()]
        with_data = replace(jobs.pick(list(needs)), companions=data_files)
        for i, record in zip(needs, self.run(with_data, unwatched)):
            facts[i] = record
            if type(record) is NeedsCompanion:
                facts[i] = Failure("unreadable", "changed while it was read")
        return facts

    def run(self, jobs: Jobs, advance: Advance) -> list[Facts]:
        """Return the facts of each job."""
        if self._shared is None:
            return self._cached(jobs, advance)
        facts, _ = _completed(self._shared.load(jobs), jobs, advance, self._cached)
        self._shared.save(jobs, facts)
        return facts

    def _cached(self, jobs: Jobs, advance: Advance) -> list[Facts]:
        """Return the facts of each job, and keep the new ones in the cache."""
        if self._cache is None or not jobs:
            return self._read(jobs, advance)
        from labelguard._measure.cached_facts import CachedFacts

        cached = CachedFacts(self._cache, self._store, jobs)
        facts, fresh = _completed(cached.load(), jobs, advance, self._read)
        if len(fresh) > MANY_FILES:
            release_freed_memory()
        cached.save(facts, fresh)
        return facts

    def _read(self, jobs: Jobs, advance: Advance) -> list[Facts]:
        if not jobs:
            return []
        if jobs.request.kind != "image":
            self._labels_read.append(jobs.paths)
        if len(jobs) > MANY_FILES:
            release_freed_memory()
        are_cells = self._store.shard_of(jobs.paths[0]) is not None
        if are_cells and self._most_lanes is None:
            self._most_lanes = min(default_jobs(), _DEFAULT_JOBS_FOR_SHARDS)
        if self._workers is None:
            self._workers = self._local_workers()
        if are_cells:
            return self._read_cells(jobs, self._workers, advance)
        return self._workers.measure(jobs, advance)

    def _read_cells(self, jobs: Jobs, workers: "Workers | Cluster", advance: Advance) -> list[Facts]:
        from labelguard._measure.cells import measure_cells
        from labelguard._measure.workers import Workers

        if jobs.request.kind != "image":
            return measure_cells(self._store, jobs, workers.measure, advance)
        # To read an image's header costs less than to send the image to another process.
        return measure_cells(self._store, jobs, Workers(self._store, self._lanes, 1).measure, advance)

    def _local_workers(self) -> "Workers":
        """Return workers on this machine. A scan that the cache serves whole never imports them."""
        from labelguard._measure.workers import Workers

        return Workers(self._store, self._lanes, self._most_lanes or default_jobs())


def _completed(
    known: list[Facts | None], jobs: Jobs, advance: Advance, measure: Callable[[Jobs, Advance], list[Facts]]
) -> tuple[list[Facts], Sequence[int]]:
    """Measure the jobs whose facts are not known. Return all the facts, and the positions of the new ones."""
    fresh = (
        array("I", [i for i, facts in enumerate(known) if facts is None]) if any(known) else range(len(jobs))
    )
    advance(len(jobs) - len(fresh))
    if len(fresh) == len(jobs):
        return measure(jobs, advance), fresh
    for i, facts in zip(fresh, measure(jobs.pick(fresh), advance)):
        known[i] = facts
    return cast(list[Facts], known), fresh
