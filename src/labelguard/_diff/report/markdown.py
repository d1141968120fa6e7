"""A change, for a job summary or a comment. Whatever comes from the dataset stands in code blocks."""

from labelguard._diff.report import DiffReport
from labelguard._diff.report.overview import tables
from labelguard._diff.report.text import opening
from labelguard._report.markdown import code_block, section_parts
from labelguard._report.sections import sections
from labelguard._report.text import plain

_ROWS = 25
_LINE_CHARACTERS = 400


def render(review: DiffReport) -> str:
    parts = [f"## labelguard diff {review.verdict}", code_block(opening(review, plain))]
    for section in sections(review.report):
        parts += section_parts(section)
    for table in tables(review.comparison, _ROWS):
        parts += [f"### {table.title}", code_block(line[:_LINE_CHARACTERS] for line in table.lines())]
    return "\n\n".join(parts) + "\n"
