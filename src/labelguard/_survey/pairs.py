"""Samples with their facts, in two columns. A tuple for each would weigh on a huge scan."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Generic, TypeVar

from labelguard._model.dataset import Sample

_Kind = TypeVar("_Kind", covariant=True)


class Pairs(Generic[_Kind]):
    """Reads like a list of (sample, facts)."""

    __slots__ = ("facts", "samples")

    def __init__(self, samples: Sequence[Sample], facts: Sequence[_Kind]) -> None:
        self.samples = samples
        self.facts = facts

    def __len__(self) -> int:
        return len(self.samples)

    def __iter__(self) -> Iterator[tuple[Sample, _Kind]]:
        return zip(self.samples, self.facts)

    def __getitem__(self, index: int) -> tuple[Sample, _Kind]:
        return self.samples[index], self.facts[index]

    def where(self, chosen: Iterable[bool]) -> "Pairs[_Kind]":
        """Return the pairs for which `chosen` is true."""
        wanted = list(chosen)
        if all(wanted):
            return self
        return Pairs(list(compress(self.samples, wanted)), list(compress(self.facts, wanted)))
