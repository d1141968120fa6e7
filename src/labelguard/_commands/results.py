"""What `fix`, `stats` and `diff` give back in Python. Only the attributes of these are public."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from labelguard._model.results import Finding
from labelguard._report.notebook import as_html, plain_data
from labelguard._report.report import Report
from labelguard._report.text import Paint, plain

if TYPE_CHECKING:
    from labelguard._commands.fix import Repair
    from labelguard._diff.report import DiffReport
    from labelguard._survey.stats import Stats


class _Result:
    """Prints as its command's output does, and shows itself in a notebook."""

    def __init__(self, ok: bool, render: Callable[[Paint], str]) -> None:
        self.ok = ok
        """True where the command exits with 0."""
        self._render = render

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self._render(plain)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(ok={self.ok})"

    def _repr_html_(self) -> str:
        return as_html(self._render)


class FixResult(_Result):
    def __init__(self, repair: "Repair") -> None:
        from labelguard._fix.writing.manifest import dropped_entry

        super().__init__(repair.ok, repair.render)
        self.report: Report | None = repair.written.report if repair.written else None
        """The scan of what was written, or None if nothing was."""
        self.dropped: list[dict[str, Any]] = [
            dropped_entry(drop) for plan in repair.plan.plans for drop in plan.drops.entries
        ]


class StatsResult(_Result):
    def __init__(self, report: Report, stats: "Stats") -> None:
        from labelguard._report.stats import document_of, render_text

        super().__init__(report.ok, lambda paint: render_text(report, stats, paint, "\N{FULL BLOCK}"))
        self._document = document_of(report, stats)
        data = self.to_dict()
        self.classes: list[dict[str, Any]] = data["classes"]
        self.splits: list[dict[str, Any]] = data["splits"]
        self.weights: dict[str, list[float]] = data["weights"]
        self.ignored: dict[str, float] = data["ignored"]
        self.values: list[dict[str, Any]] = data.get("values", [])

    def to_dict(self) -> dict[str, Any]:
        return plain_data(self._document)


class DiffResult(_Result):
    def __init__(self, review: "DiffReport") -> None:
        from labelguard._diff.report import text

        super().__init__(review.report.ok, lambda paint: text.render(review, paint))
        self._review = review
        self.findings: tuple[Finding, ...] = review.report.findings
        data = self.to_dict()
        self.summary: dict[str, int] = data["summary"]
        self.changes: list[dict[str, Any]] = data["changes"]
        self.transitions: list[dict[str, Any]] = data["transitions"]

    def to_dict(self) -> dict[str, Any]:
        from labelguard._diff.report.json import document_of

        return plain_data(document_of(self._review))
