"""What `fix` does to one label."""

from collections.abc import Mapping
from dataclasses import dataclass

from labelguard._model.facts import LabelFacts
from labelguard._model.value_map import Value


@dataclass(frozen=True)
class Change:
    repairs: tuple[str, ...]
    table: Mapping[Value, Value]
    """The new value for each stored one."""
    threshold: float | None
    """For the values that an incomplete record leaves out."""
    facts: LabelFacts
    changed: int
    """Pixels or objects."""
    renumbering: Mapping[Value, int]

    @property
    def moves(self) -> dict[Value, Value]:
        """Also of the ids that this label happens not to hold."""
        return {old: new for old, new in {**self.renumbering, **self.table}.items() if old != new}


MANIFEST = "labelguard-fix.json"
