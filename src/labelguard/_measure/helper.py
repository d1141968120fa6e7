"""A fresh Python process that measures batches of files.

Helpers are started, not forked, so they need no `__main__` guard and inherit none of the caller's
threads, GPU state or Pillow settings. They also keep a decoder's crash away from the caller.
"""

import os
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from labelguard._base.errors import ScanError
from labelguard._base.wording import encodable
from labelguard._measure import codec
from labelguard._measure.batch import Batch, read_batch, read_reply
from labelguard._measure.files import measure_files
from labelguard._model.facts import Facts
from labelguard._model.jobs import Jobs
from labelguard._storage import Storage

_LENGTH = struct.Struct("<Q")
_READY = b"labelguard helper\n"
_START = "import sys; sys.path[:] = sys.argv[1:]; from {} import serve; serve()"


class HelperDied(Exception):
    """A helper could not be started, or ended before it had answered."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


def _send(pipe: IO[bytes], body: bytes) -> None:
    pipe.write(_LENGTH.pack(len(body)) + body)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    head = pipe.read(_LENGTH.size)
    if len(head) < _LENGTH.size:
        raise EOFError
    (length,) = _LENGTH.unpack(head)
    body = pipe.read(length)
    if len(body) < length:
        raise EOFError
    return body


class Helper:
    """The calling side of one helper process, which runs the function `serve` of a module."""

    def __init__(self, module: str = __name__) -> None:
        import subprocess

        if getattr(sys, "frozen", False) or "python" not in os.path.basename(sys.executable or "").lower():
            raise HelperDied("there is no Python interpreter to start")
        # The working directory may be the dataset, and nothing in a dataset is ever imported.
        package_home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        search_path = [entry for entry in sys.path if entry and entry != os.getcwd()]
        try:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-S",
                    "-W",
                    "ignore",
                    "-c",
                    _START.format(module),
                    *search_path,
                    package_home,
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            )
        except OSError as error:
            raise HelperDied(str(error)) from None
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        if self._replies.readline() != _READY:
            self.close()
            raise HelperDied("it did not start")

    def measure(self, storage: Storage, jobs: Jobs) -> list[Facts]:
        return read_reply(self.ask(codec.encode(Batch.of(storage, jobs))))

    def ask(self, message: bytes) -> bytes:
        try:
            _send(self._requests, message)
            return _receive(self._replies)
        except (EOFError, OSError, ValueError):
            self.close()
            status = self._process.returncode
            raise HelperDied(f"it ended with status {status}", status) from None

    def kill(self) -> None:
        """End the process, from any thread: the one that waits for a reply sees the helper die."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        for pipe in (self._requests, self._replies):
            with suppress(OSError):
                pipe.close()


def answer(reply_to: Callable[[bytes], bytes]) -> None:
    """In a helper, answer the messages on standard input until it closes."""
    # Replies get a descriptor of their own, out of reach of anything that prints.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    replies.write(_READY)
    replies.flush()
    with suppress(EOFError):
        while True:
            _send(replies, reply_to(_receive(sys.stdin.buffer)))


def serve() -> None:
    """Measure batches until no more come. This is a helper's main function."""
    storage = None

    def reply_to(message: bytes) -> bytes:
        nonlocal storage
        batch = read_batch(message)
        if batch.request.has_room:
            from PIL import Image

            Image.MAX_IMAGE_PIXELS = None
        storage = storage or Storage(os.fsdecode(batch.base))
        try:
            storage.adopt(batch.entries)
            storage.follow(batch.redirects)
            return codec.encode(measure_files(storage, batch.jobs()))
        except ScanError as error:
            return codec.encode(encodable(str(error)))

    answer(reply_to)
