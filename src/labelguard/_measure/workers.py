"""Spreads measuring over the cores, within a bound on memory."""

import queue
import sys
import threading
import time
from collections.abc import Iterator

from msgspec.structs import replace

from labelguard._base.errors import ScanError
from labelguard._base.progress import Advance
from labelguard._measure.files import REQUESTS_IN_FLIGHT, measure_files
from labelguard._measure.helper import Helper, HelperDied
from labelguard._model.facts import MANY_FILES, Deferred, Facts, Failure, share_parts
from labelguard._model.jobs import Jobs
from labelguard._storage import Storage

HEAVY_BUDGET = 1 << 30
"""The bytes that heavy files may take together. One that needs more is measured alone."""

_BATCH_SECONDS = 0.04
_MAX_BATCH = 1024
_WORTH_A_HELPER_SECONDS = 0.15
_REQUESTS_WORTH_A_HELPER = 1000
_PILLOW_DEFAULT_LIMIT = 1024 * 1024 * 1024 // 4 // 3


_Result = tuple[range, list[Facts]]
"""The positions of a batch's jobs, and their facts."""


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
    """Measures jobs in parallel lanes. Lane 0 works in this process, and each other drives a helper."""

    def __init__(self, store: Storage, lanes: int) -> None:
        self._store = store
        self._lanes = lanes
        self._helpers: dict[int, Helper] = {}
        self._closed = False

    def close(self) -> None:
        self._closed = True
        while self._helpers:
            self._helpers.popitem()[1].close()

    def measure(self, jobs: Jobs, advance: Advance) -> list[Facts]:
        """Return the facts of each job. Those that need much memory come last, a few at a time."""
        results: list[Facts] = [Deferred(0)] * len(jobs)
        shared_parts: dict[object, object] = {}
        for span, facts in self._run(jobs, self._lanes, isolated=_pillow_is_altered()):
            results[span.start : span.stop] = facts
            if len(jobs) > MANY_FILES:
                share_parts(facts, shared_parts)
            advance(sum(type(record) is not Deferred for record in facts))
        needs = {i: record.needed_bytes for i, record in enumerate(results) if type(record) is Deferred}
        if needs:
            lanes = max(1, min(self._lanes, HEAVY_BUDGET // max(needs.values())))
            order = list(needs)
            heavy = replace(jobs.pick(order), request=replace(jobs.request, has_room=True))
            for span, facts in self._run(heavy, lanes, isolated=True):
                for i, record in zip(span, facts):
                    results[order[i]] = record
                advance(len(facts))
        return results

    def _run(self, jobs: Jobs, lanes: int, *, isolated: bool) -> Iterator[_Result]:
        """Yield batches as they finish, and start further lanes while enough work is left to pay for one.

        With `isolated`, nothing is measured in this process.
        """
        remote = self._store.is_remote and not jobs.request.has_room and not jobs.contents
        todo = _Queue(len(jobs), lanes, 4 * REQUESTS_IN_FLIGHT if remote else 1)
        if not self._store.is_portable:
            if _pillow_is_lenient():
                raise ScanError(
                    "these files can be read only in this process, where Pillow passes truncated files."
                )
            lanes = 1
            isolated = False
        done: queue.SimpleQueue[_Result | BaseException] = queue.SimpleQueue()

        def work(lane: int) -> None:
            try:
                for result in self._lane(lane, lanes, jobs, todo, isolated=isolated):
                    done.put(result)
            except BaseException as error:
                done.put(error)

        running = finished = 0
        started = time.perf_counter()
        try:
            while finished < len(jobs):
                seconds_left = (time.perf_counter() - started) * todo.left() / (finished + 1)
                worthwhile = int(seconds_left / _WORTH_A_HELPER_SECONDS)
                if remote:
                    worthwhile = todo.left() // _REQUESTS_WORTH_A_HELPER
                wanted = 1 + max(len(self._helpers), worthwhile)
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

    def _lane(self, lane: int, lanes: int, jobs: Jobs, todo: _Queue, *, isolated: bool) -> Iterator[_Result]:
        """Take and measure batches until none is left, each sized to take about _BATCH_SECONDS."""
        # With many lanes, this process has its hands full with their results.
        in_helper = isolated or lane > 0 or (lanes > 4 and len(self._helpers) > 1)
        if in_helper and self._helper(lane, required=isolated) is None:
            return
        size = 1
        while span := todo.take(size):
            started = time.perf_counter()
            if in_helper:
                yield span, self._in_helper(lane, jobs.pick(span))
            else:
                yield span, measure_files(self._store, jobs.pick(span))
            pace = (time.perf_counter() - started) / len(span)
            size = min(_MAX_BATCH, 4 * size, 1 + int(_BATCH_SECONDS / max(pace, 1e-7)))

    def _helper(self, lane: int, *, required: bool) -> Helper | None:
        """Return the lane's helper, started on first use, or None if none can or may start."""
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

    def _in_helper(self, lane: int, jobs: Jobs) -> list[Facts]:
        """Measure in the lane's helper. If that dies, try the jobs one by one to find the file to blame."""
        helper = self._helper(lane, required=True)
        if helper is None:
            raise ScanError("the scan was stopped.")
        try:
            return helper.measure(self._store, jobs)
        except HelperDied as death:
            self._helpers.pop(lane, None)
            if len(jobs) > 1:
                return [facts for i in range(len(jobs)) for facts in self._in_helper(lane, jobs.pick([i]))]
            if death.status == 1:
                # An exception, not a crash: let it surface here, where it can be shown.
                measure_files(self._store, jobs)
            reason = f"could not be checked: it stopped the process that read it ({death})"
            return [Failure("unreadable", reason)]
