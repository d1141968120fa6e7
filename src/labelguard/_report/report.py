"""The report that users get, which can show itself."""

from dataclasses import dataclass
from typing import Any

from labelguard._model.results import ReportData


@dataclass(frozen=True, repr=False)
class Report(ReportData):
    """The verdict on a dataset."""

    def to_dict(self) -> dict[str, Any]:
        """Return what `--format json` gives."""
        from labelguard._report.json import document_of
        from labelguard._report.notebook import plain_data

        return plain_data(document_of(self))

    def _repr_html_(self) -> str:
        from labelguard._report.notebook import as_html
        from labelguard._report.text import render

        return as_html(lambda paint: render(self, paint))

    def __repr__(self) -> str:
        return f"Report(ok={self.ok}, {self.summary})"

    def __str__(self) -> str:
        from labelguard._report.text import render

        return render(self)
