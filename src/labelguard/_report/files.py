"""The paths that have errors, one on each line, for a script to exclude."""

from labelguard._base.wording import escape_ci_command, printable
from labelguard._model.results import ReportData


def render(report: ReportData) -> str:
    paths = dict.fromkeys(finding.path for finding in report._failures if finding.path)
    return "".join(escape_ci_command(printable(path)) + "\n" for path in paths)
