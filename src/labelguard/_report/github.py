"""Workflow commands that GitHub Actions turns into annotations, followed by the text report."""

from collections import Counter

from labelguard._base.ordering import alternating
from labelguard._base.wording import printable
from labelguard._model.results import Finding, ReportData
from labelguard._report import text
from labelguard._report.repository import from_root, repository_root
from labelguard._report.sections import sections, with_cause

# GitHub shows ten of each level for a step, and drops the rest.
_PER_LEVEL = 10


def render(report: ReportData) -> str:
    lines = []
    for cause in report.causes[:_PER_LEVEL]:
        properties = {"title": f"labelguard: {cause.cause}"}
        lines.append(_command("notice", properties, f"{cause.message}\n{cause.advice}"))
    seen: Counter[str] = Counter()
    # The rules take turns, so that each gets an annotation.
    for finding in alternating(*(section.findings[:_PER_LEVEL] for section in sections(report))):
        seen[finding.severity] += 1
        if seen[finding.severity] <= _PER_LEVEL:
            lines.append(_annotation(report, finding))
    lines.append(text.render(report, on_one_screen=False))
    return "\n".join(lines)


def _annotation(report: ReportData, finding: Finding) -> str:
    """Return the workflow command for one finding."""
    properties = {"file": from_root(finding.path or report._extras.anchor, repository_root())}
    if finding.line:
        properties["line"] = str(finding.line)
    properties["title"] = f"labelguard: {finding.rule}"
    return _command(finding.severity, properties, printable(with_cause(report, finding)))


def _escape_message(message: str) -> str:
    lines = message.replace("%", "%25").replace("\r", "%0D").split("\n")
    return "%0A".join(map(printable, lines))


def _escape_property(value: str) -> str:
    return _escape_message(value).replace(":", "%3A").replace(",", "%2C")


def _command(level: str, properties: dict[str, str], message: str) -> str:
    """Return a workflow command, as in `::error file=a.png::message`."""
    fields = ",".join(f"{key}={_escape_property(value)}" for key, value in properties.items())
    return f"::{level} {fields}::{_escape_message(message)}"
