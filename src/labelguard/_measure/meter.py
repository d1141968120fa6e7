"""Measures files, from the cache where it can."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from labelguard._base.progress import Advance, Progress, silent
from labelguard._measure.cpus import default_jobs
from labelguard._measure.workers import Workers
from labelguard._model.facts import Facts
from labelguard._model.request import Request
from labelguard._storage import Storage

if TYPE_CHECKING:
    from labelguard._measure.cluster import Cluster


@dataclass(frozen=True)
class Options:
    """How to measure. None of these changes a verdict."""

    jobs: int | None = None
    progress: Progress = silent
    cache: bool = True
    decoder: str = "auto"
    scheduler: str | None = None


class Meter:
    def __init__(self, store: Storage, options: Options) -> None:
        self._store = store
        self._workers: Workers | Cluster = Workers(store, options.jobs or default_jobs())
        if options.scheduler is not None:
            from labelguard._measure import cluster

            self._workers = cluster.Cluster(options.scheduler, store, self._workers)
        self._cache = None
        self.labels_read: set[str] = set()
        """Those that the cache could not serve."""
        # Some Pythons are built without SQLite.
        with suppress(ImportError):
            if options.cache:
                from labelguard._measure.cache import Cache

                self._cache = Cache()

    def close(self) -> None:
        self._workers.close()
        if self._cache:
            self._cache.close()

    def measure(self, paths: Sequence[str], request: Request, advance: Advance) -> list[Facts]:
        if self._cache is None or not paths:
            return self._read(paths, request, advance)
        from labelguard._measure.cached_facts import CachedFacts

        cached = CachedFacts(self._cache, self._store, paths, request)
        known = cached.known()
        fresh = [i for i, facts in enumerate(known) if facts is None]
        advance(len(paths) - len(fresh))
        for i, facts in zip(fresh, self._read([paths[i] for i in fresh], request, advance)):
            known[i] = facts
        complete = cast(list[Facts], known)
        cached.keep(complete, fresh)
        return complete

    def _read(self, paths: Sequence[str], request: Request, advance: Advance) -> list[Facts]:
        if request.kind != "image":
            self.labels_read.update(paths)
        return self._workers.measure(paths, request, advance)
