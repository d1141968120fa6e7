"""Spreads small matrix products over threads."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

_Result = TypeVar("_Result")
# The limit holds for the whole process, so two scans at once could restore each other's.
_ONE_AT_A_TIME = threading.Lock()


class Threads:
    """Runs calls side by side, each on one thread of BLAS.

    On small matrices its own threads mostly wait for each other, which is slow on a busy machine. Their
    number would also change the last digits of the results.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._blas = ThreadpoolController().select(user_api="blas")

    def map(self, work: Callable[..., _Result], *arguments: Iterable[Any]) -> list[_Result]:
        with _ONE_AT_A_TIME, self._blas.limit(limits=1), ThreadPoolExecutor(self._count) as pool:
            return list(pool.map(work, *arguments))
