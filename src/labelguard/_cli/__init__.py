"""The command line: the only place that prints or exits.

This module imports next to nothing, so that Ctrl-C is handled from the start.
"""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

INTERRUPTED = 130


def main() -> NoReturn:
    """Run the command line and exit."""
    try:
        with _interrupts_kept():
            with _no_collections():
                from labelguard._cli.group import explain_failure, run

            failure = None
            try:
                status = run()
            except Exception as error:
                failure = error
        if failure is not None:
            status = explain_failure(failure)
    except KeyboardInterrupt:
        with suppress(OSError, AttributeError):
            sys.stderr.flush()
        # A thread may be deep in a decoder, and a normal exit could wait for it.
        os._exit(INTERRUPTED)
    # The collections at exit would walk every record, only to free what the system frees anyway.
    gc.freeze()
    sys.exit(status)


@contextmanager
def _no_collections() -> Iterator[None]:
    """Collect no garbage meanwhile, and leave what is made out of later collections. It stays until exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _interrupts_kept() -> Iterator[None]:
    """End in KeyboardInterrupt after Ctrl-C, even where an import has turned that into another error."""
    received = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    # A job in the background ignores the signal, and only the main thread may set a handler.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        with suppress(ValueError):
            signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if received:
            raise KeyboardInterrupt
