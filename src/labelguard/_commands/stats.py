"""Counts a dataset's classes."""

from dataclasses import replace

from labelguard._measure.meter import Options
from labelguard._report.report import Report
from labelguard._rules import RULES
from labelguard._scan.collect import collect
from labelguard._scan.judge import build_report, findings_of, judge
from labelguard._scan.source import Source
from labelguard._survey import Survey
from labelguard._survey.stats import Stats, compute_stats

_RULES_OF_READING = ("unreadable", "too-large", "malformed")


def run_stats(source: Source, options: Options) -> tuple[Report, Stats]:
    """Return the figures, with the report that says whether they can be trusted."""
    survey = collect(source, options, needs_classes=False)
    if survey.config.n_classes is None:
        return _report_on_reading(survey, source), compute_stats(survey)
    report = build_report(survey, judge(survey), source.commands)
    stats = compute_stats(survey)
    if stats.repeats:
        counts, files = stats.overall.counts, stats.overall.files
        classes = tuple(replace(one, count=counts[one.id], files=files[one.id]) for one in report.classes)
        report = replace(report, classes=classes)
    return report, stats


def _report_on_reading(survey: Survey, source: Source) -> Report:
    """Return a report of what could not be read. Without a class map, no value can be judged."""
    rules = [RULES[name] for name in _RULES_OF_READING]
    findings = [one for rule in rules for one in findings_of(rule, survey.flaws.get(rule.name, ()), survey)]
    report = build_report(survey, findings, source.commands)
    inputs = replace(report._inputs, class_map="no class map, so the values are shown as they are")
    return replace(report, _inputs=inputs)
