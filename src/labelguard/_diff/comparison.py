"""Two versions of a dataset with all that differs between them, as the rules of `diff` read it."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from labelguard._base.wording import spelled
from labelguard._diff.differences import Difference, Move
from labelguard._model.config import Config
from labelguard._model.splits import is_training
from labelguard._model.value_map import Received, Status
from labelguard._survey import Survey

KINDS = ("added", "removed", "changed", "moved")


class Transition(NamedTuple):
    """How many pixels or objects of one class became another, and in how many samples."""

    move: Move
    amount: int
    samples: int


@dataclass(frozen=True)
class Side:
    """One of the two versions."""

    survey: Survey
    sizes: Counter[str | None]
    """The number of samples in each split."""

    @property
    def config(self) -> Config:
        return self.survey.config

    @cached_property
    def counts(self) -> Mapping[str | None, Counter[int]]:
        """For each split, the pixels or objects of each class."""
        counts: dict[str | None, Counter[int]] = defaultdict(Counter)
        for group in self.survey.groups:
            for split, pixels in group.pixels_by_split().items():
                for value, status, count in zip(group.values, group.statuses, pixels):
                    if status is Status.CLASS:
                        counts[split][int(value)] += count
        return counts

    @cached_property
    def totals(self) -> Counter[int]:
        return sum(self.counts.values(), Counter())

    def name(self, received: Received | None) -> str:
        """Return a word for what the loss gets."""
        if received is None:
            return "nothing"
        value, status = received
        if status is Status.IGNORED:
            return "ignored"
        if status is Status.UNKNOWN_COLOR and isinstance(value, int):
            return f"the color #{value:06x}"
        if status is not Status.CLASS:
            return f"{spelled(value)} (no class)"
        return self.config.class_in_words(int(value))


@dataclass(frozen=True)
class Comparison:
    old: Side
    new: Side
    differences: Sequence[Difference]

    @cached_property
    def summary(self) -> dict[str, int]:
        """The number of samples of each kind of change. One that moved may have changed too."""
        counts = Counter(difference.kind for difference in self.differences)
        counts["changed"] = sum(difference.is_changed for difference in self.differences)
        return {kind: counts[kind] for kind in KINDS}

    @cached_property
    def largest_first(self) -> list[int]:
        """The positions of the differences. Pixels count as a share of their mask, and objects one by one."""

        def size(position: int) -> tuple[bool, float]:
            difference = self.differences[position]
            count = difference.edit.count or 0
            if self.new.config.unit == "pixel":
                return bool(difference.copy_of), count / (difference.edit.total or 1)
            return bool(difference.copy_of), count

        return sorted(range(len(self.differences)), key=size, reverse=True)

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
                for move, count in difference.edit.changed_moves():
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
