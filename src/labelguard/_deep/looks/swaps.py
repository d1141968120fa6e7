"""Finds the labels in which two classes have changed places.

A region's `turn` is how far its look has moved from that of its own class (0) to that of another (1).
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from labelguard._deep.looks.evidence import LEAST_AREA, Evidence
from labelguard._deep.looks.examples import REST
from labelguard._rasters.raster import Array

_FEWEST_TO_KNOW_A_CLASS = 8
_LEAST_SEPARATION = 0.1
"""Of at most 2. Classes that are nearer than this look alike."""
_SUSPECT_TURN = 0.35
_CLEAR_TURN = 0.45
_CLEAR_MEAN_TURN = 0.72
_CLEAR_DEVIATIONS = 4
_MEAN_TURN_IN_A_BATCH = 0.55
_TURN_WITHOUT_THE_OTHER = 0.75
_FEWEST_IN_A_BATCH = 3
_NEIGHBORS = 3
"""A label is in a batch if one of so many on either side of it has the swap clearly."""
_MOST_SWAPPED_SHARE = 1 / 3
"""Beyond this share of the labels that have both classes, it is unsure which side is right."""


class Suspect(NamedTuple):
    """A label whose region of the first class looks like the second."""

    example: int
    columns: tuple[int, int]
    turns: tuple[float, ...]
    """That of each region, or only of the first where the label has no other."""
    deviations: float
    """How far that is beyond the spread of the other labels."""

    @property
    def mean_turn(self) -> float:
        return sum(self.turns) / len(self.turns)

    @property
    def pair(self) -> tuple[int, int]:
        return min(self.columns), max(self.columns)


class UsualLooks:
    """What the regions of each class usually look like, and where they lie."""

    def __init__(self, evidence: Evidence, trusted: Array) -> None:
        n_columns = evidence.area.shape[1]
        self._looks = np.zeros((n_columns, n_columns), np.float32)
        spreads = np.zeros_like(self._looks)
        self._layouts, least_layouts = np.zeros_like(self._looks), np.zeros_like(self._looks)
        self._is_known = np.zeros(n_columns, bool)
        counts = (evidence.region_areas >= LEAST_AREA) & trusted[:, np.newaxis]
        for column in range(n_columns):
            own = counts & (evidence.regions == column)
            if column == REST or own.sum() < _FEWEST_TO_KNOW_A_CLASS:
                continue
            looks, layout = evidence.region_looks[own], evidence.layout[own]
            self._is_known[column] = True
            self._looks[column] = np.median(looks, axis=0)
            spreads[column] = _spread(looks - looks[:, [column]])
            advantages = layout[:, [column]] - layout
            least_layouts[column], self._layouts[column] = np.quantile(advantages, [0.25, 0.5], axis=0)
        self._places_differ = least_layouts + least_layouts.T > 0
        self._spreads = np.hypot(spreads, spreads.T)
        # An image's lighting moves both regions one way, which cancels where labels have both.
        for pair, leanings in _leanings_of_pairs(evidence, counts).items():
            if len(leanings) >= _FEWEST_TO_KNOW_A_CLASS:
                self._spreads[pair] = self._spreads[pair[::-1]] = _spread(np.array(leanings))
        lead = np.diag(self._looks)[:, np.newaxis] - self._looks
        self._separation = lead + lead.T
        self._differ = np.outer(self._is_known, self._is_known) & (self._separation >= _LEAST_SEPARATION)

    def turns(self, evidence: Evidence) -> Array:
        """Return each region's turn towards each class, or NaN where that cannot be told."""
        regions = evidence.regions
        rise = evidence.region_looks - self._looks[regions]
        own_rise = np.take_along_axis(rise, regions[..., np.newaxis], axis=2)
        turns = (rise - own_rise) / np.maximum(self._separation[regions], _LEAST_SEPARATION)
        # A region that has come to look much more like a third class is no half of a swap.
        turns = np.where(rise >= 0.5 * rise.max(axis=2, keepdims=True), turns, np.minimum(turns, 0.3))
        is_told = self._differ[regions] & (evidence.region_areas >= LEAST_AREA)[..., np.newaxis]
        return np.where(is_told, turns, np.nan)

    def suspects(self, evidence: Evidence, turns: Array, positions: Array) -> Iterator[Suspect]:
        """Yield the pairs of classes that lean to each other. `positions` numbers the examples."""
        for row, region, other in np.argwhere(turns >= _SUSPECT_TURN).tolist():
            own = int(evidence.regions[row, region])
            halves = [(region, own, other)]
            for partner in np.flatnonzero(evidence.regions[row] == other):
                if evidence.region_areas[row, partner] >= LEAST_AREA:
                    halves.append((int(partner), other, own))
            found = tuple(float(turns[row, region, towards]) for region, _, towards in halves)
            # Where both regions lean, the pair comes up twice.
            is_repeated = len(found) == 2 and found[1] >= _SUSPECT_TURN and own > other
            least = _SUSPECT_TURN if len(found) == 2 else _TURN_WITHOUT_THE_OTHER
            if is_repeated or sum(found) / len(found) < least:
                continue
            if self._lies_as_usual(evidence, row, halves):
                continue
            deviations = sum(found) * self._separation[own, other] / (self._spreads[own, other] + 1e-3)
            yield Suspect(int(positions[row]), (own, other), found, float(deviations))

    def _lies_as_usual(self, evidence: Evidence, row: int, halves: Sequence[tuple[int, int, int]]) -> bool:
        """True if the places and sizes of the regions speak for the label as it is.

        Then the image is the odd one, such as a negative among X-rays.
        """
        areas = [evidence.region_areas[row, region] for region, _, _ in halves]
        layouts = evidence.layout[row]
        own = np.average([layouts[region, a] - layouts[region, b] for region, a, b in halves], weights=areas)
        usual = np.average([self._layouts[a, b] for _, a, b in halves], weights=areas)
        _, first, second = halves[0]
        return bool(self._places_differ[first, second] and usual > 0 and own > max(0.5 * usual, 0.25))


