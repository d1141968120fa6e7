"""The paths that have new errors, one on each line."""

from labelguard._report import files
from labelguard._report.diff import Review


def render(review: Review) -> str:
    return files.render(review.report)
