"""Counts a dataset's classes."""

from dataclasses import replace

from labelguard._measure.meter import Options
from labelguard._model.results import Report
from labelguard._pipeline.collect import collect
from labelguard._pipeline.judge import build_report, judge
from labelguard._pipeline.source import Source
from labelguard._survey.stats import Stats, compute_stats


def run_stats(source: Source, options: Options) -> tuple[Report, Stats]:
    """Return the figures, with the report that says whether they can be trusted."""
    survey = collect(source, options)
    report = build_report(survey, judge(survey), source.commands)
    stats = compute_stats(survey)
    if stats.repeats:
        counts, files = stats.overall.counts, stats.overall.files
        classes = tuple(replace(one, count=counts[one.id], files=files[one.id]) for one in report.classes)
        report = replace(report, classes=classes)
    return report, stats
