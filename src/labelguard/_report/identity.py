"""Names for findings that stay the same from run to run, and differ within one."""

import hashlib
from collections import Counter
from collections.abc import Iterator

from labelguard._model.results import Finding, ReportData


def fingerprinted(report: ReportData) -> Iterator[tuple[Finding, str]]:
    """Yield each finding with its fingerprint.

    Line numbers and counts are left out, so that an edit elsewhere does not make a finding look new.
    """
    seen: Counter[str] = Counter()
    for finding in report.findings:
        offenders = finding._offenders if finding.path else ()
        identity = ascii((finding.rule, finding.path, offenders))
        seen[identity] += 1
        yield finding, hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:32]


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
