"""A fresh Python process that runs functions of this package on messages.

Helpers are started, not forked, so they need no `__main__` guard and inherit none of the caller's
threads, GPU state or Pillow settings. They also keep a decoder's crash away from the caller.
"""

import os
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

Task = Callable[[bytes], bytes]
"""A function at the top level of a module, which turns a message into its reply."""

_LENGTH = struct.Struct("<Q")
_READY = b"labelguard helper\n"
# Nothing is collected meanwhile, since all that the imports make stays until the end.
_START = (
    f"import gc, sys; gc.disable(); sys.path[:] = sys.argv[2:]; import {__name__} as helper; helper.serve()"
)


class HelperDied(Exception):
    """A helper could not be started, or ended before it had answered."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


def _send(pipe: IO[bytes], *bodies: bytes) -> None:
    for body in bodies:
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
    """The calling side of one helper. Its process is started on first use, and again after it has died."""

    def __init__(self) -> None:
        self._process: Popen[bytes] | None = None
        self._is_ready = False
        self._is_closed = False
        self._in_use = threading.RLock()

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def launch(self, first_module: str) -> "Popen[bytes]":
        """Return the process without waiting for it. A new one imports this module before it is ready."""
        with self._in_use:
            if process := self._process:
                return process
            if self._is_closed:
                raise HelperDied("the command has ended")
            self._is_ready = False
            self._process = process = _new_process(first_module)
            return process

    def start(self, task: Task) -> "Popen[bytes]":
        """Return the process once it is ready."""
        with self._in_use:
            process = self.launch(task.__module__)
            assert process.stdout
            # Another thread may have closed the helper meanwhile.
            if not self._is_ready and (self._is_closed or process.stdout.readline() != _READY):
                self._end(process)
                raise HelperDied("it did not start")
            self._is_ready = True
            return process

    def ask(self, task: Task, message: bytes) -> bytes:
        """Return the reply of the task, which runs in the helper."""
        with self._in_use:
            process = self.start(task)
            assert process.stdin and process.stdout
            try:
                _send(process.stdin, f"{task.__module__} {task.__name__}".encode(), message)
                return _receive(process.stdout)
            except (EOFError, OSError, ValueError):
                self._end(process)
                raise HelperDied(f"it ended with status {process.returncode}", process.returncode) from None

    def close(self) -> None:
        """End the process for good, from any thread: the one that waits for a reply sees the helper die."""
        self._is_closed = True
        if process := self._process:
            self._end(process)

    def _end(self, process: "Popen[bytes]") -> None:
        self._process = None
        process.kill()
        process.wait()
        for pipe in filter(None, (process.stdin, process.stdout)):
            with suppress(OSError):
                pipe.close()


def _new_process(first_module: str) -> "Popen[bytes]":
    import subprocess

    if getattr(sys, "frozen", False) or "python" not in os.path.basename(sys.executable or "").lower():
        raise HelperDied("there is no Python interpreter to start")
    # The working directory may be the dataset, and nothing in a dataset is ever imported.
    package_home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    search_path = [entry for entry in sys.path if entry and entry != os.getcwd()]
    try:
        return subprocess.Popen(
            [sys.executable, "-S", "-W", "ignore", "-c", _START, first_module, *search_path, package_home],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        )
    except OSError as error:
        raise HelperDied(str(error)) from None


def serve() -> None:
    """Answer the messages on standard input until it closes. This is a helper's main function."""
    import gc

    # Replies get a descriptor of their own, out of reach of anything that prints.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    import_module(sys.argv[1])
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    replies.write(_READY)
    replies.flush()
    with suppress(EOFError):
        while True:
            module, name = _receive(sys.stdin.buffer).decode().split()
            task: Task = getattr(import_module(module), name)
            _send(replies, task(_receive(sys.stdin.buffer)))
