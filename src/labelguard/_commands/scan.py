"""One scan from start to end, for the command and for the Python API."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from labelguard._measure.meter import Options
from labelguard._model.results import Report
from labelguard._pipeline.collect import collect
from labelguard._pipeline.judge import build_report, find
from labelguard._pipeline.outfile import refuse_inputs
from labelguard._pipeline.source import Source


@dataclass(frozen=True)
class Task:
    strict: bool = False
    deep: bool = False
    baseline: str | None = None
    write_baseline: bool = False
    previews: bool = False
    outputs: Sequence[str] = ()
    """The files that the caller is about to write."""


def run_scan(source: Source, options: Options, task: Task) -> Report:
    known = None
    if task.baseline is not None:
        from labelguard._pipeline.baseline import Baseline

        known = Baseline.for_writing(task.baseline) if task.write_baseline else Baseline.load(task.baseline)
    survey = collect(source, options, deep=task.deep)
    refuse_inputs(task.outputs, survey, source.store)
    findings = find(survey)
    outcome = None
    if known is not None:
        if task.write_baseline:
            known.record(findings)
        findings, outcome = known.apply(findings, survey, deep=task.deep)
        survey.dataset.notes.append(outcome.describe())
    report = build_report(survey, findings, source.commands, strict=task.strict)
    extras = replace(report._extras, baseline=outcome.to_json() if outcome else None)
    if task.previews:
        from labelguard._preview import make_previews

        extras = replace(extras, previews=make_previews(source.store, survey, findings, options.progress))
    return replace(report, _extras=extras)
