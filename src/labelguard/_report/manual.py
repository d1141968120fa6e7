"""The rules' manuals, for the command line and for the docs."""

import textwrap

from labelguard._rules import RULES
from labelguard._rules.base import Rule

_MANUAL_WIDTH = 100
_OVERVIEW_WIDTH = 110
_DOCS_WIDTH = 110


def overview() -> str:
    """Return the output of `labelguard rules`: each rule's name, default severity and summary."""
    name_width = max(map(len, RULES))
    rows = []
    for rule in RULES.values():
        columns = f"{rule.name:{name_width}}  {rule.severity:7}  "
        indent = " " * len(columns)
        rows.append(
            textwrap.fill(rule.summary, _OVERVIEW_WIDTH, initial_indent=columns, subsequent_indent=indent)
        )
    return "\n".join(rows) + "\n\n`labelguard rules NAME` explains one.\n"


def manual(rule: Rule) -> str:
    """Return the output of `labelguard rules NAME`."""
    parts = [f"{rule.name} ({rule.severity} by default)", *_paragraphs(rule, "")]
    return "\n\n".join(textwrap.fill(part, _MANUAL_WIDTH, break_on_hyphens=False) for part in parts) + "\n"


def markdown() -> str:
    """Return the page of the docs that has every rule's manual."""
    parts = [
        "# Rules",
        "`labelguard rules NAME` prints the same text. Change a rule's level in the config, as in\n"
        "`rules: {unused-class: off, orphan-label: error}`. Warnings fail a scan only under `--strict`.",
        "Severity follows reach. Faults that each cost a sample or an object are added up for each split\n"
        "of each PATH, and are errors where they spoil more than half of it. A level that you set stays.",
        "<!-- Written by scripts/write_rule_docs.py from the manuals in src/labelguard/_rules. -->",
    ]
    for rule in RULES.values():
        summary, *rest = _paragraphs(rule, "**")
        parts.append(f"## {rule.name}")
        for paragraph in [f"*{rule.severity.title()}.* {summary}", *rest]:
            parts.append(textwrap.fill(paragraph, _DOCS_WIDTH, break_on_hyphens=False))
    return "\n\n".join(parts) + "\n"


def _paragraphs(rule: Rule, emphasis: str) -> list[str]:
    """Return the paragraphs of a rule's manual, with `emphasis` on both sides of each title."""
    titled = {"Why it matters": rule.why, "Example": rule.example, "What to do": rule.remedy}
    summary = rule.summary
    if rule.spoils:
        summary += f" An error where more than half of a labeled split's {rule.spoils}s are spoiled."
    return [summary, *(f"{emphasis}{title}:{emphasis} {text}" for title, text in titled.items())]
