"""What `fix` will write, worked out from the facts alone."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from labelguard._base.errors import ScanError
from labelguard._config.command_lines import CommandLines
from labelguard._diagnose import diagnose
from labelguard._diagnose.evidence import VALUE_RULES, Case, Evidence
from labelguard._model.change import Change
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts, LabelFacts
from labelguard._model.results import Cause, Finding
from labelguard._model.value_map import Status, Value, plain_float
from labelguard._pipeline.judge import find
from labelguard._rasters.writers import writer_for
from labelguard._survey import Survey


@dataclass(frozen=True)
class Job:
    sample: Sample
    name: str
    """Relative to the output folder."""
    change: Change | None
    data_file: str | None
    """For a detached header."""


@dataclass(frozen=True)
class Plan:
    survey: Survey
    jobs: Sequence[Job]
    causes: Sequence[Cause]
    remaining: Sequence[Finding]
    """The errors that no repair addresses."""

    def totals(self) -> dict[tuple[str, ...], tuple[int, int]]:
        """For each chain of repairs, its files and its pixels."""
        totals: dict[tuple[str, ...], tuple[int, int]] = {}
        for change in (job.change for job in self.jobs if job.change):
            files, changed = totals.get(change.repairs, (0, 0))
            totals[change.repairs] = (files + 1, changed + change.changed)
        return totals


def parse_mapping(words: Sequence[str], *, of_names: bool) -> dict[Value, Value]:
    mapping: dict[Value, Value] = {}
    for word in words if of_names else [part for text in words for part in text.split(",")]:
        old, _, new = word.partition("=")
        try:
            pair: tuple[Value, Value] = (old, new)
            if not (of_names and old and new):
                pair = int(old) if old.strip().lstrip("-").isdigit() else plain_float(float(old)), int(new)
        except ValueError:
            example = "names, such as --map Cat=cat" if of_names else "a whole NEW, such as --map 255=1"
            raise ScanError(f"--map {word}: write it as OLD=NEW with {example}.") from None
        if mapping.setdefault(*pair) != pair[1]:
            raise ScanError(f"--map gives {old} two new values.")
    return mapping


def make_plan(survey: Survey, mapping: Mapping[Value, Value], commands: CommandLines) -> Plan:
    findings = find(survey)
    evidence = diagnose(survey, findings, commands, mapping)
    changes: dict[str, Change] = {}
    mended: set[str] = set()
    mendable = survey.malformed_labels(mendable=True)
    for case in evidence.cases:
        if case.current is None or (
            not case.facts.complete and case.threshold is None and case.repairs != ["--map"]
        ):
            continue
        table, legal = _outcome(case, evidence)
        for sample, facts in case.group.members:
            # A COCO file without such objects still lists the categories.
            relists = bool(evidence.renumbering and getattr(facts, "categories", ()))
            repairs = (*case.repairs, *["separators"] * (sample.label in mendable)) or (
                "categories",
            ) * relists
            if repairs:
                changes[sample.label] = Change(
                    repairs, table, case.threshold, facts, _changed(case, table, facts), evidence.renumbering
                )
                mended.update([sample.label] * legal)
    base = _base(survey.dataset.labels)
    jobs = [
        _job(sample, facts, base, changes.get(sample.label), evidence)
        for sample, facts in zip(survey.dataset.labels, survey.facts)
    ]
    for name, count in Counter(job.name for job in jobs).most_common(1):
        if count > 1:
            rivals = " and ".join(job.sample.label for job in jobs if job.name == name)
            raise ScanError(
                f"{rivals} would both be written as {name}. Remove one, or leave it out with `exclude`."
            )
    unmendable = survey.malformed_labels(mendable=False)
    remaining = [f for f in findings if f.severity == "error" and not _is_mended(f, mended, unmendable)]
    return Plan(survey, jobs, evidence.causes, remaining)


def _is_mended(finding: Finding, mended: set[str], unmendable: frozenset[str]) -> bool:
    if finding.path is None:
        return finding.rule == "single-class" and bool(mended)
    if finding.rule == "malformed":
        return finding.path not in unmendable
    return finding.path in mended and finding.rule in (*VALUE_RULES, "multi-channel", "unknown-class")


def _outcome(case: Case, evidence: Evidence) -> tuple[dict[Value, Value], bool]:
    """What each stored value becomes, and whether all are then legal."""
    group, current = case.group, case.current or []
    if evidence.masks or group.decoded == group.stored:
        return dict(zip(group.stored, current)), all(
            evidence.apply(value)[1] <= Status.IGNORED for value in current
        )
    table = {
        old: current[column] if column in case.closed else old for column, old in enumerate(group.stored)
    }
    return table, all(
        status <= Status.IGNORED or column in case.closed for column, status in enumerate(group.statuses)
    )


def _changed(case: Case, table: Mapping[Value, Value], facts: LabelFacts) -> int:
    changed = sum(n for old, n in zip(facts.stored, facts.counts) if facts.channels > 1 or table[old] != old)
    if case.threshold is not None:
        changed += sum(pixels for _, _, pixels in facts.omitted)
    return max(changed, sum(flaw.mendable for flaw in getattr(facts, "flaws", ())))


def _base(labels: Sequence[Sample]) -> str:
    """The folder that output paths are relative to: PATH, or one above it if labels lie outside."""
    roots = {sample.root for sample in labels}
    if len(roots) == 1 and all(_relative(sample.label, sample.root) for sample in labels):
        return roots.pop()
    return posixpath.commonpath(
        [posixpath.abspath(p) for p in (*roots, *(sample.label for sample in labels))]
    )


def _relative(path: str, folder: str) -> str | None:
    name = posixpath.relpath(path, folder)
    return None if name.split("/")[0] == ".." else name


def _job(sample: Sample, facts: Facts, base: str, change: Change | None, evidence: Evidence) -> Job:
    name = _relative(sample.label, base)
    if name is None:
        raise ScanError(f"{sample.label} lies outside {base}, so it has no place in the output.")
    if evidence.renaming:
        name = re.sub(*evidence.renaming, name)
    if change and (output_name := getattr(writer_for(change.facts), "output_name", None)):
        name = output_name(sample.label, name, change)
    return Job(sample, name, change, facts.form.data_file if isinstance(facts, LabelFacts) else None)
