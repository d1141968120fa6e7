"""Markdown for a job summary or a comment. Whatever comes from the dataset stands in code blocks."""

import re
from collections.abc import Iterable

from labelguard._base.wording import printable
from labelguard._model.results import ReportData
from labelguard._report.sections import Section, sections, verdict
from labelguard._report.text import describe, examples, explanation, plain

_EXAMPLES = 20
# With these two limits, even every rule at once stays below the 1 MiB of a GitHub job summary.
_LINE_CHARACTERS = 300


def render(report: ReportData) -> str:
    parts = [f"## labelguard {verdict(report)}", code_block(describe(report._inputs, plain))]
    for section in sections(report):
        parts += section_parts(section)
    return "\n\n".join(parts) + "\n"


def section_parts(section: Section) -> list[str]:
    """Return a section's heading, its examples and any advice."""
    parts = [f"### {section.severity} `{section.rule.name}`: {section.title}"]
    if section.is_general:
        shown = [printable(section.headline)]
    else:
        shown = list(examples(section.findings, _EXAMPLES, plain))
    parts.append(code_block(line[:_LINE_CHARACTERS].strip() for line in shown))
    advice = [line.removeprefix("  ") for line in explanation(section, plain)]
    if advice:
        parts.append(code_block(advice))
    return parts


def code_block(lines: Iterable[str]) -> str:
    """Return the lines in a code block whose fence is longer than any run of backticks in them."""
    body = "\n".join(lines)
    longest_run = max(map(len, re.findall("`+", body)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}text\n{body}\n{fence}"
