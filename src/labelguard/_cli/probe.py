"""The `probe` command."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import click

from labelguard._cli.console import emit_report, exit_status, progress_bar
from labelguard._cli.options import (
    CLASS_FLAGS,
    SectionedCommand,
    class_map_options,
    color_option,
    format_option,
    overrides_from,
)


@contextmanager
def _prints_to_standard_error() -> Iterator[None]:
    """Send what the user's code and its workers print to standard error, away from the report."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


@click.command(
    cls=SectionedCommand,
    sections={"Common options": (*CLASS_FLAGS, "--target", "--limit")},
)
@click.argument("spec", metavar="MODULE:FACTORY")
@click.option(
    "--target", metavar="KEY", help="The target's key or position in a sample, such as mask, 1 or 1.labels."
)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Stop after this many samples.")
@class_map_options
@format_option()
@color_option
def probe(
    spec: str, target: str | None, limit: int | None, output_format: str, color: str, **flags: Any
) -> int:
    """Check the labels that your own Dataset or DataLoader returns.

    FACTORY is a function or class in MODULE that takes no arguments, and returns a Dataset, a DataLoader or
    any iterable. Your code is imported and run.

    \b
      labelguard probe train:make_dataset --n-classes 19 --ignore-index 255
    """
    from labelguard._commands.probe import run_probe

    with _prints_to_standard_error():
        report = run_probe(spec, target, limit, flags["config"], overrides_from(flags), progress_bar)
    emit_report(report, output_format, color)
    return exit_status(report.ok)
