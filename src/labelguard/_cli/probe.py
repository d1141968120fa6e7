import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from typing import Any

import click

from labelguard._cli.console import emit_report, progress_bar
from labelguard._cli.options import (
    class_map_options,
    color_option,
    format_option,
    overrides_from,
)


@contextmanager
def _prints_to_standard_error() -> Iterator[None]:
    """The user's code and its worker processes may print, and standard output is for the report."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


@click.command()
@click.argument("spec", metavar="MODULE:FACTORY")
@click.option(
    "--target", metavar="KEY", help="The target's key or position in a sample, such as mask, 1 or 1.labels."
)
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Stop after this many samples.")
@class_map_options
@format_option
@color_option
def probe(
    spec: str, target: str | None, limit: int | None, output_format: str, color: str, **flags: Any
) -> int:
    """Check the targets that your own loader yields.

    FACTORY is a function or class in MODULE that takes no arguments, and gives a Dataset, a DataLoader or any
    iterable. Your code is imported and run.

    \b
      labelguard probe train:make_dataset --n-classes 19 --ignore-index 255
    """
    from labelguard._pipeline import probe as _probe
    from labelguard._pipeline.probe.factory import load
    from labelguard._pipeline.probe.samples import Samples
    from labelguard._pipeline.source import open_source

    source = open_source([], flags["config"], overrides_from(flags))
    config = _probe.as_loaded(source.config)
    words = [spec, *(["--target", target] if target else [])]
    commands = replace(source.commands, paths=words, out=None, check_with="probe")
    with _prints_to_standard_error():
        samples = Samples(load(spec), tuple(target.split(".")) if target else None)
        report = _probe.probe(samples, config, limit, commands, progress_bar)
    emit_report(report, output_format, color)
    return 0 if report.ok else 1
