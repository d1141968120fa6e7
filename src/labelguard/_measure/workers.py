"""Measures files on this machine's cores, within a bound on memory."""

import itertools
import sys
from collections.abc import Sequence

from msgspec.structs import replace

from labelguard._base.errors import ScanError
from labelguard._base.progress import Advance
from labelguard._measure import codec
from labelguard._measure.batch import Batch, measure_batch, read_reply
from labelguard._measure.files import REQUESTS_IN_FLIGHT, measure_files
from labelguard._measure.helper import Helper, HelperDied
from labelguard._measure.lanes import HEAVY_BUDGET, Lanes, Work
from labelguard._model.facts import MANY_FILES, Deferred, Facts, Failure, share_parts
from labelguard._model.jobs import Jobs
from labelguard._storage import Storage

_REQUESTS_WORTH_A_HELPER = 1000
_PILLOW_DEFAULT_LIMIT = 1024 * 1024 * 1024 // 4 // 3
_sender_numbers = itertools.count()


def _pillow_is_lenient() -> bool:
    return bool(getattr(sys.modules.get("PIL.ImageFile"), "LOAD_TRUNCATED_IMAGES", False))


def _pillow_is_altered() -> bool:
    """Whether the caller's Pillow would pass a truncated file, or refuse a sound one."""
    limit = getattr(sys.modules.get("PIL.Image"), "MAX_IMAGE_PIXELS", None)
    return _pillow_is_lenient() or (limit is not None and limit < _PILLOW_DEFAULT_LIMIT)


class Workers:
    """Measures the files of one store, in so many lanes at most."""

    def __init__(self, store: Storage, lanes: Lanes, most_lanes: int) -> None:
        self._store = store
        self._lanes = lanes
        self._most_lanes = most_lanes
        self._sender = next(_sender_numbers)

    def measure(self, jobs: Jobs, advance: Advance) -> list[Facts]:
        """Return the facts of each job. Those that need much memory come last, a few at a time."""
        results = self._run(jobs, self._most_lanes, advance, is_isolated=_pillow_is_altered())
        needs = {i: record.needed_bytes for i, record in enumerate(results) if type(record) is Deferred}
        if needs:
            fitting = max(1, min(self._most_lanes, HEAVY_BUDGET // max(needs.values())))
            heavy = replace(jobs.pick(list(needs)), request=replace(jobs.request, has_room=True))
            for i, record in zip(needs, self._run(heavy, fitting, advance, is_isolated=True)):
                results[i] = record
        return results

    def _run(self, jobs: Jobs, most_lanes: int, advance: Advance, *, is_isolated: bool) -> list[Facts]:
        if not self._store.is_portable:
            if _pillow_is_lenient():
                raise ScanError(
                    "these files can be read only in this process, where Pillow passes truncated files."
                )
            most_lanes = 1
            is_isolated = False
        shared_parts: dict[object, object] = {}

        def on_batch(facts: Sequence[Facts]) -> None:
            if len(jobs) > MANY_FILES:
                share_parts(facts, shared_parts)
            advance(sum(type(record) is not Deferred for record in facts))

        work = _Measuring(self._store, jobs, self._sender, is_isolated=is_isolated)
        return self._lanes.run(work, most_lanes, on_batch)


class _Measuring(Work[Facts]):
    def __init__(self, store: Storage, jobs: Jobs, sender: int, *, is_isolated: bool) -> None:
        self._store = store
        self._jobs = jobs
        self._sender = sender
        self._is_downloading = store.is_remote and not jobs.request.has_room and not jobs.contents
        self.total = len(jobs)
        self.task = measure_batch if store.is_portable else None
        self.is_isolated = is_isolated
        if self._is_downloading:
            self.smallest_batch = 4 * REQUESTS_IN_FLIGHT

    def helpers_wanted(self, items_left: int, seconds_left: float) -> int:
        if self._is_downloading:
            return items_left // _REQUESTS_WORTH_A_HELPER
        return super().helpers_wanted(items_left, seconds_left)

    def here(self, span: range) -> list[Facts]:
        return measure_files(self._store, self._jobs.pick(span))

    def in_helper(self, helper: Helper, span: range) -> list[Facts]:
        """Measure in the helper. If that dies, try the jobs one by one to find the file to blame."""
        batch = Batch.of(self._store, self._jobs.pick(span), self._sender)
        try:
            return read_reply(helper.ask(measure_batch, codec.encode(batch)))
        except HelperDied as death:
            if death.status is None:
                raise ScanError(f"a helper process is needed to read these files, but {death}.") from None
            if len(span) > 1:
                return [facts for i in span for facts in self.in_helper(helper, range(i, i + 1))]
            if death.status == 1:
                # An exception, not a crash: let it surface here, where it can be shown.
                self.here(span)
            reason = f"could not be checked: it stopped the process that read it ({death})"
            return [Failure("unreadable", reason)]
