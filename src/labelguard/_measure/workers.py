"""Spreads measuring over the cores, within a bound on memory."""

import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from labelguard._base.errors import ScanError
from labelguard._measure.files import REQUESTS_IN_FLIGHT, measure_files
from labelguard._measure.helper import Helper, HelperDied
from labelguard._model.facts import MANY_FILES, Deferred, Facts, Failure, share_parts
from labelguard._model.request import Request
from labelguard._storage import Storage

HEAVY_BUDGET = 1 << 30
"""The bytes that heavy files may take together. One that needs more is measured alone."""

_BATCH_SECONDS = 0.04
_MAX_BATCH = 1024
_WORTH_A_HELPER_SECONDS = 0.15
_REQUESTS_WORTH_A_HELPER = 1000
_PILLOW_DEFAULT_LIMIT = 1024 * 1024 * 1024 // 4 // 3


def _pillow_is_lenient() -> bool:
    return bool(getattr(sys.modules.get("PIL.ImageFile"), "LOAD_TRUNCATED_IMAGES", False))


def _pillow_is_altered() -> bool:
    """Whether the caller's Pillow would pass a truncated file, or refuse a sound one."""
    limit = getattr(sys.modules.get("PIL.Image"), "MAX_IMAGE_PIXELS", None)
    return _pillow_is_lenient() or (limit is not None and limit < _PILLOW_DEFAULT_LIMIT)


class _Queue:
    """Hands out ranges of files, to whichever lane is free."""

    def __init__(self, total: int, lanes: int, least: int) -> None:
        self._total, self._lanes, self._least, self._next = total, lanes, least, 0
        self._lock = threading.Lock()

    def take(self, wanted: int) -> range:
        with self._lock:
            # Batches shrink toward the end, so that the lanes finish together.
            size = max(self._least, min(wanted, (self._total - self._next) // (2 * self._lanes)))
            start, self._next = self._next, min(self._total, self._next + size)
            return range(start, self._next)

    def left(self) -> int:
        return self._total - self._next

    def cancel(self) -> None:
        with self._lock:
            self._next = self._total


class Workers:
    """Lane 0 measures in this process. The others each drive a helper, once there is enough to do."""

    def __init__(self, store: Storage, jobs: int) -> None:
        self._store = store
        self._jobs = jobs
        self._helpers: dict[int, Helper] = {}
        self._closed = False

    def close(self) -> None:
        self._closed = True
        while self._helpers:
            self._helpers.popitem()[1].close()

    def measure(
        self, paths: Sequence[str], request: Request, advance: Callable[[int], object]
    ) -> list[Facts]:
        results: list[Facts] = [Deferred(0)] * len(paths)
        pool: dict[object, object] = {}
        for span, facts in self._run(paths, request, self._jobs, isolated=_pillow_is_altered()):
            results[span.start : span.stop] = facts
            share_parts(facts if len(paths) > MANY_FILES else (), pool)
            advance(sum(type(record) is not Deferred for record in facts))
        if heavy := {i: record.needed_bytes for i, record in enumerate(results) if type(record) is Deferred}:
            lanes = max(1, min(self._jobs, HEAVY_BUDGET // max(heavy.values())))
            order = list(heavy)
            roomy = replace(request, has_room=True)
            for span, facts in self._run([paths[i] for i in order], roomy, lanes, isolated=True):
                for i, record in zip(span, facts):
                    results[order[i]] = record
                advance(len(facts))
        return results

    def _run(
        self, paths: Sequence[str], request: Request, lanes: int, *, isolated: bool
    ) -> Iterator[tuple[range, list[Facts]]]:
        remote = self._store.is_remote and not request.has_room
        todo = _Queue(len(paths), lanes, 4 * REQUESTS_IN_FLIGHT if remote else 1)
        if not self._store.is_portable:
            if _pillow_is_lenient():
                raise ScanError(
                    "these files can be read only in this process, where Pillow passes truncated files."
                )
            lanes, isolated = 1, False
        done: queue.SimpleQueue[tuple[range, list[Facts]] | BaseException] = queue.SimpleQueue()

        def work(lane: int) -> None:
            try:
                # With many lanes, this process has its hands full with their results.
                apart = isolated or lane > 0 or (lanes > 4 and len(self._helpers) > 1)
                if apart and self._helper(lane, required=isolated) is None:
                    return
                size = 1
                while span := todo.take(size):
                    started = time.perf_counter()
                    batch = list(paths[span.start : span.stop])
                    done.put(
                        (span, self._apart(lane, batch, request) if apart else self._here(batch, request))
                    )
                    pace = (time.perf_counter() - started) / len(span)
                    size = min(_MAX_BATCH, 4 * size, 1 + int(_BATCH_SECONDS / max(pace, 1e-7)))
            except BaseException as error:
                done.put(error)

        running, finished, started = 0, 0, time.perf_counter()
        try:
            while finished < len(paths):
                remaining = (time.perf_counter() - started) * todo.left() / (finished + 1)
                worth = (
                    todo.left() // _REQUESTS_WORTH_A_HELPER if remote else remaining / _WORTH_A_HELPER_SECONDS
                )
                wanted = max(len(self._helpers) + 1, 1 + int(worth))
                while running < min(lanes, wanted, running + todo.left()):
                    threading.Thread(target=work, args=(running,), daemon=True).start()
                    running += 1
                try:
                    result = done.get(timeout=0.02 if running < lanes else 0.2)
                except queue.Empty:
                    continue
                if isinstance(result, BaseException):
                    raise result
                finished += len(result[0])
                yield result
        finally:
            todo.cancel()

    def _here(self, paths: list[str], request: Request) -> list[Facts]:
        return measure_files(self._store, paths, request)

    def _helper(self, lane: int, *, required: bool) -> Helper | None:
        if lane not in self._helpers and not self._closed:
            try:
                helper = Helper()
            except HelperDied as reason:
                if required:
                    raise ScanError(
                        f"a helper process is needed to read these files, but {reason}."
                    ) from None
                return None
            if self._helpers.setdefault(lane, helper) is not helper or self._closed:
                helper.close()
        return self._helpers.get(lane)

    def _apart(self, lane: int, paths: list[str], request: Request) -> list[Facts]:
        helper = self._helper(lane, required=True)
        if helper is None:
            raise ScanError("the scan was stopped.")
        try:
            return helper.measure(self._store, paths, request)
        except HelperDied as reason:
            self._helpers.pop(lane, None)
            if len(paths) > 1:
                return [facts for path in paths for facts in self._apart(lane, [path], request)]
            if "status 1" in str(reason):
                # An exception, not a crash: let it surface here, where it can be shown.
                self._here(paths, request)
            return [
                Failure("unreadable", f"could not be checked: it stopped the process that read it ({reason})")
            ]
