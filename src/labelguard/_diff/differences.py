"""How one sample differs between two versions of a dataset."""

from collections import Counter
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from msgspec import Struct, field

from labelguard._discover.names import stem_of
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts, LabelFacts, MaskFacts
from labelguard._model.turns import Turn
from labelguard._model.value_map import Received, Status, Value

_MANY = 10
_FEWEST = 3


def is_bulk(count: int, among: int) -> bool:
    """True if a change in so many samples is no single correction."""
    return count >= _MANY or (count >= _FEWEST and 2 * count >= among)


Move = tuple[Received | None, Received | None]
"""What something was, and what it is. None stands for an object that is not there."""


def is_alike(old: Received | None, new: Received | None) -> bool:
    """True if the loss cannot tell the two apart. It skips all ignored values alike."""
    return old == new or bool(old and new and old.status is new.status is Status.IGNORED)


class Item(Struct, gc=False, eq=False):
    """One thing to train on, in one version: a label with its images, or one image of a label of many."""

    key: str
    """What it is known by in any version that has it in the same place."""
    sample: Sample
    facts: Facts | None
    """None for an image that trains without a label."""
    images: tuple[str, ...]
    image_name: str = ""
    """The name that a label of many images gives it."""

    @property
    def place(self) -> str:
        if self.image_name:
            return f"{self.sample.label}: {self.image_name}"
        return self.sample.path

    @property
    def name(self) -> str:
        """Its name without folders and extension, and without the hash that each export of Roboflow adds."""
        return stem_of(self.image_name or self.sample.path).partition(".rf.")[0]


def shows_something(item: Item | None) -> bool:
    """False for a label that is blank, like any number of others."""
    facts = item.facts if item else None
    if isinstance(facts, MaskFacts):
        return len(facts.stored) != 1
    return isinstance(facts, LabelFacts) and bool(facts.stored)


class Edit(Struct, dict=True):
    """What became of the pixels or the objects of one label."""

    count: int | None = 0
    """How many differ. None where that cannot be told, which `remark` then explains."""
    total: int = 0
    moves: Counter[Move] = field(default_factory=Counter)
    """All pixels or objects, also those that stay as they were."""
    is_estimate: bool = False
    """The masks differ in size, so `moves` comes from the pixels at like places."""
    remark: str = ""
    first: tuple[int, ...] = ()
    """For a mask, a pixel that differs."""
    places: tuple[frozenset[Value], frozenset[Value]] = (frozenset(), frozenset())
    """The lines or ids of the objects that differ, in the old and in the new label."""
    lost_outlines: int = 0
    """The objects that had a shape of their own, and are only boxes now."""
    is_mostly_redrawn: bool = False
    """At least half of the objects are not where they were."""

    @property
    def is_blanking(self) -> bool:
        """True if the label showed something, and holds one value or no object now."""
        before = {old for old, _ in self.moves}
        after = {new for _, new in self.moves}
        return after == {None} or (len(after) == 1 < len(before) and not any(self.places))

    @cached_property
    def changed_moves(self) -> Mapping[Move, int]:
        return {move: count for move, count in self.moves.items() if not is_alike(*move)}


class Misplacement(NamedTuple):
    """What was done to one part of a sample, and not to the other."""

    part: Literal["label", "image"]
    turn: Turn | None = None
    exchange: Hashable = None
    """Without a turn, what was put in place of what. Samples with the same one count once."""
    scale: tuple[float, float] | None = None
    """The factors by which the boxes' widths and heights were multiplied."""


class Difference(Struct, eq=False):
    """A sample that is not as it was."""

    old: Item | None
    new: Item | None
    edit: Edit = field(default_factory=Edit)
    image_change: str = ""
    """One of `replaced`, `added` and `removed`, if its image is not the same."""
    is_moved: bool = False
    copy_of: Item | None = None
    """For a sample that is added or has a new image, the one in another split that it repeats."""
    misplacement: Misplacement | None = None
    """Looked for only where many samples have changed."""

    @property
    def item(self) -> Item:
        """The sample as it is now or, if it is gone, as it was."""
        item = self.new or self.old
        assert item
        return item

    @property
    def is_changed(self) -> bool:
        return self.edit.count != 0 or bool(self.image_change)

    @property
    def kind(self) -> str:
        if self.old is None:
            return "added"
        if self.new is None:
            return "removed"
        return "moved" if self.is_moved else "changed"
