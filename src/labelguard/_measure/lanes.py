"""Spreads any work over the cores, in lanes. Lane 0 works in this process, and each other drives a helper."""

import queue
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

from labelguard._base.errors import ScanError
from labelguard._measure.helper import Helper, HelperDied, Task

HEAVY_BUDGET = 1 << 30
"""The bytes that heavy files may take together. One that needs more is worked on alone."""

_BATCH_SECONDS = 0.04
_MAX_BATCH = 1024
_SECONDS_BETWEEN_PAUSES = 0.005
_PAUSE_SECONDS = 1e-5
_WORTH_A_HELPER_SECONDS = 0.15
_ITEMS_WORTH_A_HELPER = 2000
"""However small, so many files take longer than a helper does to start."""
_MANY_LANES = 4
"""With more, this process has its hands full with their results, and lane 0 drives a helper too."""

_Result = TypeVar("_Result")


class Work(Generic[_Result]):
    """Items that each give a result, and the two ways to get those of a range of them."""

    total: int
    task: Task | None = None
    """What the helpers run. Without one, every lane is a thread that works in this process."""
    is_isolated = False
    """Nothing may be done in this process."""
    smallest_batch = 1
    must_end = False
    """After a failure, the batches that are under way must end before the caller goes on."""

    def here(self, span: range) -> list[_Result]:
        raise NotImplementedError

    def in_helper(self, helper: Helper, span: range) -> list[_Result]:
        raise NotImplementedError

    def helpers_wanted(self, items_left: int, seconds_left: float) -> int:
        """Return how many helpers would pay for their start."""
        return max(int(seconds_left / _WORTH_A_HELPER_SECONDS), items_left >= _ITEMS_WORTH_A_HELPER)


class _Queue:
    """Hands out ranges of items, to whichever lane is free."""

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


class Lanes:
    """Runs work, and keeps the helpers for the next until the outermost `with` block ends."""

    def __init__(self) -> None:
        self._helpers: dict[int, Helper] = defaultdict(Helper)
        self._users = 0

    def __enter__(self) -> "Lanes":
        self._users += 1
        return self

    def __exit__(self, *failure: object) -> None:
        self._users -= 1
        while self._helpers and not self._users:
            self._helpers.popitem()[1].close()

    def expect(self, items: int, module: str) -> None:
        """Launch a helper that imports the module, if so many items will need one. It starts meanwhile."""
        if items >= _ITEMS_WORTH_A_HELPER:
            with suppress(HelperDied):
                self._helpers[1].launch(module)

    def run(
        self, work: Work[_Result], most_lanes: int, on_batch: Callable[[Sequence[_Result]], object]
    ) -> list[_Result]:
        """Return the result of each item. Further lanes start while enough is left to pay for one."""
        todo = _Queue(work.total, most_lanes, work.smallest_batch)
        done: queue.SimpleQueue[tuple[int, list[_Result]] | BaseException] = queue.SimpleQueue()

        def run_lane(lane: int, helper: Helper) -> None:
            try:
                self._work_off(todo, work, lane, helper, done.put)
            except BaseException as error:
                done.put(error)

        threads: list[threading.Thread] = []
        batches: dict[int, list[_Result]] = {}
        finished = 0
        started = time.perf_counter()
        with self:
            try:
                while finished < work.total:
                    seconds_left = (time.perf_counter() - started) * todo.left() / (finished + 1)
                    wanted = 1 + max(self._count_running(), work.helpers_wanted(todo.left(), seconds_left))
                    for lane in range(len(threads), min(most_lanes, wanted, len(threads) + todo.left())):
                        arguments = (lane, self._helpers[lane])
                        threads.append(threading.Thread(target=run_lane, args=arguments, daemon=True))
                        threads[-1].start()
                    try:
                        outcome = done.get(timeout=0.02 if len(threads) < most_lanes else 0.2)
                    except queue.Empty:
                        continue
                    if isinstance(outcome, BaseException):
                        raise outcome
                    start, results = outcome
                    batches[start] = results
                    finished += len(results)
                    on_batch(results)
            except BaseException:
                todo.cancel()
                for thread in threads if work.must_end else ():
                    thread.join()
                raise
        return [result for start in sorted(batches) for result in batches.pop(start)]

    def _count_running(self) -> int:
        return sum(helper.is_running for helper in list(self._helpers.values()))

    def _work_off(
        self,
        todo: _Queue,
        work: Work[_Result],
        lane: int,
        helper: Helper,
        report: Callable[[tuple[int, list[_Result]]], None],
    ) -> None:
        """Take batches until none is left, each sized to take about _BATCH_SECONDS."""
        wants_helper = work.is_isolated or lane > 0 or self._count_running() >= _MANY_LANES
        has_helper = wants_helper and _has_started(helper, work)
        size = 1
        while span := todo.take(size):
            started = time.perf_counter()
            report((span.start, work.in_helper(helper, span) if has_helper else work.here(span)))
            pace = (time.perf_counter() - started) / len(span)
            seconds = _BATCH_SECONDS
            if not has_helper and self._count_running():
                # A thread that reads small files drops the interpreter's lock too briefly for any other to
                # take it. Without a pause, the lanes that feed the helpers would wait, and the helpers idle.
                seconds = _SECONDS_BETWEEN_PAUSES
                time.sleep(_PAUSE_SECONDS)
            size = min(_MAX_BATCH, 4 * size, 1 + int(seconds / max(pace, 1e-7)))


def _has_started(helper: Helper, work: Work[_Result]) -> bool:
    """Start the helper. Return False if the lane must work in this process instead."""
    if work.task is None:
        return False
    try:
        helper.start(work.task)
    except HelperDied as reason:
        if work.is_isolated:
            raise ScanError(f"a helper process is needed to read these files, but {reason}.") from None
        return False
    return True
