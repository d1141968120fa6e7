"""Findings grouped by rule, as the report formats for people show them."""

import re
from functools import cached_property

from msgspec import Struct

from labelguard._base.wording import counted, inflected
from labelguard._model.results import Cause, Finding, ReportData, Severity, locate
from labelguard._rules import RULES
from labelguard._rules.base import Rule
from labelguard._rules.no_class_map import RULE as NO_CLASS_MAP

_COUNTED_LABEL = re.compile(r"(?<=[<|])label(?=s?\b)")


class Section(Struct, dict=True):
    """The errors or the warnings of one rule, and the causes that are shown under them."""

    rule: Rule
    severity: Severity
    findings: list[Finding]
    causes: list[Cause]
    label_noun: str
    explained: bool = False
    """Some cause explains this rule's findings, though it may be shown under an earlier section."""

    @property
    def headline(self) -> str:
        """The rule's headline with its count, or the message of a finding about the whole dataset."""
        if self.is_general:
            return self.findings[0].message
        return self.title

    @property
    def title(self) -> str:
        """The rule's headline with its count."""
        headline = self.rule.headline
        # Other rules count findings, and a file of many images may have one for each image's label.
        if self.rule.counts_labels:
            headline = _COUNTED_LABEL.sub(self.label_noun, headline)
        return inflected(headline, self.count)

    @cached_property
    def count(self) -> int:
        """The number in the headline. One label may have a finding for each of its rows."""
        if self.rule.counts_labels:
            return len({(finding.path, finding.sample) for finding in self.findings})
        # A finding without a path may stand for many files, of which some have their own.
        paths = {finding.path for finding in self.findings}
        return sum(1 if one.path or not one._files else len({*one._files} - paths) for one in self.findings)

    @property
    def causes_by_advice(self) -> dict[str, list[Cause]]:
        """The causes under each advice. Those that lead to the same commands share them."""
        by_commands: dict[str, list[Cause]] = {}
        for cause in self.causes:
            by_commands.setdefault(cause.advice.partition("\n")[2] or cause.advice, []).append(cause)
        grouped = {}
        for causes in by_commands.values():
            steps = dict.fromkeys(cause.advice.partition("\n")[0] for cause in causes)
            grouped["\n".join([*steps, *causes[0].advice.split("\n")[1:]])] = causes
        return grouped

    @property
    def needs_remedy(self) -> bool:
        """True if the rule's general remedy should be shown.

        It is left out where a cause, or a warning about the whole dataset, already says more.
        """
        return not self.explained and (self.severity == "error" or not self.is_general)

    @property
    def is_general(self) -> bool:
        """True if the section is about the whole dataset, with no file to list."""
        return len(self.findings) == 1 and not locate(self.findings[0])


def sections(report: ReportData) -> list[Section]:
    """Group the findings by rule, errors first. Each cause goes under the first section that it explains."""
    groups: dict[tuple[Severity, str], list[Finding]] = {
        (severity, name): [] for severity in ("error", "warning") for name in RULES
    }
    for finding in report.findings:
        groups[finding.severity, finding.rule].append(finding)
    found = [
        Section(RULES[name], severity, group, [], report._extras.label_noun)
        for (severity, name), group in groups.items()
        if group
    ]
    for cause in report.causes:
        explained = [section for section in found if section.rule.name in cause._rules]
        for section in explained:
            section.explained = True
        if explained:
            explained[0].causes.append(cause)
        else:
            found[0].causes.append(cause)
    return found


def verdict(report: ReportData) -> str:
    """Return the summary line, as in "failed: 2 errors, 1 warning in 40 labels"."""
    summary = report.summary
    checked = counted(summary.labels, report._extras.label_noun)
    if summary.images:
        checked += f" and {counted(summary.images, 'image')}"
    lacks_only_classes = summary.errors == 1 and any(one.rule == NO_CLASS_MAP.name for one in report.findings)
    found = "no errors"
    if lacks_only_classes:
        found = "no class map, no other errors"
    elif summary.errors:
        found = counted(summary.errors, "error")
    if summary.warnings:
        found += f", {counted(summary.warnings, 'warning')}"
        if report._strict:
            found += " (strict)"
    outcome = "passed" if report.ok else "incomplete" if lacks_only_classes else "failed"
    return f"{outcome}: {found} in {checked}"


def with_cause(report: ReportData, finding: Finding) -> str:
    """Return the finding as a full sentence, followed by its causes.

    This is for report formats that show one finding at a time.
    """
    statement = f"{finding.message}."
    if finding.path:
        statement = f"{finding.path} {statement}"
    sentences = [statement]
    for cause in report.causes:
        if finding.path in cause._paths and finding.rule in cause._rules:
            sentences.append(cause.message)
    return " ".join(sentences)
