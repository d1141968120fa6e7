"""The report for programs. Its fields are a promise: later releases only add to them."""

from dataclasses import asdict

from labelguard._base.json_text import dump
from labelguard._model.results import Finding, Report, ValueCount

VERSION = 1


def opening(report: Report) -> dict[str, object]:
    """The fields that `scan` and `stats` share."""
    return {
        "version": VERSION,
        "ok": report.ok,
        "summary": asdict(report.summary),
        "inputs": asdict(report._inputs),
    }


def render(report: Report) -> str:
    return dump(
        {
            **opening(report),
            **({"baseline": report._extras.baseline} if report._extras.baseline else {}),
            "findings": [_finding(finding) for finding in report.findings],
            "causes": [
                {"cause": c.cause, "files": c.files, "message": c.message, "advice": c.advice}
                for c in report.causes
            ],
            "classes": [
                {"id": c.id, "name": c.name, "count": c.count, "files": c.files} for c in report.classes
            ],
        }
    )


def _finding(finding: Finding) -> dict[str, object]:
    entry: dict[str, object] = {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": finding.path,
        "line": finding.line,
        "message": finding.message,
        "values": [_value(value) for value in finding.values],
    }
    if finding.annotation_id is not None:
        entry["annotation_id"] = finding.annotation_id
    if finding.sample is not None:
        entry["sample"] = finding.sample
    if finding.values:
        entry["distinct_values"] = finding.distinct_values
    return entry


def _value(entry: ValueCount) -> dict[str, object]:
    value, count, first, stored = entry
    if stored is None:
        return {"value": value, "count": count, "first": first}
    return {"value": value, "stored": stored, "count": count, "first": first}
