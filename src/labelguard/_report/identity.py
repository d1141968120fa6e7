"""Names for findings that stay the same from run to run, and differ within one."""

import hashlib
from collections import Counter
from collections.abc import Iterator

from labelguard._model.results import Finding, Report


def fingerprinted(report: Report) -> Iterator[tuple[Finding, str]]:
    """Line numbers and counts are left out, so that an edit elsewhere does not make a finding look new."""
    seen: Counter[str] = Counter()
    for finding in report.findings:
        identity = ascii((finding.rule, finding.path, finding._offenders if finding.path else ()))
        seen[identity] += 1
        yield finding, hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:32]


def with_cause(report: Report, finding: Finding) -> str:
    """The message as a sentence of its own, for places that show one finding at a time."""
    causes = [
        cause.message
        for cause in report.causes
        if finding.path in cause._paths and finding.rule in cause._rules
    ]
    return " ".join(
        [f"{finding.path} {finding.message}." if finding.path else f"{finding.message}.", *causes]
    )
