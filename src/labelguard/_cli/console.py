"""Standard output and standard error: color, progress, and pipes that close early."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from labelguard._base.errors import ScanError

if TYPE_CHECKING:
    from labelguard._base.progress import Advance
    from labelguard._model.results import Report
    from labelguard._report.text import Paint

_COLORS = {"error": "red", "warning": "yellow", "good": "green", "label": "cyan"}


def _wants_color(choice: str) -> bool:
    if choice != "auto":
        return choice == "always"
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR", "") not in ("", "0"):
        return True
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def painter(choice: str) -> "Paint":
    colored = _wants_color(choice)

    def paint(text: str, role: str) -> str:
        if not colored:
            return text
        return (
            click.style(text, dim=True) if role == "dim" else click.style(text, fg=_COLORS[role], bold=True)
        )

    return paint


def emit(text: str, *, for_people: bool = True) -> None:
    """Text for people takes the terminal's encoding. Other formats are always UTF-8."""
    encoding = sys.stdout.encoding if for_people else "utf-8"
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode(encoding, errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes once more on its way out, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise ScanError(f"the output cannot be written: {error.strerror}.") from None


def emit_report(report: "Report", output_format: str, color: str) -> None:
    from labelguard._report import render, text

    if output_format == "text":
        emit(text.render(report, painter(color)))
    else:
        emit(render(output_format, report), for_people=False)


def complain(message: str, kind: str = "error") -> None:
    from labelguard._base.wording import escape_ci_command, printable

    first, *rest = map(printable, message.split("\n"))
    click.echo("\n".join([f"{kind}: {first}", *map(escape_ci_command, rest)]), err=True)


@contextmanager
def progress_bar(stage: str, total: int | None) -> Iterator["Advance"]:
    # pre-commit lends its hooks a terminal, but keeps all that they print for later.
    if not sys.stderr.isatty() or os.environ.get("PRE_COMMIT"):
        yield lambda steps: None
        return
    from tqdm import tqdm

    with tqdm(desc=stage, total=total, unit="", leave=False, delay=0.3, dynamic_ncols=True) as bar:
        yield bar.update


def exit_status(ok: bool) -> int:
    return 0 if ok else 1
