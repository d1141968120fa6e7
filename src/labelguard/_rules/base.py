"""What a rule is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from labelguard._model.results import Severity, ValueCount
from labelguard._survey import Survey


class Problem(NamedTuple):
    """A finding before the engine gives it a rule and a severity."""

    path: str | None
    message: str
    line: int | None = None
    values: tuple[ValueCount, ...] = ()
    distinct_values: int = 0
    offenders: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    annotation_id: int | float | str | None = None


@dataclass(frozen=True)
class Rule:
    """A check with its manual, which `labelguard rules`, the docs and the reports all show."""

    name: str
    severity: Severity
    check: Callable[[Survey], Iterable[Problem]]
    headline: str
    """Over a group of findings. `#` is their number, and `<one|many>` follows it."""
    summary: str
    why: str
    example: str
    remedy: str
