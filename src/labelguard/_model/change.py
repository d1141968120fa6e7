"""What `fix` does to one label."""

from collections.abc import Mapping
from dataclasses import dataclass

from labelguard._model.facts import LabelFacts
from labelguard._model.turns import Turn
from labelguard._model.value_map import Value


@dataclass(frozen=True)
class Change:
    """The repairs to one label, and the values that they replace."""

    repairs: tuple[str, ...]
    """Those of the values. A label that is only turned has none."""
    table: Mapping[Value, Value]
    """The new value for each stored one."""
    threshold: float | None
    """Decides the new value of the values that an incomplete record leaves out."""
    facts: LabelFacts
    changed: int
    """The number of pixels or objects that change."""
    renumbering: Mapping[Value, int]
    palette: bytes | None = None
    """For a mask that has one: the palette that fits the new values."""
    nearest: Mapping[int, int] | None = None
    """Packed colors with their ids. A color that an incomplete record leaves out gets the nearest one's."""
    turn: Turn | None = None

    @property
    def keeps_values(self) -> bool:
        """True if values, type, palette and channels all stay as they are."""
        return not self.repairs

    @property
    def moves(self) -> dict[Value, Value]:
        """Return the new value for each one that changes, even for ids that this label does not hold."""
        return {old: new for old, new in {**self.renumbering, **self.table}.items() if old != new}


MANIFEST = "labelguard-fix.json"
