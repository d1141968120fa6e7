"""Measures on the workers of a Dask cluster."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from labelguard._base.errors import ScanError
from labelguard._base.progress import Advance, unwatched
from labelguard._measure import codec
from labelguard._measure.batch import Batch, read_reply
from labelguard._measure.cached_facts import readers_version
from labelguard._measure.cluster_task import fingerprint
from labelguard._measure.workers import Workers
from labelguard._model.facts import Facts, Failure
from labelguard._model.jobs import Jobs
from labelguard._storage import Storage
from labelguard._storage.urls import scrubbed

CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 10
LOST_WORKERS_SECONDS = 60
ANSWER_SECONDS = 30
_MAX_BATCH = 512

_Result = TypeVar("_Result")


def _task() -> Callable[[str, int, bytes], bytes | str]:
    # A nested function travels as code: the scheduler needs no labelguard, and a worker can say what it has.
    def measure(version: str, files: int, batch: bytes) -> bytes | str:
        try:
            from labelguard._measure import cached_facts, cluster_task
        except ImportError as error:
            return f"cannot import labelguard ({error})"
        if cached_facts.readers_version() != version:
            return f"has labelguard {cached_facts.readers_version()}"
        return cluster_task.run(files, batch) if batch else b""

    return measure


def _accepted(reply: bytes | str, worker: str = "a Dask worker") -> bytes:
    """Return a worker's reply, or raise ScanError if it is a complaint about the worker's labelguard."""
    if isinstance(reply, str):
        raise ScanError(
            f"{worker} {reply}. Install the same commit as here ({readers_version()}) on every worker."
        )
    return reply


def _within(seconds: float, call: Callable[[], _Result]) -> _Result:
    """Return the call's result, or raise TimeoutError after so many seconds.

    Dask's own timeouts do not cover a peer that accepts a connection and then says nothing.
    """
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise TimeoutError(f"no answer in {seconds:g} s")
    return outcome.result()


class Cluster:
    """Measures jobs on a Dask cluster. `here` measures again whatever fails there."""

    def __init__(self, address: str, storage: Storage, here: Workers) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ScanError("--scheduler needs labelguard[dask]: run `pip install distributed`.") from None
        # Without an address, Dask would start a cluster of its own.
        if not address.strip():
            raise ScanError("--scheduler needs an address, such as tcp://10.0.0.5:8786.")
        self._address, self._storage, self._here = address, storage, here
        connect = partial(Client, address, timeout=CONNECT_SECONDS, set_as_default=False)
        complaint = "cannot be reached"
        if ":8787" in address:
            complaint += " (8787 is its dashboard)"
        with self._explained(complaint):
            self._client: Any = _within(CONNECT_SECONDS + 2, connect)
        try:
            self._await_workers(FIRST_WORKER_SECONDS)
            with self._explained("could not ask its workers"):
                replies = _within(
                    ANSWER_SECONDS, partial(self._client.run, _task(), readers_version(), 0, b"")
                )
            for worker, reply in sorted(replies.items()):
                _accepted(reply, f"the Dask worker {worker}")
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _explained(self, what: str) -> Iterator[None]:
        try:
            yield
        except ScanError:
            raise
        # Dask passes on whatever the network or a worker has raised.
        except (Exception, CancelledError) as error:
            said = str(error).partition("\n")[0].rstrip(".") or "the connection was lost"
            raise ScanError(scrubbed(f"the Dask scheduler at {self._address} {what}: {said}.")) from None

    def _await_workers(self, seconds: float) -> int:
        """Wait until the cluster has workers, and return the number of their threads."""
        deadline = time.monotonic() + seconds
        with self._explained("was lost"):
            while not (threads := sum(_within(ANSWER_SECONDS, self._client.nthreads).values())):
                if time.monotonic() > deadline:
                    raise ScanError(
                        f"the Dask scheduler at {self._address} has had no workers for {seconds:g} s."
                    )
                time.sleep(0.1)
        return int(threads)

    def close(self) -> None:
        with suppress(Exception):
            _within(CONNECT_SECONDS, self._client.close)

    def measure(self, jobs: Jobs, advance: Advance) -> list[Facts]:
        if not jobs:
            return []
        found: dict[int, list[Facts]] = {}
        for start, reply in self._replies(jobs):
            found[start] = read_reply(_accepted(reply))
            advance(len(found[start]))
        results = [facts for start in sorted(found) for facts in found[start]]
        # A worker may lack a permission or an extra, which says nothing about the file.
        failed = [i for i, facts in enumerate(results) if type(facts) is Failure]
        for i, facts in zip(failed, self._here.measure(jobs.pick(failed), unwatched)):
            results[i] = facts
        return results

    def _replies(self, jobs: Jobs) -> Iterator[tuple[int, bytes | str]]:
        """Yield each batch's first position and its reply. Dask itself reruns those of a lost worker."""
        threads = self._await_workers(LOST_WORKERS_SECONDS)
        size = min(_MAX_BATCH, 1 + len(jobs) // (4 * threads))
        starts, task = iter(range(0, len(jobs), size)), _task()
        pending: dict[Future[bytes | str], int] = {}
        with self._explained("did not finish the scan"):
            executor = self._client.get_executor(pure=False, retries=2)
            while True:
                for start in islice(starts, max(0, 4 * threads - len(pending))):
                    part = jobs.pick(range(len(jobs))[start : start + size])
                    batch = codec.encode(Batch.of(self._storage, part))
                    files = fingerprint(self._storage, part.files())
                    pending[executor.submit(task, readers_version(), files, batch)] = start
                if not pending:
                    return
                done = wait(pending, timeout=1, return_when=FIRST_COMPLETED).done
                yield from ((pending.pop(future), future.result()) for future in done)
                if not done:
                    threads = self._await_workers(LOST_WORKERS_SECONDS)
