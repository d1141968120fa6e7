"""The paths that have new errors, one on each line."""

from labelguard._diff.report import Review
from labelguard._report import files


def render(review: Review) -> str:
    return files.render(review.report)
