"""A row for each finding, for a spreadsheet."""

import csv
import io

from labelguard._base.wording import printable
from labelguard._model.results import ReportData

_COLUMNS = ("rule", "severity", "path", "line", "annotation_id", "sample", "message")
# Without it, Excel reads the file in the system's old encoding.
_BYTE_ORDER_MARK = "\ufeff"
_FORMULA_STARTS = ("=", "+", "-", "@")


def render(report: ReportData) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    writer.writerows([_cell(getattr(finding, name)) for name in _COLUMNS] for finding in report.findings)
    return _BYTE_ORDER_MARK + text.getvalue()


def _cell(value: object) -> str:
    """Return a value as one line of text, with an apostrophe before what a spreadsheet would compute."""
    text = "" if value is None else printable(str(value))
    if text.lstrip().startswith(_FORMULA_STARTS):
        return "'" + text
    return text
