"""A change as one HTML file, with pictures of the largest."""

from labelguard._diff.report import DiffReport
from labelguard._diff.report.overview import describe, tables
from labelguard._report.html import render_page

_ROWS = 200


def render(review: DiffReport) -> str:
    comparison = review.comparison
    changes = [(one.item.place, describe(one, comparison), pictures) for one, pictures in review.pictures]
    return render_page(
        "diff.html",
        review.report,
        verdict=f"diff {review.verdict}",
        old=review.old,
        changes=changes,
        tables=tables(comparison, _ROWS),
    )
