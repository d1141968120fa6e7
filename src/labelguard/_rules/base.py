"""What a rule is."""

from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct

from labelguard._model.flaws import Flaw
from labelguard._model.results import Severity
from labelguard._survey import Survey


class Rule(Struct, frozen=True, kw_only=True):
    """A check with its manual, which `labelguard rules`, the docs and the reports all show."""

    name: str
    severity: Severity
    check: Callable[[Survey], Iterable[Flaw]] | None = None
    """Yields flaws beyond those that were recorded under the rule's name while files were found and read."""
    spoils: Literal["sample", "object"] | None = None
    """What each flaw of a warning costs training. Where that is most of a split, the flaws are errors."""
    needs: tuple[str, ...] = ()
    """The measurements of `--deep` without which it finds less, or nothing."""
    headline: str
    """The title of a group of findings. `#` is their number, which also picks a side of `<one|many>`."""
    counts_labels: bool = False
    """True if the headline counts labels instead of findings. One label may have several findings."""
    summary: str
    why: str
    example: str
    remedy: str
