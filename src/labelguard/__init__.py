"""Check dataset labels before training."""

from importlib import import_module
from typing import TYPE_CHECKING

from labelguard._base.errors import LabelError, ScanError
from labelguard._base.version import VERSION

if TYPE_CHECKING:
    from labelguard._commands.api import diff, fix, probe, scan, stats
    from labelguard._model.results import Cause, Finding, ReviewEntry
    from labelguard._report.report import Report
    from labelguard._runtime.values import check_target

__version__ = VERSION
__all__ = [
    "Cause",
    "Finding",
    "LabelError",
    "Report",
    "ReviewEntry",
    "ScanError",
    "__version__",
    "check_target",
    "diff",
    "fix",
    "probe",
    "scan",
    "stats",
]

# Imported on first use, so that `labelguard --help` loads none of them.
_LAZY = {
    **dict.fromkeys(["diff", "fix", "probe", "scan", "stats"], "_commands.api"),
    "check_target": "_runtime.values",
    "Cause": "_model.results",
    "Finding": "_model.results",
    "Report": "_report.report",
    "ReviewEntry": "_model.results",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "torch":
            return import_module("labelguard.torch")
        if name not in _LAZY:
            raise AttributeError(f"module 'labelguard' has no attribute {name!r}")
        return getattr(import_module(f"labelguard.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
