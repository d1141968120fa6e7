"""The output of `labelguard diff`, with a module for each report format that differs from a scan's."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

from labelguard import _report
from labelguard._base.wording import counted
from labelguard._diff.comparison import Comparison
from labelguard._diff.differences import Difference
from labelguard._model.results import Picture
from labelguard._report.report import Report


@dataclass(frozen=True)
class DiffReport:
    """All that there is to show of a change."""

    comparison: Comparison
    report: Report
    """Of the new version, with only the findings that are new."""
    old: str
    """The old version, in words."""
    pictures: Sequence[tuple[Difference, tuple[Picture, ...]]] = ()
    """The largest changes, as before, after and difference."""

    @property
    def verdict(self) -> str:
        """The summary line, as in "passed: 2 changed of 40 samples; nothing new is wrong"."""
        changes = [f"{count:,} {kind}" for kind, count in self.comparison.summary.items() if count]
        total = counted(self.comparison.new.sizes.total(), "sample")
        samples = f"{', '.join(changes)}, now {total}" if changes else f"no change in {total}"
        summary = self.report.summary
        found = counted(summary.errors, "new error") if summary.errors else "no new errors"
        if summary.warnings:
            found += f", {counted(summary.warnings, 'new warning')}"
            if self.report._strict:
                found += " (strict)"
        return f"{'passed' if self.report.ok else 'failed'}: {found}; {samples}"


def render(output_format: str, review: DiffReport) -> str:
    if output_format in ("csv", "files"):
        return _report.render(output_format, review.report)
    text: str = import_module(f"{__name__}.{output_format}").render(review)
    return text
