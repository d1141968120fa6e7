"""Spreads the writing over the cores: in threads or, for many small files, in helper processes."""

import itertools
import math
import pickle
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from typing import TypeVar

from labelguard._base.errors import ScanError
from labelguard._measure.cpus import default_jobs
from labelguard._measure.helper import Helper, HelperDied, answer
from labelguard._measure.meter import Options
from labelguard._measure.workers import HEAVY_BUDGET
from labelguard._model.shapes import Shape
from labelguard._storage import Storage

_BYTES_PER_PIXEL = 16
_FILES_WORTH_A_HELPER = 500
"""They take about as long as a helper does to start."""
_FIRST_HELPER_LANE = 1
"""This process works too, from before any helper is ready."""
_LARGEST_BATCH = 64
_BATCHES_PER_LANE = 16

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_parallel(
    stage: str,
    work: Callable[[Storage, _Item], _Result],
    items: Sequence[_Item],
    store: Storage,
    options: Options,
    shapes: Iterable[Shape] = (),
) -> list[_Result]:
    """Do the work on so many items at once that even the largest of the shapes fit the memory budget.

    Threads hold each other up on small files, so the work and its items must be fit for `pickle`.
    """
    fitting = HEAVY_BUDGET // (_BYTES_PER_PIXEL * max(1, max(map(math.prod, shapes), default=1)))
    lanes = max(1, min(options.jobs or default_jobs(), fitting))
    helpers = min(lanes - 1, len(items) // _FILES_WORTH_A_HELPER) if not store.is_remote else 0
    lanes = helpers + 1 if helpers else lanes
    size = max(1, min(_LARGEST_BATCH, len(items) // (lanes * _BATCHES_PER_LANE)))
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    lane_numbers = itertools.count()
    lane = threading.local()

    def start_lane() -> None:
        lane.helper = None
        if helpers and next(lane_numbers) >= _FIRST_HELPER_LANE:
            # Where no helper can start, the lane works in this process.
            with suppress(HelperDied):
                lane.helper = started.enter_context(closing(Helper(__name__)))

    def run(batch: Sequence[_Item]) -> list[_Result]:
        return _ask(lane.helper, work, batch, store) if lane.helper else [work(store, one) for one in batch]

    results: list[_Result] = []
    with ExitStack() as started, options.progress(stage, len(items)) as advance:
        pool = ThreadPoolExecutor(lanes, initializer=start_lane)
        try:
            for batch_results in pool.map(run, batches):
                results += batch_results
                advance(len(batch_results))
        finally:
            # This waits for every lane, so that nothing is written once the folder is removed.
            pool.shutdown(cancel_futures=True)
    return results


def _ask(
    helper: Helper, work: Callable[[Storage, _Item], _Result], batch: Sequence[_Item], store: Storage
) -> list[_Result]:
    try:
        reply: list[_Result] | Exception = pickle.loads(
            helper.ask(pickle.dumps((store.local.base, work, batch)))
        )
    except HelperDied as death:
        raise ScanError(f"a process that wrote files was stopped ({death}), so nothing was kept.") from None
    if isinstance(reply, Exception):
        raise reply
    return reply


def serve() -> None:
    """Work on batches until no more come. This is a helper's main function."""
    from PIL import Image

    # The scan has held each file against `max_pixels`.
    Image.MAX_IMAGE_PIXELS = None
    store = None

    def reply_to(message: bytes) -> bytes:
        nonlocal store
        base, work, batch = pickle.loads(message)
        store = store or Storage(base)
        try:
            return pickle.dumps([work(store, item) for item in batch])
        except Exception as error:
            return pickle.dumps(error)

    answer(reply_to)
