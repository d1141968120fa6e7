"""A change of the classes in one label, or in one image of a label of many."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from labelguard._fix.classes.translation import Meaning
from labelguard._fix.decisions.matching import Target
from labelguard._model.change import Change
from labelguard._model.value_map import Value


class ClassMove(NamedTuple):
    old: Meaning
    new: Meaning | None
    """None for objects that are left out."""


class Relabeling(NamedTuple):
    target: Target
    repair: str
    """What asks for it: the decisions, or the rule that has found a swap."""
    moves: Mapping[Value, ClassMove]
    """By stored value, in the source's own classes."""
    left_over: Sequence[Meaning] | None = None
    """The one class or none that is left, where the label had more or has lost its foreground."""


@dataclass(frozen=True)
class Relabelings:
    by_label: dict[str, list[Relabeling]] = field(default_factory=dict)
    earlier_changes: dict[str, Change | None] = field(default_factory=dict)
    """What the other repairs alone do to each of these labels."""
