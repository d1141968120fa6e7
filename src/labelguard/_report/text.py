"""The report for a terminal: what was read, a few examples of each fault, and the next step."""

import textwrap
from collections.abc import Callable, Iterator, Sequence

from labelguard._base.wording import escape_ci_command, listed, printable
from labelguard._model.results import Finding, Inputs, Report, locate
from labelguard._report.sections import Section, sections, verdict
from labelguard._rules.offenders import quote

Paint = Callable[[str, str], str]
"""Takes text and its role: error, warning, good, label or dim."""

WIDTH = 110
_EXAMPLE_LINES = 12
_ALIGNED_UP_TO = 90


def plain(text: str, role: str) -> str:
    return text


def render(report: Report, paint: Paint = plain) -> str:
    lines = list(describe(report._inputs, paint))
    found = sections(report)
    room = max(2, _EXAMPLE_LINES // max(1, sum(not section.is_general for section in found)))
    for section in found:
        lines += ["", *_heading(section, paint)]
        if not section.is_general:
            lines += examples(
                section.findings, room if len(section.findings) <= room else min(room, 5), paint
            )
        lines += explanation(section, paint)
    return "\n".join([*lines, "", paint(verdict(report), "good" if report.ok else "error")]) + "\n"


def describe(inputs: Inputs, paint: Paint) -> Iterator[str]:
    rows = [
        ("labels", listed(inputs.labels, 3)),
        ("images", listed(inputs.images, 3) or "none, so the labels are checked alone"),
        ("config", f"{inputs.config}: {inputs.class_map}"),
        ("note", f"left out: {listed(inputs.left_out, 3)}" if inputs.left_out else ""),
        *(("note", note) for note in inputs.notes),
    ]
    return (f"{paint(f'{name:6}', 'dim')}  {printable(text)}" for name, text in rows if text)


def _heading(section: Section, paint: Paint) -> list[str]:
    tag = f"{section.severity}[{section.rule.name}]"
    first, *rest = _wrap(printable(section.headline), WIDTH - len(tag) - 2)
    return [f"{paint(tag, section.severity)}  {first}", *(f"  {line}" for line in rest)]


def explanation(section: Section, paint: Paint) -> Iterator[str]:
    for cause in section.causes:
        yield from labelled("cause", cause.message, paint)
        yield from labelled("next", cause.advice, paint)
    if section.needs_remedy:
        yield from labelled("next", section.rule.remedy, paint)


def examples(findings: Sequence[Finding], room: int, paint: Paint) -> Iterator[str]:
    shown = findings[:room]
    places = [escape_ci_command(printable(locate(finding))) for finding in shown]
    width = min(_ALIGNED_UP_TO, max(map(len, places)))
    for place, finding in zip(places, shown):
        has_places = finding.values and finding.values[0].first
        detail = quote(finding.values, finding.distinct_values) if has_places else finding.message
        yield f"  {place:{width}}   {printable(detail)}"
    if hidden := len(findings) - len(shown):
        yield paint(
            f"  ... and {hidden:,} more (--format "
            f"{'files' if findings[0].severity == 'error' and findings[0].path else 'json'} "
            f"lists them all)",
            "dim",
        )


def labelled(label: str, text: str, paint: Paint) -> Iterator[str]:
    """Lines that start with a space are commands or config, and stay whole so that they can be pasted."""
    for number, paragraph in enumerate(map(printable, text.split("\n"))):
        lines = [paragraph] if paragraph.startswith(" ") else _wrap(paragraph, WIDTH - 9)
        for position, line in enumerate(lines):
            yield f"  {paint(f'{label:5}', 'label') if number == position == 0 else ' ' * 5}  {line}"


def _wrap(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return [escape_ci_command(line) for line in lines] or [""]
