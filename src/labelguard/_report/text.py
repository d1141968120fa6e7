"""The report for a terminal: what was read, a few findings of each rule, and the next step."""

import textwrap
from collections.abc import Callable, Iterator, Sequence

from labelguard._base.wording import escape_ci_command, listed, printable
from labelguard._model.results import Finding, Inputs, ReportData, locate
from labelguard._report.sections import Section, sections, verdict
from labelguard._rules.offenders import quote

Paint = Callable[[str, str], str]
"""Takes text and its role: error, warning, good, label or dim."""

WIDTH = 110
# Lines of examples, which the sections share.
_EXAMPLE_LINES = 12
_FEWEST_EXAMPLES = 2
# A section whose findings do not all fit shows no more than this.
_EXAMPLES_OF_MANY = 5
_WIDEST_PLACE_COLUMN = 90
_LISTED_PLACES = 3
_LABEL_WIDTH = 5
# The label has two spaces on each side.
_LABELLED_TEXT_WIDTH = WIDTH - _LABEL_WIDTH - 4
_DEEP_HINT = (
    "--deep also compares masks and outlines with their images, for mirrored, shifted or swapped ones."
)
_MOSTLY_NOT_JUDGED = "Most pairs could not be judged. `scan --report html=FILE` shows labels over images."


def plain(text: str, role: str) -> str:
    """Return the text unchanged. This is the Paint for output without color."""
    return text


def render(report: ReportData, paint: Paint = plain) -> str:
    lines = list(describe(report._inputs, paint))
    lines += finding_lines(report, paint)
    role = "good" if report.ok else "error"
    lines.append("")
    if report.ok and report._extras.could_compare:
        lines.append(paint(_DEEP_HINT, "dim"))
    compared = report._extras.compared
    if report.ok and compared and compared.not_judged > compared.fit:
        lines.append(_MOSTLY_NOT_JUDGED)
    lines.append(paint(verdict(report), role))
    return "\n".join(lines) + "\n"


def finding_lines(report: ReportData, paint: Paint) -> list[str]:
    """Return the section of each rule, with an empty line before it."""
    lines: list[str] = []
    all_sections = sections(report)
    with_examples = [section for section in all_sections if not section.is_general]
    room = max(_FEWEST_EXAMPLES, _EXAMPLE_LINES // max(1, len(with_examples)))
    for section in all_sections:
        lines += ["", *_heading(section, paint)]
        if not section.is_general:
            limit = room
            if len(section.findings) > room:
                limit = min(room, _EXAMPLES_OF_MANY)
            lines += examples(section.findings, limit, paint)
        lines += explanation(section, paint)
    return lines


def describe(inputs: Inputs, paint: Paint) -> Iterator[str]:
    """Yield the opening lines, which say what labels, images and config were read."""
    rows = [
        ("labels", listed(inputs.labels, _LISTED_PLACES)),
        ("images", listed(inputs.images, _LISTED_PLACES) or "none, so the labels are checked alone"),
        ("config", f"{inputs.config}: {inputs.class_map}"),
    ]
    if inputs.left_out:
        rows.append(("note", f"left out: {listed(inputs.left_out, _LISTED_PLACES)}"))
    rows += [("note", note) for note in inputs.notes]
    for name, text in rows:
        if text:
            title = paint(f"{name:6}", "dim")
            yield f"{title}  {printable(text)}"


def _heading(section: Section, paint: Paint) -> list[str]:
    """Return the lines of a section's heading: `severity[rule]`, then its wrapped headline."""
    tag = f"{section.severity}[{section.rule.name}]"
    first, *rest = _wrap(printable(section.headline), WIDTH - len(tag) - 2)
    return [f"{paint(tag, section.severity)}  {first}", *(f"  {line}" for line in rest)]


def explanation(section: Section, paint: Paint) -> Iterator[str]:
    """Yield the `cause` and `next` lines of a section. Causes with the same advice share its line."""
    for advice, causes in section.causes_by_advice.items():
        for cause in causes:
            yield from labelled("cause", cause.message, paint)
        yield from labelled("next", advice, paint)
    if section.needs_remedy:
        yield from labelled("next", section.rule.remedy, paint)


def examples(findings: Sequence[Finding], limit: int, paint: Paint) -> Iterator[str]:
    """Yield a line for each of the first `limit` findings, and one that counts the rest."""
    shown = findings[:limit]
    places = [escape_ci_command(printable(locate(finding))) for finding in shown]
    width = min(_WIDEST_PLACE_COLUMN, max(map(len, places)))
    for place, finding in zip(places, shown):
        detail = printable(_detail(finding))
        yield f"  {place:{width}}   {detail}" if width else f"  {escape_ci_command(detail)}"
    n_hidden = len(findings) - len(shown)
    if n_hidden:
        # The `files` report format lists only the paths that have errors.
        report_format = "json"
        if findings[0].severity == "error" and findings[0].path:
            report_format = "files"
        yield paint(f"  ... and {n_hidden:,} more (--format {report_format} lists them all)", "dim")


def _detail(finding: Finding) -> str:
    """Return the finding's offending values if their positions are known, or else its message."""
    if finding.values and finding.values[0].first:
        return quote(finding.values, finding.distinct_values)
    return finding.message


def labelled(label: str, text: str, paint: Paint) -> Iterator[str]:
    """Yield the text wrapped and indented, with the label before its first line.

    Lines that start with a space are commands or config, and stay whole so that they can be pasted.
    """
    lines = []
    for paragraph in map(printable, text.split("\n")):
        if paragraph.startswith(" "):
            lines.append(paragraph)
        else:
            lines += _wrap(paragraph, _LABELLED_TEXT_WIDTH)
    margin = paint(label.ljust(_LABEL_WIDTH), "label")
    for line in lines:
        yield f"  {margin}  {line}"
        margin = " " * _LABEL_WIDTH


def _wrap(text: str, width: int) -> list[str]:
    """Return the text as one or more lines, broken only at spaces and safe to print in a CI log."""
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return [escape_ci_command(line) for line in lines] or [""]
