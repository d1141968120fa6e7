"""Everything that is known about a dataset, in the form that rules and causes read."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TypeVar, cast

from msgspec.structs import replace

from labelguard._model.alignment import Alignment
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._model.facts import Facts, Failure, ImageFacts, MaskFacts, ObjectFacts
from labelguard._model.flaws import Flaw
from labelguard._model.request import Request
from labelguard._model.review import Review
from labelguard._model.value_map import Status, Value, ValueMap, color_table
from labelguard._survey.groups import Group, Totals, as_one_channel, class_totals, colors_in, group_labels
from labelguard._survey.loaded import as_loaded
from labelguard._survey.pairs import Pairs
from labelguard._survey.palettes import Conflict, find_conflicts
from labelguard._survey.splits import SplitCounts, count_splits

_Kind = TypeVar("_Kind")
MeasureAgain = Callable[[Sequence[str], Request], Sequence[Facts]]


def _measure_nothing(labels: Sequence[str], request: Request) -> Sequence[Facts]:
    return []


@dataclass
class Survey:
    """A dataset with its facts and its config. Everything derived from those is worked out once."""

    config: Config
    dataset: Dataset
    facts: Sequence[Facts]
    """One for each labeled sample of the dataset, in its order."""
    images: Mapping[str, Facts] = field(default_factory=dict)
    cached: int = 0
    deep: Mapping[str, Mapping[str, Facts]] = field(default_factory=dict)
    """For each measurement of `--deep` that was made, the facts by file."""
    alignment: Alignment = field(default_factory=Alignment)
    """Empty unless labels were compared with their images."""
    review: Review | None = None
    """With `--deep`: how the labels compare with the look of their classes."""
    same_name_copies: Mapping[str, Facts] = field(default_factory=dict)
    """Without `--deep`: the pixels' facts of the images with a copy under the same name in another split."""
    class_copies: Mapping[str, bytes] = field(default_factory=dict)
    """Without `--deep`: the digests of the images that may have a copy in another class."""
    measure_again: MeasureAgain = _measure_nothing
    """Reads some files a second time, for the few questions that their facts cannot answer."""

    def having(self, kind: type[_Kind]) -> Pairs[_Kind]:
        """Return the samples whose facts are of this type."""
        if kind not in self._kinds:
            return Pairs([], [])
        pairs = Pairs(self.dataset.labeled, self.facts)
        if len(self._kinds) > 1:
            pairs = pairs.where(type(facts) is kind for facts in self.facts)
        return cast(Pairs[_Kind], pairs)

    @cached_property
    def _kinds(self) -> set[type]:
        return set(map(type, self.facts))

    @cached_property
    def masks(self) -> Pairs[MaskFacts]:
        return self.having(MaskFacts)

    @cached_property
    def object_labels(self) -> Pairs[ObjectFacts]:
        return self.having(ObjectFacts)

    @cached_property
    def flaws(self) -> dict[str, list[Flaw]]:
        """By rule, the flaws that were recorded while the files were found and read."""
        recorded = list(dict.fromkeys(self.dataset.flaws))
        if self.config.trainer:
            recorded += self.config.trainer.flaws
        recorded += [
            Flaw(path, failure.reason, rule=failure.rule) for path, failure in self._failures().items()
        ]
        for sample, facts in self.object_labels:
            for flaw in facts.flaws:
                recorded.append(replace(flaw, path=sample.label))
        by_rule: dict[str, list[Flaw]] = {}
        for flaw in recorded:
            by_rule.setdefault(flaw.rule, []).append(flaw)
        return by_rule

    def _failures(self) -> dict[str, Failure]:
        found = {sample.label: failure for sample, failure in self.having(Failure)}
        for others in (*self.deep.values(), self.images):
            found |= {path: facts for path, facts in others.items() if type(facts) is Failure}
        return found

    def malformed_labels(self, *, mendable: bool) -> frozenset[str]:
        """Return the files with a malformed entry that `fix` can mend, or with one that it cannot."""
        flaws = self.flaws.get("malformed", ())
        return frozenset(flaw.path for flaw in flaws if flaw.path and flaw.mendable == mendable)

    @cached_property
    def partly_read_splits(self) -> set[str | None]:
        """The splits whose classes may be in labels or entries that could not be read."""
        rules = ("unreadable", "too-large", "malformed", "non-integer", "lossy-format", "blended-edges")
        broken = {flaw.path for rule in rules for flaw in self.flaws.get(rule, ())}
        return {sample.split for sample in self.dataset.labeled if sample.label in broken}

    @cached_property
    def headers(self) -> Mapping[str, ImageFacts]:
        if set(map(type, self.images.values())) == {ImageFacts}:
            return cast(Mapping[str, ImageFacts], self.images)
        return {path: facts for path, facts in self.images.items() if type(facts) is ImageFacts}

    @cached_property
    def value_map(self) -> ValueMap:
        return ValueMap.of(self.config)

    @cached_property
    def id_map(self) -> ValueMap:
        """What the loader does to a value once a color has been looked up."""
        return replace(self.value_map, colors=None)

    @cached_property
    def groups(self) -> list[Group]:
        return group_labels(self.masks or self.object_labels, self.config, self.value_map)

    @cached_property
    def groups_of_ids(self) -> list[Group]:
        """The groups whose values can be judged, which a channel fault need not prevent."""
        colors = colors_in(self.groups) | color_table(self.config).keys()
        groups = (g if g.has_ids else as_one_channel(g, colors, self.value_map) for g in self.groups)
        return list(filter(None, groups))

    def groups_with(self, status: Status) -> Iterator[Group]:
        """Yield the groups that hold a value of this status."""
        return (group for group in self.groups_of_ids if status in group.status_set)

    @cached_property
    def ids_by_stored(self) -> dict[Value, Value]:
        """For labels that store names or category ids, the class id of each."""
        found: dict[Value, Value] = {self.config.class_name(i): i for i in self.config.classes}
        for group in self.groups:
            found.update(zip(group.stored, group.decoded))
        return found

    @cached_property
    def decoded_pixels(self) -> Counter[Value]:
        """How often each value occurs before the loader's own steps, in the labels that hold ids."""
        pixels: Counter[Value] = Counter()
        for group in self.groups:
            if group.has_ids:
                for value, count in zip(group.decoded, group.pixels()):
                    pixels[value] += count
        return pixels

    @cached_property
    def all_splits(self) -> dict[str | None, SplitCounts]:
        """How many images of each split show each class."""
        return count_splits(self.groups, self.dataset.unlabeled, self.config)

    @cached_property
    def splits(self) -> dict[str, SplitCounts]:
        """The same for the named splits outside `unlabeled_splits`."""
        counts = self.all_splits.items()
        return {name: its for name, its in counts if name and not self.config.is_unlabeled(name)}

    @property
    def is_whole_split(self) -> bool:
        """True if rules may judge splits. A file of many images is a whole split even when named alone."""
        return self.dataset.whole or not self.config.traits.per_image

    @cached_property
    def palette_conflicts(self) -> dict[Group, Conflict]:
        return {} if self.config.is_off("palette-mismatch") else find_conflicts(self.groups, self.config)

    @cached_property
    def totals(self) -> Totals:
        return class_totals(as_loaded(self.groups, self.config))

    @cached_property
    def faulty_labels(self) -> int:
        """How many labels cannot be read as ids, or hold ids that the loss cannot take."""
        broken = {flaw.path for flaw in self.flaws.get("malformed", ())}
        legal = [group.members.samples for group in self.groups if group.legal]
        legal_but_broken = sum(sample.label in broken for sample in chain(*legal)) if broken else 0
        return len(self.facts) - sum(map(len, legal)) + legal_but_broken
