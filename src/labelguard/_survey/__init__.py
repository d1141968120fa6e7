"""Everything that is known about a dataset, in the form that rules and causes read. No I/O happens here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from labelguard._discover.lists import is_unlabeled
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.facts import Facts, Failure, Flaw, ImageFacts, MaskFacts, ObjectFacts
from labelguard._model.value_map import Status, ValueMap
from labelguard._survey.groups import Group, Totals, class_totals, group_labels

_Kind = TypeVar("_Kind")


@dataclass
class Survey:
    config: Config
    dataset: Dataset
    facts: Sequence[Facts]
    """One for each label of the dataset, in its order."""
    images: Mapping[str, Facts] = field(default_factory=dict)
    cached: int = 0
    deep: Mapping[str, Facts] = field(default_factory=dict)
    """What `--deep` adds, for labels and for images."""

    def having(self, kind: type[_Kind]) -> Iterator[tuple[Sample, _Kind]]:
        return (
            (sample, facts) for sample, facts in zip(self.dataset.labels, self.facts) if type(facts) is kind
        )

    @cached_property
    def masks(self) -> list[tuple[Sample, MaskFacts]]:
        return list(self.having(MaskFacts))

    @cached_property
    def object_labels(self) -> list[tuple[Sample, ObjectFacts]]:
        return list(self.having(ObjectFacts))

    @cached_property
    def flaws(self) -> dict[str, list[tuple[Sample, ObjectFacts, Flaw]]]:
        """By rule."""
        found: dict[str, list[tuple[Sample, ObjectFacts, Flaw]]] = {}
        for sample, facts in self.object_labels:
            for flaw in facts.flaws:
                if flaw.row == "annotations" and is_unlabeled(sample.split, self.config):
                    continue
                found.setdefault(flaw.rule, []).append((sample, facts, flaw))
        return found

    def malformed_labels(self, *, mendable: bool) -> frozenset[str]:
        """Those with a malformed entry that `fix` can mend, or with one that it cannot."""
        flaws = self.flaws.get("malformed", ())
        return frozenset(sample.label for sample, _, flaw in flaws if flaw.mendable == mendable)

    @cached_property
    def failures(self) -> dict[str, Failure]:
        found = {sample.label: failure for sample, failure in self.having(Failure)}
        for others in (self.deep, self.images):
            found |= {path: facts for path, facts in others.items() if type(facts) is Failure}
        return found

    @cached_property
    def headers(self) -> dict[str, ImageFacts]:
        return {path: facts for path, facts in self.images.items() if type(facts) is ImageFacts}

    @cached_property
    def value_map(self) -> ValueMap:
        return ValueMap.of(self.config)

    @cached_property
    def groups(self) -> list[Group]:
        return group_labels(self.masks or self.object_labels, self.config, self.value_map)

    def groups_with(self, status: Status) -> Iterator[Group]:
        return (group for group in self.groups if status in group.status_set)

    @cached_property
    def totals(self) -> Totals:
        return class_totals(self.groups)

    @cached_property
    def faulty_labels(self) -> int:
        """How many labels cannot be read as ids, or hold ids that the loss cannot take."""
        broken = {sample.label for sample, _, _ in self.flaws.get("malformed", ())}
        legal = (sample for group in self.groups if group.legal for sample, _ in group.members)
        return len(self.facts) - sum(sample.label not in broken for sample in legal)
