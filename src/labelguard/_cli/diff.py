"""The `diff` command."""

from typing import Any

import click

from labelguard._cli.console import emit, exit_status, painter
from labelguard._cli.options import color_option, dataset_options, options_from, overrides_from, tune_process
from labelguard._report import DIFF_FORMATS


@click.command()
@click.argument("paths", nargs=-1, metavar="OLD NEW | --since REV [PATH]...")
@click.option("--since", metavar="REV", help="Compare this git revision with the working tree.")
@dataset_options
@click.option("--deep", is_flag=True, help="Also decode the images, as `scan --deep` does.")
@click.option("--strict", is_flag=True, help="Fail on new warnings too.")
@click.option("--baseline", metavar="FILE", help="Hide the findings of a scan that this file lists.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(DIFF_FORMATS),
    default="text",
    metavar="FORMAT",
    help=f"{', '.join(DIFF_FORMATS)}. Default: text.",
)
@click.option(
    "--report",
    "reports",
    metavar="FILE",
    multiple=True,
    help="Also write a file, in the format of its extension, or as FORMAT=FILE. Repeatable.",
)
@color_option
def diff(
    paths: tuple[str, ...], output_format: str, reports: tuple[str, ...], color: str, **flags: Any
) -> int:
    """Show what a change did to a dataset.

    A change is one in what the loss receives. Only faults that are new decide the exit status.

    \b
      labelguard diff --since HEAD
      labelguard diff --since origin/main --strict --report diff.html
      labelguard diff v1/ v2/ --n-classes 2
    """
    tune_process()
    from labelguard._commands.diff import DiffTask, run_diff
    from labelguard._diff.report import render, text
    from labelguard._scan.outfile import report_files, write_atomically

    files = report_files(reports, DIFF_FORMATS)
    task = DiffTask(
        paths,
        flags["since"],
        flags["config"],
        overrides_from(flags),
        strict=flags["strict"],
        deep=flags["deep"],
        pictures="html" in (output_format, *files.values()),
        report_files=list(files),
        baseline=flags["baseline"],
    )
    review = run_diff(task, options_from(flags))
    if output_format == "text":
        emit(text.render(review, painter(color)))
    else:
        emit(render(output_format, review), for_people=False)
    for file, report_format in files.items():
        write_atomically(file, render(report_format, review))
    return exit_status(review.report.ok)
