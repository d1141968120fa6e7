"""Standard output and standard error: color, progress, and streams that are closed or full."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

import click

from labelguard._base.errors import ScanError

if TYPE_CHECKING:
    from labelguard._base.progress import Advance
    from labelguard._report.report import Report
    from labelguard._report.text import Paint

CANNOT_RUN = 2
_COLORS = {"error": "red", "warning": "yellow", "good": "green", "label": "cyan"}


def require_streams() -> None:
    """Raise ScanError if standard output is closed. The other two streams get the null device if they are."""
    # The next file to be opened would otherwise take the place of the closed stream.
    if sys.stdin is None:
        sys.stdin = open(os.devnull)  # noqa: SIM115
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        raise ScanError("the output cannot be written: standard output is closed.")


def _discard(stream: TextIO) -> None:
    """Point a stream at the null device. Python flushes on its way out, which must not fail again."""
    null = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, stream.fileno())
    os.close(null)


@contextmanager
def failures_dropped() -> Iterator[None]:
    """Give up quietly on a message that cannot be written, so that the exit status stays what it is."""
    with suppress(OSError):
        yield
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            _discard(stream)


def _wants_color(choice: str) -> bool:
    if choice != "auto":
        return choice == "always"
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR", "") not in ("", "0"):
        return True
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def painter(choice: str) -> "Paint":
    """Return a function that colors text by its role, as `--color` and the environment allow."""
    colored = _wants_color(choice)

    def paint(text: str, role: str) -> str:
        if not colored:
            return text
        if role == "dim":
            return click.style(text, dim=True)
        return click.style(text, fg=_COLORS[role], bold=True)

    return paint


def emit(text: str, *, for_people: bool = True) -> None:
    """Write to standard output: in the terminal's encoding if the text is for people, or else in UTF-8."""
    encoding = "utf-8"
    if for_people:
        encoding = sys.stdout.encoding
    try:
        sys.stdout.flush()
        _write_whole(text.encode(encoding, errors="backslashreplace"))
    except OSError as error:
        _discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise ScanError(f"the output cannot be written: {error.strerror}.") from None


def _write_whole(content: bytes) -> None:
    """Write all of it to standard output. When Python is unbuffered, one write may take only a part."""
    rest = memoryview(content)
    while rest:
        written = sys.stdout.buffer.write(rest)
        if not written:
            raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
        rest = rest[written:]
    sys.stdout.buffer.flush()


def emit_report(report: "Report", report_format: str, color: str) -> None:
    from labelguard._report import render, text

    if report_format == "text":
        emit(text.render(report, painter(color)))
    else:
        emit(render(report_format, report), for_people=False)


def complain(message: str, kind: str = "error") -> None:
    """Write a message to standard error, with control characters and CI commands escaped."""
    from labelguard._base.wording import escape_ci_command, printable

    first, *rest = map(printable, message.split("\n"))
    with failures_dropped():
        click.echo("\n".join([f"{kind}: {first}", *map(escape_ci_command, rest)]), err=True)


@contextmanager
def progress_bar(stage: str, total: int | None) -> Iterator["Advance"]:
    """Yield a function that advances a progress bar, which is shown only on a terminal."""
    # pre-commit lends its hooks a terminal, but keeps all that they print for later.
    if not sys.stderr.isatty() or os.environ.get("PRE_COMMIT"):
        yield lambda steps: None
        return
    from tqdm import tqdm

    with tqdm(desc=stage, total=total, unit="", leave=False, delay=0.3, dynamic_ncols=True) as bar:
        yield bar.update


def exit_status(ok: bool) -> int:
    return 0 if ok else 1
