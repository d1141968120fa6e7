"""The report for a terminal: what was read, a few findings of each rule, and the next step."""

import textwrap
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from labelguard._base.wording import counted, escape_ci_command, inflected, listed, printable
from labelguard._model.results import Finding, Inputs, ReportData, locate
from labelguard._model.review import DOUBT_OF_A_FINDING
from labelguard._report.screen import WIDTH, Detail, ScreenLayout, fitted
from labelguard._report.sections import Section, sections, verdict
from labelguard._rules.offenders import quote

Paint = Callable[[str, str], str]
"""Takes text and its role: error, warning, good, label or dim."""

# Lines of examples, which the sections share.
_EXAMPLE_LINES = 12
_FEWEST_EXAMPLES = 2
# A section whose findings do not all fit shows no more than this.
_EXAMPLES_OF_MANY = 3
_FIRST_CAUSES = 2
_FIRST_NOTES = 3
_LISTED_PLACES = 3
_LABEL_WIDTH = 5
# The label has two spaces on each side.
_LABELLED_TEXT_WIDTH = WIDTH - _LABEL_WIDTH - 4
_SHORTENED = (
    "Shortened to fit the screen: --format markdown shows every cause, and --format json every finding."
)
_MOSTLY_NOT_JUDGED = "Most pairs could not be judged. `scan --report report.html` shows labels over images."
_RANKED = "To look at the most doubtful labels and decide on them, add --report report.html"
_VERY_DOUBTFUL = 0.65
"""Few sound labels of real datasets reach this."""


def plain(text: str, role: str) -> str:
    """Return the text unchanged. This is the Paint for output without color."""
    return text


def render(report: ReportData, paint: Paint = plain, *, on_one_screen: bool = True) -> str:
    all_sections = sections(report)
    # The warnings of a pass come again on every run.
    detail = Detail.FEW_EXAMPLES if report.ok and on_one_screen else Detail.FULL
    usual = ScreenLayout((detail,) * len(all_sections))

    def lines_of(layout: ScreenLayout, paint: Paint = plain) -> list[str]:
        opening = describe(report._inputs, paint, _FIRST_NOTES if layout.is_dense else None)
        closing = _closing(report, paint, is_shortened=layout != usual)
        gap = [""] if all_sections else []
        return [*opening, *_section_lines(all_sections, layout, paint), *gap, *closing]

    layout = fitted(all_sections, usual, lines_of) if on_one_screen else usual
    return "\n".join(lines_of(layout, paint)) + "\n"


def _closing(report: ReportData, paint: Paint, *, is_shortened: bool) -> Iterator[str]:
    if is_shortened:
        yield paint(_SHORTENED, "dim")
    else:
        yield from _very_doubtful(report)
    compared = report._extras.compared
    if report.ok and compared and compared.not_judged > compared.fit:
        yield _MOSTLY_NOT_JUDGED
    elif report.review and not report._extras.deck and not is_shortened:
        yield paint(_RANKED, "dim")
    yield paint(verdict(report), "good" if report.ok else "error")


def _very_doubtful(report: ReportData) -> Iterator[str]:
    """Point to the labels that are no finding, and that a reader of "passed" would want to know of."""
    named = {finding.path for finding in report.findings}
    paths = [
        entry.path
        for entry in report.review or ()
        if _VERY_DOUBTFUL <= entry.doubt < DOUBT_OF_A_FINDING and entry.path not in named
    ]
    if paths:
        opening = inflected("# <label is very doubtful:|labels are very doubtful, such as>", len(paths))
        yield printable(f"{opening} {paths[0]}")


def finding_lines(report: ReportData, paint: Paint) -> list[str]:
    """Return the section of each rule in full, with an empty line before it."""
    all_sections = sections(report)
    return _section_lines(all_sections, ScreenLayout((Detail.FULL,) * len(all_sections)), paint)


