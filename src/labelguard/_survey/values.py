"""Counts the values that labels store, where no class map says what they mean."""

import math
from collections import Counter
from dataclasses import dataclass, field

from labelguard._model.facts import MaskFacts
from labelguard._model.flaws import Shown
from labelguard._model.value_map import unpack
from labelguard._survey import Survey
from labelguard._survey.groups import Group


@dataclass
class Values:
    counts: Counter[Shown] = field(default_factory=Counter)
    files: Counter[Shown] = field(default_factory=Counter)
    unlisted: int = 0
    """The pixels whose values the facts do not list."""

    def in_order(self) -> list[tuple[Shown, int]]:
        """Return each value with its count: numbers, then text, then colors."""
        return sorted(
            self.counts.items(),
            key=lambda entry: (isinstance(entry[0], tuple), isinstance(entry[0], str), entry[0]),
        )


def count_values(survey: Survey) -> Values:
    values = Values()
    for group in survey.groups:
        shown = _shown(group)
        for value, count in zip(shown, group.pixels()):
            values.counts[value] += count
        values.files.update(dict.fromkeys(shown, len(group.members)))
        for _, facts in group.members:
            if isinstance(facts, MaskFacts):
                values.unlisted += math.prod(facts.shape) - sum(facts.counts)
    return values


def _shown(group: Group) -> list[Shown]:
    if group.has_ids:
        return list(group.values)
    if group.first.form.one_hot:
        return [f"channel {value}" for value in group.stored]
    return [unpack(int(value), group.channels) for value in group.stored]
