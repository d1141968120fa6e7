"""Checks the targets that the user's own dataset or loader yields, with the rules and causes of a scan."""

from dataclasses import replace
from itertools import islice

from labelguard._base.errors import ScanError
from labelguard._base.progress import Progress
from labelguard._base.wording import counted
from labelguard._config.command_lines import CommandLines
from labelguard._config.unknowns import refuse_unknowns
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample, Scope
from labelguard._model.facts import Facts
from labelguard._model.label_formats import MASKS
from labelguard._model.results import Finding
from labelguard._report.report import Report
from labelguard._runtime.probe.pairs import LoadedPairs
from labelguard._runtime.probe.samples import Samples
from labelguard._runtime.probe.targets import measure_target
from labelguard._scan.collect import refuse_one_class
from labelguard._scan.judge import build_report, judge
from labelguard._survey import Survey

_PREFIX = "sample "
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
    survey = _survey(samples, config, limit, progress)
    seen = len(survey.facts)
    if not seen:
        raise ScanError(f"{commands.paths[0]} yields no samples.")
    notes = [*survey.dataset.description.notes, *samples.notes]
    findings = judge(survey)
    if seen == limit and samples.length != limit:
        notes.append(f"stopped after {limit:,} samples, at --limit")
        findings = [_softened(finding, seen) for finding in findings if finding.rule != "unused-class"]
    survey.dataset = survey.dataset.described(
        labels=[f"{commands.paths[0]}, {samples.describe_target()} ({seen:,})"],
        images=["from the same samples"],
        notes=notes,
    )
    report = build_report(survey, findings, commands)
    numbered = sorted(map(_numbered, report.findings), key=lambda f: -1 if f.sample is None else f.sample)
    return replace(report, findings=tuple(numbered))


def _survey(samples: Samples, config: Config, limit: int | None, progress: Progress) -> Survey:
    """Measure each target as if it were a file named `sample N`."""
    found: list[Sample] = []
    facts: list[Facts] = []
    images: dict[str, Facts] = {}
    edges: dict[str, Facts] = {}
    areas: dict[str, Facts] = {}
    pairs = LoadedPairs()
    one_hot = 0
    total = min(filter(None, [limit, samples.length]), default=None)
    with progress("probing", total) as advance:
        for loaded in islice(samples, limit):
            path = f"{_PREFIX}{loaded.index}"
            measured = measure_target(loaded, config)
            its_images: dict[str, Facts] = {}
            if measured.image:
                its_images[f"the image of {path}"] = measured.image
            if measured.edges:
                edges[path] = measured.edges
            areas[path] = measured.areas or measured.facts
            one_hot += measured.is_one_hot
            facts.append(measured.facts)
            images |= its_images
            found.append(Sample(path, ".", tuple(its_images)))
            if measured.image:
                pairs.add(found[-1], measured.edges.sketch if measured.edges else None, loaded.image)
            advance(1)
    dataset = Dataset(found, scope=Scope.LOADER)
    if one_hot:
        note = (
            f"{counted(one_hot, 'one-hot target')}, checked as class ids. "
            "A loss that takes class ids needs their argmax"
        )
        dataset = dataset.with_notes([note])
    survey = Survey(
        config, dataset, facts, images, measure_again=lambda labels, _: [areas[one] for one in labels]
    )
    # As in a scan, a mask with illegal values has its finding already.
    legal = (sample.label for group in survey.groups if group.legal for sample, _ in group.members)
    survey.deep = {"edges": {path: edges[path] for path in legal if path in edges}, "sketches": {}}
    survey.alignment = pairs.alignment()
    return survey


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
