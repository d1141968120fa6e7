"""One scan from start to end, for the command and for the Python API."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from msgspec import Struct, field, structs

from labelguard._measure.meter import Options
from labelguard._model.results import Finding, ReviewEntry
from labelguard._model.review import MOST_RANKED
from labelguard._report import FORMATS, render
from labelguard._report.report import Report
from labelguard._rules import no_class_map
from labelguard._scan.category_ids import require_settled_ids
from labelguard._scan.collect import collect
from labelguard._scan.judge import build_report, fitted, for_changing_classes, judge
from labelguard._scan.outfile import refuse_inputs, report_files, write_atomically
from labelguard._scan.source import Source
from labelguard._survey import Survey

_SLOW_SECONDS = 5
_NO_FAST_PATH = (
    "labelguard was installed without its C extension, which reads PNG masks several times faster. "
    "Install a C compiler and Python's headers, then install labelguard again."
)


class Task(Struct, frozen=True):
    """What to do in one scan, beyond what the config says."""

    strict: bool = False
    deep: bool = False
    baseline: str | None = None
    write_baseline: bool = False
    previews: bool = False
    is_last_work: bool = False
    """The process ends after this scan."""
    report_files: Mapping[str, str] = field(default_factory=dict)
    """The report format of each file that the caller is about to write."""
    staged: bool = False

    def with_reports(
        self, reports: Sequence[str], output_format: str = "text", also_taken: str | None = None
    ) -> "Task":
        """Return the task that also prepares these report files, or raise ScanError."""
        files = report_files(reports, FORMATS, taken=[self.baseline, also_taken])
        return structs.replace(self, report_files=files, previews="html" in (output_format, *files.values()))

    def flags(self) -> list[str]:
        """Return the flags that say what to check, for a command that repeats this scan."""
        switches = {"--staged": self.staged, "--deep": self.deep, "--strict": self.strict}
        words = [flag for flag, is_set in switches.items() if is_set]
        if self.baseline:
            words += ["--write-baseline" if self.write_baseline else "--baseline", self.baseline]
        return words


def run_scan(
    source: Source, options: Options, task: Task, survey_of: Callable[..., Survey] = collect
) -> Report:
    started = time.monotonic()
    known = None
    if task.baseline is not None:
        from labelguard._scan.baseline import Baseline

        known = (
            Baseline.for_writing(task.baseline)
            if task.write_baseline
            else Baseline.load(task.baseline, source.store)
        )
    survey = survey_of(source, options, deep=task.deep, needs_classes=False)
    refuse_inputs(list(task.report_files), survey, source.store)
    require_settled_ids(source, survey)
    findings = judge(survey)
    has_classes = survey.config.n_classes is not None
    outcome = None
    if task.write_baseline and not has_classes:
        survey.dataset = survey.dataset.with_notes([f"{task.baseline} is not written without a class map"])
    elif known is not None:
        if task.write_baseline:
            known.record(findings, survey)
        findings, outcome = known.apply(findings, survey)
        survey.dataset = survey.dataset.with_notes([outcome.describe()])
    commands = replace(source.commands, model=options.model)
    if has_classes:
        report = build_report(survey, findings, commands, strict=task.strict)
    else:
        report = _without_a_class_map(source, survey, findings, task)
    extras = replace(report._extras, baseline=outcome.to_json() if outcome else None)
    if time.monotonic() - started > _SLOW_SECONDS and _misses_the_fast_path(survey, options):
        extras = replace(extras, speed_note=_NO_FAST_PATH)
    if task.previews and has_classes:
        from labelguard._preview import draw

        commands = for_changing_classes(fitted(commands, survey, for_decisions=True), survey.config)
        command = commands.fix(deep=task.deep, also=["--decisions", "decisions.csv"])
        previews, deck = draw(source.store, survey, findings, command, options)
        extras = replace(extras, previews=previews, deck=deck)
    if task.is_last_work:
        # A cycle keeps the records from being freed one by one, which takes a tenth of a cached scan.
        cycle: list[object] = [survey]
        cycle.append(cycle)
    return replace(report, _extras=extras, review=_review_entries(survey) if task.deep else None)


def _review_entries(survey: Survey) -> tuple[ReviewEntry, ...]:
    entries = []
    for one in survey.review.ranked[:MOST_RANKED] if survey.review else ():
        fits = {"map": [list(change) for change in one.class_map]} if one.class_map else None
        entries.append(ReviewEntry(one.path, one.image, round(float(one.doubt), 4), one.reason, fits))
    return tuple(entries)


def _without_a_class_map(source: Source, survey: Survey, findings: Sequence[Finding], task: Task) -> Report:
    """Return the report with one more error, which no baseline has seen, and the command that goes on."""
    from labelguard._scan.draft.next_step import next_step

    step = next_step(source, survey, task.flags())
    report = build_report(survey, [step.finding, *findings], step.commands, strict=task.strict)
    return replace(report, causes=(*report.causes, step.cause))


def request_for_classes(report: Report) -> str | None:
    """Return what to tell the user if the scan had no class map, and None if it had one."""
    for cause in report.causes:
        if cause.cause == no_class_map.RULE.name:
            return f"{report.findings[0].message}. {cause.message}\n{cause.advice}"
    return None


def _misses_the_fast_path(survey: Survey, options: Options) -> bool:
    from labelguard._rasters.readers.png_fast import AVAILABLE

    if AVAILABLE or options.decoder != "auto":
        return False
    return any(facts.file_type == "PNG" for _, facts in survey.masks)


def write_reports(report: Report, task: Task) -> None:
    for file, report_format in task.report_files.items():
        write_atomically(file, render(report_format, report))
