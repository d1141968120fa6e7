import os
import time
from typing import TYPE_CHECKING, Any

import click

from labelguard._base.errors import ScanError
from labelguard._cli.console import complain, emit_report
from labelguard._cli.options import color_option, dataset_options, options_from, source_from
from labelguard._report import FORMATS, render

if TYPE_CHECKING:
    from labelguard._model.results import Report

_SLOW_SECONDS = 5


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@dataset_options
@click.option(
    "--decoder",
    type=click.Choice(["auto", "pillow"]),
    default="auto",
    help="pillow turns the fast path for PNGs off.",
)
@click.option(
    "--deep", is_flag=True, help="Also decode the images, and look for blended edges and split leaks."
)
@click.option("--scheduler", metavar="ADDRESS", help="Read the files on the workers of this Dask cluster.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--baseline", metavar="FILE", help="Hide the findings that this file lists.")
@click.option("--write-baseline", metavar="FILE", help="Record today's findings in this file, and hide them.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(FORMATS),
    default="text",
    metavar="FORMAT",
    help=f"{', '.join(FORMATS)}. Default: text.",
)
@click.option(
    "--report", "reports", metavar="FORMAT=FILE", multiple=True, help="Also write a file. Repeatable."
)
@color_option
def scan(
    paths: tuple[str, ...], output_format: str, reports: tuple[str, ...], color: str, **flags: Any
) -> int:
    """Check every label under PATH.

    PATH is a dataset folder, a label file, a .zip file or a URL such as s3://bucket/data. It defaults to the
    config's `root`, or the working directory.

    \b
      labelguard scan data/ --config cityscapes.yaml
      labelguard scan data/ --n-classes 2 --report html=report.html
    """
    from labelguard._commands.scan import Task, run_scan
    from labelguard._pipeline.outfile import write_atomically

    baseline = flags["write_baseline"] or flags["baseline"]
    files = _report_files(
        reports, taken=[path for path in (flags["write_baseline"], flags["baseline"]) if path]
    )
    previews = "html" in (output_format, *files.values())
    task = Task(
        flags["strict"], flags["deep"], baseline, bool(flags["write_baseline"]), previews, list(files)
    )
    started = time.monotonic()
    report = run_scan(source_from(paths, flags), options_from(flags), task)
    slow = time.monotonic() - started > _SLOW_SECONDS

    emit_report(report, output_format, color)
    for file, report_format in files.items():
        write_atomically(file, render(report_format, report))
    if slow and flags["decoder"] == "auto":
        _mention_missing_fast_path(report)
    return 0 if report.ok else 1


def _report_files(reports: tuple[str, ...], taken: list[str]) -> dict[str, str]:
    """The format of each file. A mistake here must show before the scan, not after it."""
    from labelguard._pipeline.outfile import check_writable

    files: dict[str, str] = {}
    for report in reports:
        report_format, _, file = report.partition("=")
        if report_format not in FORMATS or not file:
            raise ScanError(
                f"--report {report}: write it as FORMAT=FILE. The formats are {', '.join(FORMATS)}."
            )
        file = os.path.expanduser(file)
        if os.path.realpath(file) in map(os.path.realpath, [*files, *taken]):
            raise ScanError(f"--report {report}: {file} is named twice.")
        check_writable(file)
        files[file] = report_format
    return files


def _mention_missing_fast_path(report: "Report") -> None:
    from labelguard._rasters.readers.png_fast import AVAILABLE

    if not AVAILABLE and any("png" in place.lower() for place in report._inputs.labels):
        complain(
            "labelguard was installed without its C extension, which reads PNG masks several times faster. "
            "Install a C compiler and Python's headers, then install labelguard again.",
            "note",
        )
