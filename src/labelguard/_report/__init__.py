"""One renderer for each report format, all from the same Report."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from labelguard._model.results import ReportData

# Each names a module here with a `render(report) -> str`.
FORMATS = ("text", "json", "csv", "files", "github", "gitlab", "html", "junit", "markdown", "sarif")
DIFF_FORMATS = ("text", "json", "csv", "files", "markdown", "html")


def render(output_format: str, report: "ReportData") -> str:
    """Return the report in one of the report formats in FORMATS. Only that format's module is imported."""
    text: str = import_module(f"{__name__}.{output_format}").render(report)
    return text
