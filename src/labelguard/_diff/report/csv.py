"""A row for each new finding, for a spreadsheet."""

from labelguard._diff.report import Review
from labelguard._report import csv


def render(review: Review) -> str:
    return csv.render(review.report)
