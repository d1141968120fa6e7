"""Compares two versions of a dataset, for the command and for the Python API."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice

from msgspec import Struct

from labelguard._base.errors import ScanError
from labelguard._base.wording import inflected
from labelguard._config.nodes import Node
from labelguard._diff.compare import compare
from labelguard._diff.findings import findings_of_change, new_findings
from labelguard._diff.opening import of_folders
from labelguard._diff.report import DiffReport, render
from labelguard._diff.versions import Versions
from labelguard._measure.meter import Options
from labelguard._report import DIFF_FORMATS
from labelguard._scan.baseline import Baseline
from labelguard._scan.judge import build_report
from labelguard._scan.outfile import refuse_inputs, report_files, write_atomically
from labelguard._scan.source import Source, open_source

_MOST_DRAWN = 12


class DiffTask(Struct, frozen=True):
    """What to compare, and how."""

    paths: Sequence[str]
    """OLD and NEW or, with `since`, the dataset's."""
    since: str | None
    config: str | None
    overrides: Mapping[str, Node]
    strict: bool = False
    deep: bool = False
    reports: Sequence[str] = ()
    output_format: str = "text"
    baseline: str | None = None


def run_diff(task: DiffTask, options: Options) -> DiffReport:
    """Compare the versions, and write the report files."""
    files = report_files(task.reports, DIFF_FORMATS, taken=[task.baseline])
    if task.since is None and len(task.paths) != 2:
        raise ScanError(
            "say what to compare: two datasets, or a git revision and the working tree.\n"
            "  labelguard diff OLD NEW\n"
            "  labelguard diff --since HEAD [PATH]"
        )
    with ExitStack() as stores, options.lanes:

        def opened(paths: Sequence[str]) -> Source:
            source = open_source(paths, task.config, task.overrides)
            stores.callback(source.store.close)
            return source

        if task.since is None:
            both = of_folders(opened(task.paths[:1]), opened(task.paths[1:]), options, deep=task.deep)
        else:
            from labelguard._diff.revision import since

            both = since(opened(task.paths), task.since, options, deep=task.deep)
        stores.callback(both.old.store.close)
        for version in (both.old, both.new):
            refuse_inputs(list(files), version.survey, version.store)
        review = _review(both, task, options)
        if "html" in (task.output_format, *files.values()):
            from labelguard._diff.report.pictures import draw_changes

            review = replace(review, pictures=list(islice(draw_changes(review.comparison), _MOST_DRAWN)))
    for file, report_format in files.items():
        write_atomically(file, render(report_format, review))
    return review


def _review(both: Versions, task: DiffTask, options: Options) -> DiffReport:
    comparison = compare(both, options)
    findings, known = new_findings(both, comparison)
    notes = list(both.notes)
    if known:
        hidden = inflected("# <finding|findings> that the old version has too <is|are> not shown", known)
        notes.append(f"{hidden}: `labelguard scan` shows all")
    survey = both.new.survey
    if task.baseline:
        # Its entries for the old findings match nothing here, and must not be called stale.
        findings, outcome = Baseline.load(task.baseline, both.new.store).apply(findings, survey)
        notes.append(replace(outcome, stale=[]).describe())
    survey.dataset = survey.dataset.with_notes(notes)
    findings = findings_of_change(comparison) + findings
    report = build_report(survey, findings, both.new.source.commands, strict=task.strict)
    return DiffReport(comparison, report, both.title)
