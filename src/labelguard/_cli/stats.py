import sys
from typing import Any

import click

from labelguard._cli.console import emit, painter
from labelguard._cli.options import color_option, dataset_options, format_option, options_from, source_from


@click.command()
@click.argument("path", required=False)
@dataset_options
@format_option
@color_option
def stats(path: str | None, output_format: str, color: str, **flags: Any) -> int:
    """Show class frequencies for each split, and class weights."""
    from labelguard._pipeline.collect import collect
    from labelguard._pipeline.judge import build_report, find
    from labelguard._report.stats import render_json, render_text
    from labelguard._survey.stats import compute_stats

    source = source_from([path] if path else [], flags)
    survey = collect(source, options_from(flags))
    report, figures = build_report(survey, find(survey), source.commands, strict=False), compute_stats(survey)
    if output_format == "json":
        emit(render_json(report, figures), for_people=False)
    else:
        bar = "\N{FULL BLOCK}" if sys.stdout.encoding.lower().startswith("utf") else "#"
        emit(render_text(report, figures, painter(color), bar))
    return 0 if report.ok else 1
