"""What `fix` does to one label."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from labelguard._model.config import ReadAs
from labelguard._model.facts import LabelFacts
from labelguard._model.levels import View
from labelguard._model.turns import Turn
from labelguard._model.value_map import Value, ValueMap


class UserMap(NamedTuple):
    """What to store in place of what."""

    values: dict[Value, Value]
    colors: dict[int, int]
    """By packed color."""
    left_out: set[Value]
    """The stored classes whose objects are to be left out."""
    classes: dict[int, int | None]
    """By the id of a class that the user has named, however it is stored. None leaves its objects out."""


class NewCategory(NamedTuple):
    """An entry of a label's own list of classes, as it is to be written."""

    id: int
    name: str
    old_id: int | None
    """The entry whose other fields it keeps."""


class Restoring(NamedTuple):
    """How each pixel of a blended mask gets its value."""

    view: View
    levels: tuple[Value, ...]
    values: tuple[int, ...]
    """What to store for each."""
    pixels: tuple[int, ...]
    """How many each gets."""
    far_value: int | None = None
    """What to store for a pixel that the levels do not explain, if not the nearest one's value."""
    far_pixels: int = 0


Sides = tuple[float, float, float, float]
"""Left, top, right and bottom."""


class Tidying(NamedTuple):
    """What changes in a label's objects besides their classes. Each goes by its line or its id."""

    clipped: Mapping[Value, Sides] = {}
    """The new sides of the boxes that leave their image."""
    copies: frozenset[Value] = frozenset()
    """The objects that repeat another. They are among a change's `dropped`."""


class Loader(NamedTuple):
    """All that lies between a stored value and the loss."""

    read_as: ReadAs
    value_map: ValueMap


@dataclass(frozen=True)
class Change:
    """The repairs to one label, and the values that they replace."""

    repairs: tuple[str, ...]
    """Those of the values. A label that is only turned or resized, or loses objects, has none."""
    table: Mapping[Value, Value]
    """The new value for each stored one."""
    facts: LabelFacts
    changed: int
    """The number of pixels or objects that change."""
    renumbering: Mapping[Value, int]
    palette: bytes | None = None
    """For a mask that has one: the palette that fits the new values."""
    turn: Turn | None = None
    restoring: Restoring | None = None
    """It decides each pixel of a blended mask. `table` then has the levels that occur."""
    loader: Loader | None = None
    """Decides the new value of the values that an incomplete record leaves out."""
    size: tuple[int, ...] | None = None
    """The height and width to scale a mask to."""
    dropped: frozenset[Value] = frozenset()
    """The lines or ids of the objects to leave out."""
    dropped_images: frozenset[str] = frozenset()
    """In a label of many images, the names of those to leave out with their objects."""
    left_out: frozenset[Value] = frozenset()
    """The stored classes whose objects are all left out."""
    categories: tuple[NewCategory, ...] = ()
    """If any are given, they replace the label's own list of classes."""
    tidying: Tidying = field(default_factory=Tidying)
    by_image: Mapping[str, Mapping[Value, Value]] = field(default_factory=dict)
    """In a label of many images: by an image's name, the new values that take the place of `table`'s."""

    @classmethod
    def none(cls, facts: LabelFacts) -> "Change":
        """Return a change that does nothing yet."""
        return cls((), {}, facts, 0, {}, facts.palette)

    @property
    def keeps_values(self) -> bool:
        """True if values, type, palette and channels all stay as they are."""
        return not self.repairs

    @property
    def new_values(self) -> list[Value]:
        far = self.restoring.far_value if self.restoring else None
        return [*self.table.values(), *([] if far is None else [far])]

    @property
    def moves(self) -> dict[Value, Value]:
        """Return the new value for each one that changes, even for ids that this label does not hold."""
        return {old: new for old, new in {**self.renumbering, **self.table}.items() if old != new}


MANIFEST = "labelguard-fix.json"
INCOMPLETE = "labelguard-incomplete-"
"""Starts the name of the folder that `fix` fills, until all in it is written and proved."""
