"""SARIF 2.1.0, within what GitHub's code scanning accepts."""

import os
from pathlib import Path
from urllib.parse import quote

from labelguard._base.json_text import encode
from labelguard._base.version import VERSION
from labelguard._base.wording import printable
from labelguard._model.results import Finding, ReportData
from labelguard._report.repository import placed
from labelguard._report.sections import with_cause
from labelguard._rules import RULES

MAX_RESULTS = 25_000
_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def render(report: ReportData) -> str:
    errors_first = sorted(placed(report), key=lambda entry: entry[0].severity != "error")
    kept = errors_first[:MAX_RESULTS]
    rule_names = sorted({finding.rule for finding, _, _ in kept})
    invocation: dict[str, object] = {"executionSuccessful": True}
    left_out = len(report.findings) - len(kept)
    if left_out:
        note = f"{left_out:,} more findings are left out. --format json has them all."
        invocation["toolExecutionNotifications"] = [{"level": "warning", "message": {"text": note}}]
    driver = {"name": "labelguard", "version": VERSION, "rules": [_rule(name) for name in rule_names]}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": [_result(report, finding, path, fingerprint) for finding, path, fingerprint in kept],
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


def _result(report: ReportData, finding: Finding, path: str, fingerprint: str) -> dict[str, object]:
    text = printable(with_cause(report, finding))
    if "](" in text:
        # SARIF reads `[text](target)` as a link even in a plain message, so the brackets are escaped.
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    line = finding.line or 1
    # One result without a place would make GitHub reject the whole file.
    place = {
        "artifactLocation": {"uri": _uri(path)},
        "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 1},
    }
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": place}],
        # GitHub tracks alerts by the second key alone.
        "partialFingerprints": {"labelguard/v1": fingerprint, "primaryLocationLineHash": f"{fingerprint}:1"},
    }


def _uri(path: str) -> str:
    """Return a path or a URL as a percent-encoded URI. All but an absolute path become relative."""
    if "://" in path:
        # GitHub rejects a whole file for one URI of another scheme. The message has the full URL.
        path = path.partition("://")[2].lstrip("/")
    if os.path.isabs(path):
        return Path(path).as_uri()
    return quote(os.fsencode(path))
