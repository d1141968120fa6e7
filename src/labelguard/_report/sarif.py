"""SARIF 2.1.0, within what GitHub's code scanning accepts."""

import os
from pathlib import Path
from urllib.parse import quote

from labelguard._base.json_text import encode
from labelguard._base.version import VERSION
from labelguard._base.wording import printable
from labelguard._model.results import Finding, Report
from labelguard._report.identity import fingerprinted, with_cause
from labelguard._rules import RULES

MAX_RESULTS = 25_000
_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def render(report: Report) -> str:
    kept = sorted(fingerprinted(report), key=lambda pair: pair[0].severity != "error")[:MAX_RESULTS]
    used = sorted({finding.rule for finding, _ in kept})
    invocation: dict[str, object] = {"executionSuccessful": True}
    if left_out := len(report.findings) - len(kept):
        note = f"{left_out:,} more findings are left out. --format json has them all."
        invocation["toolExecutionNotifications"] = [{"level": "warning", "message": {"text": note}}]
    run = {
        "tool": {
            "driver": {"name": "labelguard", "version": VERSION, "rules": [_rule(name) for name in used]}
        },
        "invocations": [invocation],
        "results": [_result(report, finding, fingerprint) for finding, fingerprint in kept],
    }
    return encode({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _rule(name: str) -> dict[str, object]:
    rule = RULES[name]
    return {
        "id": name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.why},
        "help": {"text": rule.remedy},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(report: Report, finding: Finding, fingerprint: str) -> dict[str, object]:
    text = printable(with_cause(report, finding))
    if "](" in text:
        # Even a plain message may hold a link in this form.
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    # One result without a place would make GitHub reject the whole file.
    place = {
        "artifactLocation": {"uri": _uri(finding.path or report._extras.anchor)},
        "region": {"startLine": finding.line or 1},
    }
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"labelguard/v1": fingerprint},
    }


def _uri(path: str) -> str:
    scheme, remote, rest = path.partition("://")
    if remote:
        return f"{scheme}://{quote(os.fsencode(rest))}"
    return Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))
