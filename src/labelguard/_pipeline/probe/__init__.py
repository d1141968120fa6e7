"""Checks the targets that the user's own dataset or loader yields, with the rules and causes of a scan."""

from dataclasses import replace
from itertools import islice

from labelguard._base.errors import ScanError
from labelguard._base.progress import Progress
from labelguard._config.command_lines import CommandLines
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.facts import Facts, Failure
from labelguard._model.results import Finding, Report
from labelguard._pipeline.collect import require_class_map
from labelguard._pipeline.judge import build_report, find
from labelguard._pipeline.probe.samples import Samples
from labelguard._pipeline.probe.targets import measure_target
from labelguard._survey import Survey

_PREFIX = "sample "
_ENOUGH_SAMPLES = 8


def as_loaded(config: Config) -> Config:
    """What the config says of the loader has happened already."""
    steps = {
        key: getattr(Config(), key)
        for key in ("read_as", "threshold", "reduce_zero_label", "remap", "remap_default")
    }
    loaded = replace(config, label_format="masks", **steps)
    if loaded.n_classes is None:
        raise ScanError("there is no class map to check against. Pass --n-classes N, or --config.")
    require_class_map(loaded, "")
    return loaded


def probe(
    samples: Samples, config: Config, limit: int | None, commands: CommandLines, progress: Progress
) -> Report:
    dataset = Dataset(probed=True, image_places=["from the same samples"])
    facts: list[Facts] = []
    images: dict[str, Facts] = {}
    total = min(filter(None, [limit, samples.length]), default=None)
    with progress("probing", total) as advance:
        for sample in islice(samples, limit):
            path = f"{_PREFIX}{sample.index}"
            record, header = (
                (Failure("unreadable", sample.problem), None)
                if sample.problem
                else measure_target(sample, config)
            )
            facts.append(record)
            if header:
                images[f"the image of {path}"] = header
            dataset.labels.append(Sample(path, ".", (f"the image of {path}",) if header else ()))
            advance(1)
    if not facts:
        raise ScanError(f"{commands.paths[0]} yields no samples.")

    dataset.label_places = [f"{commands.paths[0]}, {samples.describe_target()} ({len(facts):,})"]
    dataset.notes = samples.notes
    cut_short = len(facts) == limit and samples.length != limit
    if cut_short:
        dataset.notes.append(f"stopped after {limit:,} samples, at --limit")
    survey = Survey(config, dataset, facts, images)
    findings = [
        _softened(f, len(facts)) if cut_short else f
        for f in find(survey)
        if not cut_short or f.rule != "unused-class"
    ]
    report = build_report(survey, findings, commands, strict=False)
    numbered = sorted(map(_numbered, report.findings), key=lambda f: -1 if f.sample is None else f.sample)
    return replace(report, findings=tuple(numbered))


def _softened(finding: Finding, seen: int) -> Finding:
    """A handful of samples may well lack most classes."""
    return (
        replace(finding, severity="warning")
        if finding.rule == "single-class" and seen < _ENOUGH_SAMPLES
        else finding
    )


def _numbered(finding: Finding) -> Finding:
    if finding.path is None:
        return finding
    return replace(finding, path=None, sample=int(finding.path.removeprefix(_PREFIX)))
