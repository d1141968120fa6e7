"""The report for programs. Its fields are a promise: later releases only add to them."""

from dataclasses import asdict

from labelguard._base.json_text import dump
from labelguard._model.flaws import ValueCount
from labelguard._model.results import Finding, ReportData, ReviewEntry

VERSION = 1


def opening(report: ReportData) -> dict[str, object]:
    """Return the first fields of the document, which `scan` and `stats` share."""
    return {
        "version": VERSION,
        "ok": report.ok,
        "summary": asdict(report.summary),
        "inputs": asdict(report._inputs),
    }


def render(report: ReportData) -> str:
    return dump(document_of(report))


def document_of(report: ReportData) -> dict[str, object]:
    document = opening(report)
    if report._extras.baseline:
        document["baseline"] = report._extras.baseline
    if report._extras.compared:
        document["compared"] = report._extras.compared._asdict()
    document["findings"] = [_finding(finding) for finding in report.findings]
    document["causes"] = [
        {"cause": cause.cause, "files": cause.files, "message": cause.message, "advice": cause.advice}
        for cause in report.causes
    ]
    document["classes"] = [
        {"id": entry.id, "name": entry.name, "count": entry.count, "files": entry.files}
        for entry in report.classes
    ]
    if report.review is not None:
        document["review"] = [_review_entry(entry) for entry in report.review]
    return document


def _review_entry(entry: ReviewEntry) -> dict[str, object]:
    return {name: value for name, value in asdict(entry).items() if value is not None}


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
    if finding.fits:
        entry["fits"] = finding.fits
    if finding.values:
        entry["distinct_values"] = finding.distinct_values
    return entry


def _value(entry: ValueCount) -> dict[str, object]:
    value, count, first, stored = entry
    if stored is None:
        return {"value": value, "count": count, "first": first}
    return {"value": value, "stored": stored, "count": count, "first": first}
