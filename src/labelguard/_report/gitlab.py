"""GitLab's Code Quality report."""

from labelguard._base.json_text import encode
from labelguard._base.wording import printable
from labelguard._model.results import Report
from labelguard._report.identity import fingerprinted, with_cause


def render(report: Report) -> str:
    entries = [
        {
            "check_name": finding.rule,
            "description": printable(with_cause(report, finding)),
            "severity": "major" if finding.severity == "error" else "minor",
            "fingerprint": fingerprint,
            "location": {
                "path": finding.path or report._extras.anchor,
                "lines": {"begin": finding.line or 1},
            },
        }
        for finding, fingerprint in fingerprinted(report)
    ]
    return "[\n" + ",\n".join(map(encode, entries)) + "\n]\n"
