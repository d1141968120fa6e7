"""Workflow commands that GitHub Actions turns into annotations, followed by the text report."""

import os
from collections import Counter
from itertools import chain, zip_longest

from labelguard._base.wording import printable
from labelguard._model.results import Report
from labelguard._report import text
from labelguard._report.identity import with_cause
from labelguard._report.sections import sections

# GitHub shows ten of each level for a step, and drops the rest.
_PER_LEVEL = 10


def render(report: Report) -> str:
    lines = [
        _command("notice", {"title": f"labelguard: {cause.cause}"}, f"{cause.message}\n{cause.advice}")
        for cause in report.causes[:_PER_LEVEL]
    ]
    shown: Counter[str] = Counter()
    # The rules take turns, so that each gets an annotation.
    for finding in filter(None, chain(*zip_longest(*(s.findings[:_PER_LEVEL] for s in sections(report))))):
        shown[finding.severity] += 1
        if shown[finding.severity] <= _PER_LEVEL:
            place = {"file": _in_workspace(finding.path or report._extras.anchor)}
            place |= {"line": str(finding.line)} if finding.line else {}
            message = printable(with_cause(report, finding))
            lines.append(
                _command(finding.severity, {**place, "title": f"labelguard: {finding.rule}"}, message)
            )
    return "\n".join([*lines, text.render(report)])


def _in_workspace(path: str) -> str:
    """A step may run in a subfolder, and annotations name files from the repository's root."""
    workspace = os.environ.get("GITHUB_WORKSPACE")
    return os.path.relpath(path, workspace).replace(os.sep, "/") if workspace and "://" not in path else path


def _escaped(message: str) -> str:
    return "%0A".join(map(printable, message.replace("%", "%25").replace("\r", "%0D").split("\n")))


def _command(level: str, properties: dict[str, str], message: str) -> str:
    fields = (
        f"{key}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{level} {','.join(fields)}::{_escaped(message)}"
