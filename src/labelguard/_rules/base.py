"""What a rule is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from labelguard._model.flaws import Flaw
from labelguard._model.results import Severity
from labelguard._survey import Survey


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A check with its manual, which `labelguard rules`, the docs and the reports all show."""

    name: str
    severity: Severity
    check: Callable[[Survey], Iterable[Flaw]] | None = None
    """Yields flaws beyond those that were recorded under the rule's name while files were found and read."""
    needs: tuple[str, ...] = ()
    """The measurements of `--deep` without which it does not run."""
    headline: str
    """Over a group of findings. `#` is their number, and `<one|many>` follows it."""
    counts_labels: bool = False
    """The headline's number is that of the labels, each of which may have several findings."""
    summary: str
    why: str
    example: str
    remedy: str
