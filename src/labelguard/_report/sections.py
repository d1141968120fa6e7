"""Findings grouped by rule, as the formats for people show them."""

from dataclasses import dataclass

from labelguard._base.wording import counted, inflected
from labelguard._model.results import Cause, Finding, Report, Severity, locate
from labelguard._rules import RULES
from labelguard._rules.base import Rule


@dataclass
class Section:
    rule: Rule
    severity: Severity
    findings: list[Finding]
    causes: list[Cause]
    explained: bool = False

    @property
    def headline(self) -> str:
        if self.is_general:
            return self.findings[0].message
        # One label file may have a finding for each of its rows.
        labels = {(finding.path, finding.sample) for finding in self.findings}
        counts_labels = self.rule.headline.startswith("# <label ")
        return inflected(self.rule.headline, len(labels if counts_labels else self.findings))

    @property
    def needs_remedy(self) -> bool:
        """A cause says more than the rule's manual, and so does a warning about the whole dataset."""
        return not self.explained and (self.severity == "error" or not self.is_general)

    @property
    def is_general(self) -> bool:
        """About the whole dataset, with no file to list."""
        return len(self.findings) == 1 and not locate(self.findings[0])


def sections(report: Report) -> list[Section]:
    """Errors first. Each cause stands under the first section that it explains."""
    by_rule: dict[str, list[Finding]] = {name: [] for name in RULES}
    for finding in report.findings:
        by_rule[finding.rule].append(finding)
    found = [Section(RULES[name], group[0].severity, group, []) for name, group in by_rule.items() if group]
    found.sort(key=lambda section: section.severity != "error")
    for cause in report.causes:
        next((s for s in found if s.rule.name in cause._rules), found[0]).causes.append(cause)
        for section in found:
            section.explained |= section.rule.name in cause._rules
    return found


def verdict(report: Report) -> str:
    summary = report.summary
    checked = counted(summary.labels, "label")
    if summary.images:
        checked += f" and {counted(summary.images, 'image')}"
    found = [counted(summary.errors, "error") if summary.errors else "no errors"]
    if summary.warnings:
        found.append(counted(summary.warnings, "warning") + (" (strict)" if report._strict else ""))
    return f"{'passed' if report.ok else 'failed'}: {', '.join(found)} in {checked}"
