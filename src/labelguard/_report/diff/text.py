"""A change, for a terminal."""

from labelguard._base.wording import printable
from labelguard._report.diff import Review
from labelguard._report.diff.overview import tables
from labelguard._report.text import Paint, describe, finding_lines, plain

_ROWS = 8


def opening(review: Review, paint: Paint) -> list[str]:
    return [f"{paint('old   ', 'dim')}  {printable(review.old)}", *describe(review.report._inputs, paint)]


def render(review: Review, paint: Paint = plain) -> str:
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
    lines += ["", paint(review.verdict, "good" if review.report.ok else "error")]
    return "\n".join(lines) + "\n"
