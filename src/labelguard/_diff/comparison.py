"""Two versions of a dataset with all that differs between them, as the rules of `diff` read it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from labelguard._diff.differences import Difference, Move
from labelguard._diff.versions import Version
from labelguard._model.splits import is_training

KINDS = ("added", "removed", "changed", "moved")


class Transition(NamedTuple):
    """How many pixels or objects of one class became another, and in how many samples."""

    move: Move
    amount: int
    samples: int


@dataclass(frozen=True)
class Comparison:
    old: Version
    new: Version
    differences: Sequence[Difference]

    @cached_property
    def summary(self) -> dict[str, int]:
        """The number of samples of each kind of change. One that moved may have changed too."""
        counts = Counter(difference.kind for difference in self.differences)
        counts["changed"] = sum(difference.is_changed for difference in self.differences)
        return {kind: counts[kind] for kind in KINDS}

    @cached_property
    def largest_first(self) -> list[Difference]:
        """Pixels count as a share of their mask, and objects one by one."""
        in_shares = self.new.config.unit == "pixel"

        def size(one: Difference) -> tuple[bool, float]:
            whole = one.edit.total if in_shares else 1
            return bool(one.copy_of), (one.edit.count or 0) / (whole or 1)

        return sorted(self.differences, key=size, reverse=True)

    @cached_property
    def splits(self) -> list[str | None]:
        """The splits of both versions, with those for training first."""
        names = self.old.sizes.keys() | self.new.sizes.keys()
        return sorted(names, key=lambda name: (not is_training(name), name is None, name or ""))

    @cached_property
    def transitions(self) -> list[Transition]:
        """The largest first."""
        amounts: Counter[Move] = Counter()
        samples: Counter[Move] = Counter()
        for difference in self.differences:
            if not difference.edit.is_estimate:
                for move, count in difference.edit.changed_moves.items():
                    amounts[move] += count
                    samples[move] += 1
        return [Transition(move, amount, samples[move]) for move, amount in amounts.most_common()]

    @cached_property
    def counterparts(self) -> dict[int, int | None]:
        """The new id of each old class: the one with its name, or else its own if no other class has that."""
        old, new = self.old.config, self.new.config
        old_names = {old.class_name(i) for i in old.classes}
        new_ids = {new.class_name(i): i for i in new.classes}
        found: dict[int, int | None] = {}
        for class_id in range(old.n_classes or 0):
            name = old.class_name(class_id)
            if class_id not in old.classes or name == new.class_name(class_id):
                found[class_id] = class_id
            elif name in new_ids:
                found[class_id] = new_ids[name]
            else:
                found[class_id] = None if new.class_name(class_id) in old_names else class_id
        return found

    def names(self, move: Move) -> tuple[str, str]:
        """Return words for both ends of a move. They get their ids where names would not tell them apart."""
        old, new = move
        old_name, new_name = self.old.name(old), self.new.name(new)
        if old and new and old_name == new_name:
            return f"{old_name} ({old.value})", f"{new_name} ({new.value})"
        return old_name, new_name

    @property
    def noun(self) -> str:
        """What to call the labels of one sample."""
        if self.new.config.unit == "pixel":
            return "mask"
        return "label" if self.new.config.traits.per_image and self.new.config.unit == "object" else "image"
