"""Spreads the writing over the cores."""

import math
import pickle
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Generic, TypeVar

from labelguard._base.errors import ScanError
from labelguard._measure.cpus import default_jobs
from labelguard._measure.helper import Helper, HelperDied
from labelguard._measure.lanes import HEAVY_BUDGET, Work
from labelguard._measure.meter import Options
from labelguard._model.shapes import Shape
from labelguard._storage import Storage

_BYTES_PER_PIXEL = 16

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def in_parallel(
    stage: str,
    write: Callable[[Storage, _Item], _Result],
    items: Sequence[_Item],
    store: Storage,
    options: Options,
    shapes: Iterable[Shape] = (),
) -> list[_Result]:
    """Write so many items at once that even the largest of the shapes fit the memory budget.

    Threads hold each other up on small files, so the function and its items must be fit for `pickle`.
    """
    fitting = HEAVY_BUDGET // (_BYTES_PER_PIXEL * max(1, max(map(math.prod, shapes), default=1)))
    most_lanes = max(1, min(options.jobs or default_jobs(), fitting))
    with options.progress(stage, len(items)) as advance:
        return options.lanes.run(_Writing(write, items, store), most_lanes, lambda done: advance(len(done)))


class _Writing(Work[_Result], Generic[_Item, _Result]):
    # Nothing may be written once the folder is removed.
    must_end = True

    def __init__(
        self, write: Callable[[Storage, _Item], _Result], items: Sequence[_Item], store: Storage
    ) -> None:
        self._write = write
        self._items = items
        self._store = store
        self.total = len(items)
        self.task = None if store.is_remote else write_batch

    def here(self, span: range) -> list[_Result]:
        return [self._write(self._store, self._items[i]) for i in span]

    def in_helper(self, helper: Helper, span: range) -> list[_Result]:
        message = pickle.dumps((self._store.local.base, self._write, self._items[span.start : span.stop]))
        try:
            reply: list[_Result] | Exception = pickle.loads(helper.ask(write_batch, message))
        except HelperDied as death:
            raise ScanError(
                f"a process that wrote files was stopped ({death}), so nothing was kept."
            ) from None
        if isinstance(reply, Exception):
            raise reply
        return reply


_store_at = cache(Storage)


def write_batch(message: bytes) -> bytes:
    """In a helper, write some items. Return their results, or the exception that stopped them."""
    from PIL import Image

    # The scan has held each file against `max_pixels`.
    Image.MAX_IMAGE_PIXELS = None
    base, write, items = pickle.loads(message)
    try:
        return pickle.dumps([write(_store_at(base), item) for item in items])
    except Exception as error:
        return pickle.dumps(error)
