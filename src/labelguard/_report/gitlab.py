"""GitLab's Code Quality report."""

from labelguard._base.json_text import encode
from labelguard._base.wording import printable
from labelguard._model.results import Finding, ReportData
from labelguard._report.repository import placed
from labelguard._report.sections import with_cause

_SEVERITIES = {"error": "major", "warning": "minor"}


def render(report: ReportData) -> str:
    entries = [_entry(report, finding, path, fingerprint) for finding, path, fingerprint in placed(report)]
    return "[\n" + ",\n".join(map(encode, entries)) + "\n]\n"


def _entry(report: ReportData, finding: Finding, path: str, fingerprint: str) -> dict[str, object]:
    return {
        "check_name": finding.rule,
        "description": printable(with_cause(report, finding)),
        "severity": _SEVERITIES[finding.severity],
        "fingerprint": fingerprint,
        "location": {
            "path": path,
            "lines": {"begin": finding.line or 1},
        },
    }
