"""Markdown for a job summary or a comment. Whatever comes from the dataset stands in code blocks."""

import re
from collections.abc import Iterable

from labelguard._base.wording import inflected, printable
from labelguard._model.results import Report
from labelguard._report.sections import sections, verdict
from labelguard._report.text import describe, examples, explanation, plain

_EXAMPLES = 20
# With these, even every rule at once stays below the 1 MiB of a GitHub job summary.
_LINE_CHARACTERS = 300


def render(report: Report) -> str:
    parts = [f"## labelguard {verdict(report)}", _block(describe(report._inputs, plain))]
    for section in sections(report):
        parts.append(
            f"### {section.severity} `{section.rule.name}`: "
            f"{inflected(section.rule.headline, len(section.findings))}"
        )
        shown = (
            [printable(section.headline)]
            if section.is_general
            else examples(section.findings, _EXAMPLES, plain)
        )
        parts.append(_block(line[:_LINE_CHARACTERS].strip() for line in shown))
        if advice := [line[2:] for line in explanation(section, plain)]:
            parts.append(_block(advice))
    return "\n\n".join(parts) + "\n"


def _block(lines: Iterable[str]) -> str:
    body = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}"
