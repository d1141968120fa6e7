"""Compares two versions of a dataset, for the command and for the Python API."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace

from msgspec import Struct

from labelguard._base.errors import ScanError
from labelguard._base.wording import inflected
from labelguard._config.nodes import Node
from labelguard._diff import versions
from labelguard._diff.compare import compare
from labelguard._diff.findings import findings_of_change, new_findings
from labelguard._diff.report import DiffReport
from labelguard._measure.meter import Options
from labelguard._scan.baseline import Baseline
from labelguard._scan.judge import build_report
from labelguard._scan.outfile import refuse_inputs
from labelguard._scan.source import Source, open_source


class DiffTask(Struct, frozen=True):
    """What to compare, and how."""

    paths: Sequence[str]
    """OLD and NEW or, with `since`, the dataset's."""
    since: str | None
    config: str | None
    overrides: Mapping[str, Node]
    strict: bool = False
    deep: bool = False
    pictures: bool = False
    report_files: Sequence[str] = ()
    baseline: str | None = None


def run_diff(task: DiffTask, options: Options) -> DiffReport:
    with options.lanes, ExitStack() as stores:

        def opened(paths: Sequence[str]) -> Source:
            source = open_source(paths, task.config, task.overrides)
            stores.callback(source.store.close)
            return source

        both = _survey(task, options, opened)
        stores.callback(both.old.store.close)
        for version in (both.old, both.new):
            refuse_inputs(task.report_files, version.survey, version.store)
        return _review(both, task, options)


def _survey(task: DiffTask, options: Options, opened: Callable[[Sequence[str]], Source]) -> versions.Versions:
    if task.since is not None:
        return versions.since(opened(task.paths), task.since, options, deep=task.deep)
    if len(task.paths) != 2:
        raise ScanError(
            "say what to compare: two datasets, or a git revision and the working tree.\n"
            "  labelguard diff OLD NEW\n"
            "  labelguard diff --since HEAD [PATH]"
        )
    return versions.of_folders(opened(task.paths[:1]), opened(task.paths[1:]), options, deep=task.deep)


def _review(both: versions.Versions, task: DiffTask, options: Options) -> DiffReport:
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
    review = DiffReport(
        comparison, build_report(survey, findings, both.new.source.commands, strict=task.strict), both.title
    )
    if task.pictures:
        from labelguard._diff.report.pictures import draw_changes

        review = replace(review, pictures=draw_changes(comparison, both.old.store, both.new.store))
    return review
