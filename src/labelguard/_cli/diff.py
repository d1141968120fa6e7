"""The `diff` command."""

from typing import Any

import click

from labelguard._cli.console import emit, exit_status, painter
from labelguard._cli.options import (
    CLASS_FLAGS,
    DATASET_SECTION,
    SectionedCommand,
    baseline_option,
    color_option,
    dataset_options,
    format_option,
    options_from,
    overrides_from,
    report_option,
    tune_process,
)
from labelguard._report import DIFF_FORMATS


@click.command(
    cls=SectionedCommand,
    sections={
        "Common options": ("--since", *CLASS_FLAGS, "--deep", "--report"),
        **DATASET_SECTION,
        "CI": ("--strict", "--format", "--baseline"),
    },
)
@click.argument("paths", nargs=-1, metavar="OLD NEW | --since REV [PATH]...")
@click.option("--since", metavar="REV", help="Compare this git revision with the working tree.")
@dataset_options
@click.option("--deep", is_flag=True, help="Also read the images, as `scan --deep` does.")
@click.option("--strict", is_flag=True, help="Fail on new warnings too.")
@baseline_option
@format_option(DIFF_FORMATS)
@report_option
@color_option
def diff(
    paths: tuple[str, ...], output_format: str, reports: tuple[str, ...], color: str, **flags: Any
) -> int:
    """Show what a change did to a dataset.

    Files that were only saved again count as unchanged. Only new errors fail the check.

    \b
      labelguard diff --since HEAD
      labelguard diff --since origin/main --strict --report diff.html
      labelguard diff v1/ v2/ --n-classes 2
    """
    tune_process()
    from labelguard._commands.diff import DiffTask, run_diff
    from labelguard._diff.report import render, text

    task = DiffTask(
        paths,
        flags["since"],
        flags["config"],
        overrides_from(flags),
        strict=flags["strict"],
        deep=flags["deep"],
        reports=reports,
        output_format=output_format,
        baseline=flags["baseline"],
    )
    review = run_diff(task, options_from(flags))
    if output_format == "text":
        emit(text.render(review, painter(color)))
    else:
        emit(render(output_format, review), for_people=False)
    return exit_status(review.report.ok)
