"""The `triage` command."""

from typing import BinaryIO

import click

from labelguard._cli.console import emit, painter
from labelguard._cli.options import color_option, format_option


@click.command()
@click.argument("log", type=click.File("rb"))
@format_option()
@color_option
def triage(log: BinaryIO, output_format: str, color: str) -> None:
    """Say whether labels caused a training crash.

    LOG is the run's output, or - for standard input. The exit status is 0, whatever the answer.
    """
    from labelguard._runtime.triage import triage as triage_log
    from labelguard._runtime.triage.report import render_json, render_text

    result = triage_log(log)
    if output_format == "json":
        emit(render_json(result), for_people=False)
    else:
        emit(render_text(result, painter(color)))