def _section_lines(all_sections: Sequence[Section], layout: ScreenLayout, paint: Paint) -> list[str]:
    lines: list[str] = []
    with_examples = [section for section in all_sections if not section.is_general]
    room = max(_FEWEST_EXAMPLES, _EXAMPLE_LINES // max(1, len(with_examples)))
    shown = list(zip(all_sections, layout.details))
    for severity in ("error", "warning"):
        names = []
        for section, detail in shown:
            if section.severity != severity:
                continue
            if detail is Detail.NAME:
                names.append(section)
                continue
            if not (lines and layout.is_dense):
                lines.append("")
            lines += _heading(section, paint, with_place=detail is Detail.HEADLINE)
            if detail > Detail.HEADLINE:
                lines += _body(section, detail, room, paint)
        lines += _names(names, paint)
    return lines


def _body(section: Section, detail: Detail, room: int, paint: Paint) -> Iterator[str]:
    """Yield a section's examples and advice. `room` is its share of the lines for examples."""
    findings = [] if section.is_general else section.findings
    if detail <= Detail.ONE_EXAMPLE:
        findings = findings[:1]
    limit = min(room, _EXAMPLES_OF_MANY)
    # To count one more takes as many lines as to show it.
    if len(findings) <= limit + 1 or (detail is Detail.FULL and len(findings) <= room):
        limit = len(findings)
    yield from examples(findings, limit, paint)
    if detail is Detail.FIRST_CAUSES and len(section.causes) > _FIRST_CAUSES:
        yield from explanation(replace(section, causes=section.causes[:_FIRST_CAUSES]), paint)
        yield paint(f"  ... and {counted(len(section.causes) - _FIRST_CAUSES, 'more cause')}", "dim")
    else:
        yield from explanation(section, paint)


def _names(named: Sequence[Section], paint: Paint) -> Iterator[str]:
    """Yield the lines that give only the rule and the count of each of these sections, of one severity."""
    if not named:
        return
    severity = named[0].severity
    tag = f"more {severity}s"
    # Words joined by a no-break space stay on one line.
    text = ", ".join(f"{section.rule.name}\xa0({section.count:,})" for section in named)
    margin = paint(tag, severity)
    for line in _wrap(text, WIDTH - len(tag) - 2):
        yield f"{margin}  {line}".replace("\xa0", " ")
        margin = " " * len(tag)


def describe(inputs: Inputs, paint: Paint, most_notes: int | None = None) -> Iterator[str]:
    """Yield the opening lines, which say what labels, images and config were read."""
    rows = [
        ("labels", listed(inputs.labels, _LISTED_PLACES)),
        ("images", listed(inputs.images, _LISTED_PLACES) or "none, so the labels are checked alone"),
        ("config", f"{inputs.config}: {inputs.class_map}"),
    ]
    if inputs.left_out:
        rows.append(("note", f"left out: {listed(inputs.left_out, _LISTED_PLACES)}"))
    notes = inputs.notes
    if most_notes and len(notes) > most_notes + 1:
        notes = (*notes[:most_notes], f"... and {len(notes) - most_notes:,} more notes")
    rows += [("note", note) for note in notes]
    for name, text in rows:
        if text:
            title = paint(f"{name:6}", "dim")
            yield f"{title}  {printable(text)}"


def _heading(section: Section, paint: Paint, *, with_place: bool) -> list[str]:
    """Return the lines of a section's heading: `severity[rule]`, then its wrapped headline."""
    tag = f"{section.severity}[{section.rule.name}]"
    headline = section.headline
    if with_place and (place := locate(section.findings[0])):
        headline += f": {place}" if len(section.findings) == 1 else f", such as {place}"
    first, *rest = _wrap(printable(headline), WIDTH - len(tag) - 2)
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
    widest = max(map(len, places), default=0)
    for place, finding in zip(places, shown):
        detail = printable(_detail(finding))
        # The column gives way where it would make a line wrap.
        width = min(widest, max(0, WIDTH - len(detail) - 5))
        yield f"  {place:{width}}   {detail}" if widest else f"  {escape_ci_command(detail)}"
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


def indented(line: str) -> str:
    """Return a line to stand below a heading, with the dataset's names in it escaped."""
    return "  " + escape_ci_command(printable(line))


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
