"""The findings of a change: those of its own rules, and what a scan finds that it did not find before."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from labelguard._diff.comparison import Comparison
from labelguard._diff.rules import CHECKS
from labelguard._diff.rules.class_map import Explained
from labelguard._diff.versions import Versions
from labelguard._discover.names import split_extension
from labelguard._model.results import Finding
from labelguard._rules import RULES, enabled_names
from labelguard._scan.baseline_entries import BaselineKey, entries, was_read
from labelguard._scan.judge import findings_of, judge


def findings_of_change(comparison: Comparison) -> list[Finding]:
    survey = comparison.new.survey
    findings = []
    for name in filter(CHECKS.__contains__, enabled_names(survey.config)):
        rule, flaws = RULES[name], list(CHECKS[name](comparison))
        for flaw, finding in zip(flaws, findings_of(rule, flaws, survey)):
            if isinstance(flaw, Explained) and rule.name not in survey.config.rules:
                finding = replace(finding, severity="warning")
            if finding.severity == "error":
                advice = f"If that is meant, pass `--set rules.{rule.name}=warning`"
                finding = replace(finding, message=f"{finding.message}. {advice}")
            findings.append(finding)
    return findings


def new_findings(versions: Versions, comparison: Comparison) -> tuple[list[Finding], int]:
    """Return the findings that only the new version has, and the number of the others.

    A finding is old as long as a baseline of the old version would hide it.
    """
    findings = judge(versions.new.survey)
    if not findings or not any(map(was_read, versions.new.survey.facts)):
        return findings, 0
    moved = _moved_files(comparison)

    # Each spells paths so that a file is the same in both versions, even if moved or of another type.
    def old_spelling(path: str) -> str:
        return split_extension(moved.get(path) or versions.old.key_of(path))[0]

    def new_spelling(path: str) -> str:
        return split_extension(versions.new.key_of(path))[0]

    allowed: dict[str, Counter[BaselineKey]] = {"error": Counter(), "warning": Counter()}
    said: Counter[tuple[object, ...]] = Counter()
    for finding in judge(versions.old.survey) if versions.old.survey.facts else ():
        said[_statement(finding, old_spelling)] += 1
        # A known warning does not excuse the same fault as an error.
        for severity in {finding.severity, "warning"}:
            allowed[severity].update(entries(finding, old_spelling, [""]))
    # Where a label's change cannot be seen, its faults may be new ones.
    unknown = versions.unversioned | {
        one.item.sample.label for one in comparison.differences if one.edit.count is None
    }
    new = []
    for finding in findings:
        needed = entries(finding, new_spelling, [""])
        known = allowed[finding.severity]
        statement = _statement(finding, new_spelling)
        is_same_object = said[statement] > 0 and (finding.line or finding.annotation_id is not None)
        if finding.path in unknown or not (
            is_same_object or all(n <= known[key] for key, n in needed.items())
        ):
            new.append(finding)
        else:
            known.subtract(needed)
            said[statement] -= 1
    return new, len(findings) - len(new)


def _statement(finding: Finding, spelling: Callable[[str], str]) -> tuple[object, ...]:
    """Return all that a finding says, for one whose offender is known by something that has changed."""
    place = spelling(finding.path) if finding.path else None
    return finding.rule, finding.severity, place, finding.line, finding.message, finding.values


def _moved_files(comparison: Comparison) -> dict[str, str]:
    moved: dict[str, str] = {}
    for difference in comparison.differences:
        old, new = difference.old, difference.new
        if old and new:
            moved.update(zip(old.images, map(comparison.new.key_of, new.images)))
            if not old.image_name and old.sample.label:
                moved[old.sample.label] = comparison.new.key_of(new.sample.label)
    return moved
