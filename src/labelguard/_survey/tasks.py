"""What a dataset of YOLO rows can train."""

from typing import NamedTuple

from labelguard._survey import Survey


class RowCounts(NamedTuple):
    """How many rows of each kind a dataset has. A pose counts as a box."""

    boxes: int = 0
    outlines: int = 0
    four_cornered: int = 0
    """Those among the outlines that may be oriented boxes."""


def count_rows(survey: Survey) -> RowCounts:
    kinds = [facts.row_kinds for _, facts in survey.object_labels if facts.row_kinds]
    return RowCounts(*map(sum, zip(*kinds)))


def describe_task(survey: Survey) -> str:
    """Return the task that the rows were checked for, or "" if there are no rows."""
    rows = count_rows(survey)
    if not any(rows):
        return ""
    if survey.config.task:
        return f"task {survey.config.task}"
    if survey.config.kpt_shape:
        return "task pose (from `kpt_shape`)"
    if not rows.outlines:
        return "task detect (the rows are boxes)"
    if rows.boxes:
        return "task detect (the rows are boxes and polygons)"
    if rows.four_cornered == rows.outlines:
        return "task obb or segment (the rows have four corners)"
    return "task segment (the rows are polygons)"