def _spread(values: Array) -> Array:
    """Return the standard deviation along the first axis, from quartiles, which a swapped batch spares."""
    low, high = np.quantile(values, [0.25, 0.75], axis=0)
    return np.asarray((high - low) / 1.35)


def _leanings_of_pairs(evidence: Evidence, counts: Array) -> dict[tuple[int, int], list[float]]:
    """Return for each two classes, in each label that has both, how far they look like each other."""
    regions = evidence.regions
    looks = np.take_along_axis(evidence.region_looks, regions[:, np.newaxis], axis=2)
    towards = looks - np.diagonal(looks, axis1=1, axis2=2)[..., np.newaxis]
    is_ordered = regions[..., np.newaxis] < regions[:, np.newaxis]
    rows, first, second = np.nonzero(counts[..., np.newaxis] & counts[:, np.newaxis] & is_ordered)
    pairs = zip(regions[rows, first].tolist(), regions[rows, second].tolist())
    found = defaultdict(list)
    for pair, leaning in zip(pairs, (towards[rows, first, second] + towards[rows, second, first]).tolist()):
        found[pair].append(leaning)
    return found


def are_confirmed(turns: Array) -> Array:
    """True for each example with two regions or more, all of which look like their own classes."""
    is_told = ~np.isnan(turns)
    leans = (turns >= _SUSPECT_TURN).any(axis=(1, 2))
    return np.asarray((is_told.any(axis=2).sum(axis=1) >= 2) & ~leans)


def settle(suspects: Sequence[Suspect]) -> list[Suspect]:
    """Return the suspects that the evidence convicts: alone, or together with their batch."""
    by_pair: dict[tuple[int, int], list[Suspect]] = defaultdict(list)
    for suspect in suspects:
        by_pair[suspect.pair].append(suspect)
    convicted = []
    for members in by_pair.values():
        clear = {one.example for one in members if _is_clear(one)}
        is_batch = len(clear) >= _FEWEST_IN_A_BATCH
        convicted += [one for one in members if one.example in clear or (is_batch and _joins(one, clear))]
    # Where one class of a label would change places with two others, neither swap is sure.
    uses = Counter((one.example, column) for one in convicted for column in one.columns)
    sure = [one for one in convicted if all(uses[one.example, column] == 1 for column in one.columns)]
    return sorted(sure)


def _joins(suspect: Suspect, clear: Collection[int]) -> bool:
    """True if a label leans to the swap of its neighbors. With one of the classes alone, it takes more."""
    steps = range(1, _NEIGHBORS + 1)
    before, after = (any(suspect.example + side * step in clear for step in steps) for side in (-1, 1))
    if len(suspect.turns) == 1:
        return before and after
    leans = min(suspect.turns) >= _SUSPECT_TURN and suspect.mean_turn >= _MEAN_TURN_IN_A_BATCH
    return (before or after) and leans


def distrusted(suspects: Iterable[Suspect], n_examples: int, *, is_first: bool) -> Array:
    """True for each example not to learn from: a suspect, or a neighbor of several.

    At first the looks are blurred by the swaps themselves, so any leaning counts.
    """
    least = _SUSPECT_TURN if is_first else _MEAN_TURN_IN_A_BATCH
    by_pair = defaultdict(list)
    for one in suspects:
        if len(one.turns) == 2 and one.mean_turn >= least:
            by_pair[one.pair].append(one.example)
    found = np.zeros(n_examples, bool)
    for examples in by_pair.values():
        is_suspect = np.isin(np.arange(n_examples), examples)
        nearby = np.convolve(is_suspect, np.ones(2 * _NEIGHBORS + 1), "same")
        found |= is_suspect | (nearby >= _FEWEST_IN_A_BATCH)
    return found


def is_minority(swapped: int, labels_with_both: int) -> bool:
    return swapped <= _MOST_SWAPPED_SHARE * labels_with_both


def _is_clear(suspect: Suspect) -> bool:
    turns = suspect.turns
    is_turned = len(turns) == 2 and min(turns) >= _CLEAR_TURN and suspect.mean_turn >= _CLEAR_MEAN_TURN
    return is_turned and suspect.deviations >= _CLEAR_DEVIATIONS
