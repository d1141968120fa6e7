"""One label on its way through `fix`."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from labelguard._deep.realignment import Undo
from labelguard._fix.classes.translation import Meaning
from labelguard._fix.decisions.matching import Target
from labelguard._model.change import Change
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts, LabelFacts, ObjectFacts
from labelguard._model.value_map import Value


class ClassMove(NamedTuple):
    old: Meaning
    new: Meaning | None
    """None for objects that are left out."""


class Relabeling(NamedTuple):
    """A change of the classes in one label, or in one image of a label of many."""

    target: Target
    repair: str
    """What asks for it: the decisions, or the rule that has found a swap."""
    moves: Mapping[Value, ClassMove]
    """By stored value, in the source's own classes."""
    left_over: Sequence[Meaning] | None = None
    """The one class or none that is left, where the label had more or has lost its foreground."""


@dataclass(eq=False, slots=True)
class Output:
    """A label, with what the steps of planning have made of it."""

    sample: Sample
    facts: Facts
    name: str = ""
    """Relative to the output folder."""
    change: Change | None = None
    """None while it is only to be copied."""
    undo: Undo | None = None
    meanings: Mapping[Value, Meaning] | None = None
    """Where its values are ids or categories, what each is in the source. Labels of one part share this."""
    is_mended: bool = False
    """Its values are all legal afterwards."""
    mended_values: Collection[Value] = ()
    """For a label of objects, the stored classes that are legal afterwards."""
    is_unconvertible: bool = False
    """It cannot take the new form. No folder may mix two forms, so nothing is written."""
    relabelings: Sequence[Relabeling] = ()
    change_before_relabeling: Change | None = None

    @property
    def label(self) -> str:
        return self.sample.label

    @property
    def common_change(self) -> Change | None:
        """The change without the relabelings, which are for this label alone."""
        return self.change_before_relabeling if self.relabelings else self.change

    @property
    def data_file(self) -> str | None:
        """The file that holds the pixels, if the label is a detached header."""
        return self.facts.form.data_file if isinstance(self.facts, LabelFacts) else None

    @property
    def place(self) -> Sample:
        """The sample that it will be: its own, unless it moves to another image."""
        return self.undo.place if self.undo and self.undo.place else self.sample

    @property
    def replaces(self) -> str:
        """The label whose place this one takes: itself, unless it moves. Empty if the image had none."""
        return self.undo.replaces if self.undo and self.undo.place else self.label

    def alter(self, **fields: Any) -> None:
        """Set these fields of its change. A label that cannot be read stays as it is."""
        if isinstance(self.facts, LabelFacts):
            self.change = replace(self.change or Change.none(self.facts), **fields)

    def store(self, table: Mapping[Value, Value], repair: str, left_out: Collection[Value] = ()) -> None:
        """Give these keys new values, over those of earlier repairs, and leave these classes out."""
        assert isinstance(self.facts, LabelFacts)
        change = self.change or Change.none(self.facts)
        merged, restoring = {**change.table, **table}, change.restoring
        if restoring:
            values = (merged.get(level, value) for level, value in zip(restoring.levels, restoring.values))
            restoring = restoring._replace(values=tuple(map(int, values)))
            merged = {level: merged[level] for level in change.table}
        gone = change.left_out.difference(table).union(left_out)
        self.alter(
            repairs=tuple(dict.fromkeys([*change.repairs, repair])),
            table=merged,
            restoring=restoring,
            left_out=gone,
            changed=count_changed(self.facts, merged, gone, is_blended=bool(restoring)),
        )

    def drop(self, places: Collection[Value]) -> None:
        """Leave out the objects at these lines or ids."""
        self.alter(dropped=frozenset(places).union(self.change.dropped if self.change else ()))

    def gone_places(self) -> set[Value]:
        """Return the lines or the ids of the objects that are left out, singly or with their class."""
        facts, change = self.facts, self.change
        if not (change and (change.left_out or change.dropped) and isinstance(facts, ObjectFacts)):
            return set()
        places = (place for column, place, _ in facts.objects() if facts.stored[column] in change.left_out)
        return {*places, *change.dropped}

    def kept_values(self) -> set[Value]:
        """Return the stored classes of the objects that stay."""
        facts, change = self.facts, self.change
        if not isinstance(facts, ObjectFacts):
            return set()
        if change is None:
            return set(facts.stored)
        kept = {facts.stored[column] for column, place, _ in facts.objects() if place not in change.dropped}
        return kept - change.left_out

    def written_values(self) -> set[Value]:
        """Return what is written for those."""
        table = self.change.table if self.change else {}
        return {table.get(stored, stored) for stored in self.kept_values()}


def count_changed(
    facts: LabelFacts, table: Mapping[Value, Value], left_out: Collection[Value] = (), *, is_blended: bool
) -> int:
    """Return how many of a label's pixels or objects change. In a blended mask, all off its levels do."""
    changed = 0
    for old, count in zip(facts.stored, facts.counts):
        if facts.channels > 1 or old in left_out or table.get(old, None if is_blended else old) != old:
            changed += count
    if isinstance(facts, ObjectFacts):
        return max(changed, sum(flaw.mendable for flaw in facts.flaws))
    return changed + (math.prod(facts.shape) - sum(facts.counts) if is_blended else 0)
