"""Finds values that keep apart, as two spellings of one class do when a dataset has two sources."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import combinations

from labelguard._meaning.evidence import Case, Evidence, count_files, ordered
from labelguard._model.value_map import Value

_MAX_VALUES = 100
_MIN_EXPECTED = 3
"""An absence counts only where chance would have given at least so many labels."""


def two_sources(evidence: Evidence, values: Collection[Value]) -> str | None:
    """Return, as a clause, a sign that these values come from two numberings, or None."""
    cases = [case for case in evidence.cases if case.unexplained]
    return between_splits(cases, values) or _between_labels(evidence, cases, values)


def between_splits(cases: Sequence[Case], values: Collection[Value]) -> str | None:
    """Name two splits of which each lacks a value that is common in the other."""
    sizes: dict[str, int] = defaultdict(int)
    files: dict[str, dict[Value, int]] = defaultdict(lambda: defaultdict(int))
    for case in cases:
        held = [value for value in case.unexplained if value in values]
        for split in filter(None, (sample.split for sample, _ in case.group.members)):
            sizes[split] += 1
            for value in held:
                files[split][value] += 1

    def only_in(split: str, other: str) -> list[Value]:
        absent = ordered(files[split].keys() - files[other].keys())
        return [v for v in absent if files[split][v] * sizes[other] >= _MIN_EXPECTED * sizes[split]]

    for first, second in combinations(sorted(sizes), 2):
        if (ours := only_in(first, second)) and (theirs := only_in(second, first)):
            return f"{first} holds {ours[0]} and never {theirs[0]}, and {second} the reverse"
    return None


def _between_labels(evidence: Evidence, cases: Sequence[Case], values: Collection[Value]) -> str | None:
    """Name two common values, not both legal, that never share a label though each does with a third."""
    if len(values) > _MAX_VALUES:
        return None
    holders = {value: {case for case in cases if value in case.unexplained} for value in values}
    files = {value: count_files(held) for value, held in holders.items()}
    total = count_files(cases)
    for first, second in combinations(ordered(values), 2):
        if evidence.is_legal(first) and evidence.is_legal(second):
            continue
        if files[first] * files[second] < _MIN_EXPECTED * total or holders[first] & holders[second]:
            continue
        if any(held & holders[first] and held & holders[second] for held in holders.values()):
            return f"{first} and {second} never share a {evidence.noun}, so they may be one class"
    return None
