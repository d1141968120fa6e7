"""The `stats` command."""

import sys
from typing import Any

import click

from labelguard._cli.console import emit, exit_status, painter
from labelguard._cli.options import (
    CLASS_FLAGS,
    DATASET_SECTION,
    SectionedCommand,
    color_option,
    dataset_options,
    format_option,
    options_from,
    source_from,
    tune_process,
)


@click.command(
    cls=SectionedCommand,
    sections={"Common options": (*CLASS_FLAGS, "--format"), **DATASET_SECTION},
)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@dataset_options
@format_option()
@color_option
def stats(paths: tuple[str, ...], output_format: str, color: str, **flags: Any) -> int:
    """Show class frequencies for each split, and class weights.

    If no classes are given, show which values the labels hold.
    """
    tune_process()
    from labelguard._commands.stats import run_stats
    from labelguard._report.stats import render_json, render_text

    report, figures = run_stats(source_from(paths, flags), options_from(flags))
    if output_format == "json":
        emit(render_json(report, figures), for_people=False)
    else:
        bar = "#"
        if sys.stdout.encoding.lower().startswith("utf"):
            bar = "\N{FULL BLOCK}"
        emit(render_text(report, figures, painter(color), bar))
    return exit_status(report.ok)
