"""The `scan` command."""

from contextlib import closing
from typing import Any

import click

from labelguard._cli.console import CANNOT_RUN, complain, emit_report, exit_status
from labelguard._cli.options import (
    CLASS_FLAGS,
    DATASET_SECTION,
    SectionedCommand,
    baseline_option,
    color_option,
    dataset_options,
    format_option,
    model_option,
    options_from,
    overrides_from,
    report_option,
    source_from,
    tune_process,
)
from labelguard._report import FORMATS


@click.command(
    cls=SectionedCommand,
    sections={
        "Common options": (*CLASS_FLAGS, "--deep", "--report"),
        **DATASET_SECTION,
        "CI and git hooks": ("--strict", "--format", "--baseline", "--write-baseline", "--staged"),
    },
)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@dataset_options
@click.option(
    "--decoder",
    type=click.Choice(["auto", "pillow"]),
    default="auto",
    help="With pillow, PNG masks are read by Pillow, not by the faster built-in reader.",
)
@click.option(
    "--deep",
    is_flag=True,
    help="Also read the images, to find labels that do not match them, and images in two splits. Slower.",
)
@model_option
@click.option("--scheduler", metavar="ADDRESS", help="Read the files on the workers of this Dask cluster.")
@click.option("--staged", is_flag=True, help="Check what git would commit. Untracked files count as missing.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@baseline_option
@click.option(
    "--write-baseline", metavar="FILE", help="Save the current findings in FILE as known, and hide them."
)
@format_option(FORMATS)
@report_option
@color_option
def scan(
    paths: tuple[str, ...], output_format: str, reports: tuple[str, ...], color: str, **flags: Any
) -> int:
    """Check every label under PATH.

    PATH is a dataset folder, a label file, a .zip or .parquet file, or a URL such as s3://bucket/data. It
    defaults to the config's `root`, or the working directory.

    \b
      labelguard scan data/ --config cityscapes.yaml
      labelguard scan data/ --n-classes 2 --report report.html
    """
    tune_process()
    from labelguard._commands.scan import Task, request_for_classes, run_scan, write_reports

    task = Task(
        strict=flags["strict"],
        deep=flags["deep"] or flags["model"] is not None,
        baseline=flags["write_baseline"] or flags["baseline"],
        write_baseline=bool(flags["write_baseline"]),
        is_last_work=True,
        staged=flags["staged"],
    ).with_reports(reports, output_format, also_taken=flags["baseline"])
    if flags["staged"]:
        from labelguard._commands.staged import run_staged

        report = run_staged(paths, flags["config"], overrides_from(flags), options_from(flags), task)
    else:
        source = source_from(paths, flags)
        with closing(source.store):
            report = run_scan(source, options_from(flags), task)
    if flags["staged"] and output_format == "text" and not (report.summary.labels or report.findings):
        complain(report._inputs.notes[0], "note")
    else:
        emit_report(report, output_format, color)
    write_reports(report, task)
    if report._extras.speed_note:
        complain(report._extras.speed_note, "note")
    if request := request_for_classes(report):
        # These formats show no advice, or are read by a program.
        if output_format not in ("text", "github"):
            complain(request)
        if len(report._failures) == 1:
            return CANNOT_RUN
    return exit_status(report.ok)
