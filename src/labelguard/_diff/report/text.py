"""A change, for a terminal."""

from labelguard._base.wording import printable
from labelguard._diff.report import DiffReport
from labelguard._diff.report.overview import tables
from labelguard._report.text import Paint, describe, finding_lines, plain

_ROWS = 8


def opening(review: DiffReport, paint: Paint) -> list[str]:
    return [f"{paint('old   ', 'dim')}  {printable(review.old)}", *describe(review.report._inputs, paint)]


def render(review: DiffReport, paint: Paint = plain) -> str:
    lines = opening(review, paint)
    for table in tables(review.comparison, _ROWS):
        heading, *rows = table.lines()
        lines += [
            "",
            paint(table.title, "label"),
            f"  {paint(heading, 'dim')}",
            *(f"  {row}" for row in rows),
        ]
    lines += finding_lines(review.report, paint)
    lines.append("")
    role = "good" if review.report.ok else "error"
    if review.report.ok and review.report.findings:
        role = "warning"
        lines.append(paint("--strict fails on new warnings too.", "dim"))
    lines.append(paint(review.verdict, role))
    return "\n".join(lines) + "\n"
