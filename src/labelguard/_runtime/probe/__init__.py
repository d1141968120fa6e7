"""Checks the targets that the user's own dataset or loader yields, with the rules and causes of a scan."""

from dataclasses import replace
from itertools import islice

from labelguard._base.errors import ScanError
from labelguard._base.progress import Progress
from labelguard._config.command_lines import CommandLines
from labelguard._config.unknowns import refuse_unknowns
from labelguard._measure.lanes import Lanes
from labelguard._model.config import Config
from labelguard._model.label_formats import MASKS
from labelguard._model.results import Finding
from labelguard._report.report import Report
from labelguard._runtime.probe.class_ids import findings_for_ids, with_background
from labelguard._runtime.probe.gathering import Gathering, sample_and_part
from labelguard._runtime.probe.samples import Samples
from labelguard._scan.collect import refuse_one_class
from labelguard._scan.judge import build_report, judge

_ENOUGH_SAMPLES = 8


def as_loaded(config: Config) -> Config:
    """Return the config without the loader's steps, which have happened by the time a target is seen."""
    loaded = replace(config.without_loader_steps(), label_format=MASKS.name)
    if config.trainer:
        refuse_unknowns(config, only=("n_classes", "ignore_index"))
    if loaded.n_classes is None:
        raise ScanError("there is no class map to check against. Pass --n-classes N, or --config.")
    refuse_one_class(loaded)
    return loaded


def probe(
    samples: Samples, config: Config, limit: int | None, commands: CommandLines, progress: Progress
) -> Report:
    """Check the first `limit` samples, or all. `commands` names the loader as its first path."""
    total = min(filter(None, [limit, samples.length]), default=None)
    with Lanes() as lanes, progress("probing", total) as advance:
        gathering = Gathering(config, lanes)
        for loaded in islice(samples, limit):
            gathering.add(loaded, samples.route)
            advance(1)
        if not gathering.count:
            raise ScanError(f"{commands.paths[0]} yields no samples.")
        survey = gathering.survey()
    seen = gathering.count
    notes = [*gathering.notes(), *samples.notes]
    findings = judge(survey)
    if not gathering.has_masks:
        findings = findings_for_ids(
            survey, findings, of_objects=gathering.has_objects, has_background=gathering.has_background
        )
    if seen == limit and samples.length != limit:
        notes.append(f"stopped after {limit:,} samples, at --limit")
        findings = [_softened(finding, seen) for finding in findings if finding.rule != "unused-class"]
    survey.dataset = survey.dataset.described(
        labels=[f"{commands.paths[0]}, {samples.describe_target()} ({seen:,})"],
        images=["from the same samples"],
        notes=notes,
    )
    report = build_report(survey, findings, commands)
    if gathering.has_background:
        report = replace(
            report, causes=tuple(with_background(one, survey, commands) for one in report.causes)
        )
    numbered = sorted(map(_numbered, report.findings), key=lambda f: -1 if f.sample is None else f.sample)
    return replace(report, findings=tuple(numbered))


def _softened(finding: Finding, seen: int) -> Finding:
    """A handful of samples may well lack most classes."""
    if finding.rule == "single-class" and seen < _ENOUGH_SAMPLES:
        return replace(finding, severity="warning")
    return finding


def _numbered(finding: Finding) -> Finding:
    if finding.path is None:
        return finding
    sample, part = sample_and_part(finding.path)
    message = f"{finding.message} (in `{part}`)" if part else finding.message
    return replace(finding, path=None, sample=sample, message=message)
