"""Finds the labels in which two classes lean to each other's look.

A region's `turn` is how far its look has moved from that of its own class (0) to that of another (1).
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from labelguard._deep.looks.evidence import LEAST_AREA, Evidence
from labelguard._deep.looks.examples import REST
from labelguard._rasters.raster import Array

_FEWEST_TO_KNOW_A_CLASS = 8
_LEAST_SEPARATION = 0.1
"""Of at most 2. Classes that are nearer than this look alike."""
SUSPECT_TURN = 0.35
_DEVIATIONS_OF_SWAPPED_SIZES = 1.5
"""If the class that is nearly always the larger is the smaller, that is evidence apart from the looks."""
MEAN_TURN_IN_A_BATCH = 0.55
_TURN_WITHOUT_THE_OTHER = 0.75
_CLEAR_LAYOUT = 0.5
_LEAST_REST = 4
"""In cells. So little of other classes says nothing about a label."""
_LEAST_LOOK_AFTER_A_SWAP = 0.5
_LEAST_LOOK_OF_THE_REST = 0.4
"""Both are shares of how much a class usually looks like itself."""

_Half = tuple[int, int, int]
"""A region of a label, its column, and the column that it looks like."""


class Suspect(NamedTuple):
    """A label whose region of the first class looks like the second."""

    example: int
    columns: tuple[int, int]
    turns: tuple[float, ...]
    """That of each region, or only of the first where the label has no other."""
    deviations: float
    """How far that is beyond the spread of the other labels."""
    would_mend: bool
    """The swap would leave nothing much wrong with the label."""
    lies_swapped: bool
    """The places or the sizes of the regions speak for the swap too."""

    @property
    def mean_turn(self) -> float:
        return sum(self.turns) / len(self.turns)

    @property
    def leans(self) -> bool:
        """True if both regions lean to the swap."""
        turns = self.turns
        return len(turns) == 2 and min(turns) >= SUSPECT_TURN and self.mean_turn >= MEAN_TURN_IN_A_BATCH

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
        small_areas, large_areas = np.zeros((2, n_columns))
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
            small_areas[column], large_areas[column] = np.quantile(evidence.region_areas[own], [0.1, 0.9])
        self._is_usually_larger = small_areas[:, np.newaxis] > large_areas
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
        is_large = evidence.region_areas >= LEAST_AREA
        has_speck = (is_large.sum(axis=1) == 1) & ((evidence.region_areas > 0).sum(axis=1) == 2)
        for row in np.flatnonzero(has_speck).tolist():
            turns[row, 1] = np.nan
            turns[row, 1, regions[row, 0]] = self._turn_of_a_speck(evidence, row)
            is_large[row, 1] = True
        return np.where(self._differ[regions] & is_large[..., np.newaxis], turns, np.nan)

    def _turn_of_a_speck(self, evidence: Evidence, row: int) -> float:
        """Return the turn of a label's second class, which fills no cell, towards its only other one.

        Its cells mostly show what is around it, so it is held against that, by the share that it has of them.
        """
        large, small = evidence.regions[row, :2]
        around, own = evidence.region_looks[row, :2, large] - evidence.region_looks[row, :2, small]
        share = evidence.region_areas[row, 1] / evidence.area[row, small]
        separation = max(self._separation[large, small], _LEAST_SEPARATION)
        return float(min((own - around) / (share * separation), 1))

    def look_alike(self, first: int, second: int) -> bool:
        return bool(self._is_known[first] and self._is_known[second] and not self._differ[first, second])

    def suspects(self, evidence: Evidence, turns: Array, positions: Array) -> Iterator[Suspect]:
        """Yield the pairs of classes that lean to each other. `positions` numbers the examples."""
        for row, region, other in np.argwhere(turns >= SUSPECT_TURN).tolist():
            own = int(evidence.regions[row, region])
            halves = [(region, own, other)]
            for partner in np.flatnonzero(evidence.regions[row] == other):
                if not np.isnan(turns[row, partner, own]):
                    halves.append((int(partner), other, own))
            found = tuple(float(turns[row, region, towards]) for region, _, towards in halves)
            # Where both regions lean, the pair comes up twice.
            is_repeated = len(found) == 2 and found[1] >= SUSPECT_TURN and own > other
            least = SUSPECT_TURN if len(found) == 2 else _TURN_WITHOUT_THE_OTHER
            if is_repeated or sum(found) / len(found) < least:
                continue
            layout = self._layout(evidence, row, halves)
            # Where the regions lie as usual, the image is the odd one, such as a negative among X-rays.
            if layout > _CLEAR_LAYOUT:
                continue
            deviations = sum(found) * self._separation[own, other] / (self._spreads[own, other] + 1e-3)
            smaller, larger = sorted((own, other), key=evidence.area[row].__getitem__)
            has_swapped_sizes = bool(self._is_usually_larger[smaller, larger])
            yield Suspect(
                int(positions[row]),
                (own, other),
                found,
                float(deviations) + has_swapped_sizes * _DEVIATIONS_OF_SWAPPED_SIZES,
                would_mend=self._would_mend(evidence, row, halves),
                lies_swapped=has_swapped_sizes or layout < -_CLEAR_LAYOUT,
            )

    def _would_mend(self, evidence: Evidence, row: int, halves: Sequence[_Half]) -> bool:
        """True if after the swap both regions, and the label's rest, would look like their classes.

        If not, the classes are numbered otherwise, or the image is unlike the others.
        """
        columns, areas, looks = evidence.regions[row], evidence.region_areas[row], evidence.region_looks[row]
        _, first, second = halves[0]
        rest = areas * (self._is_known[columns] & (columns != first) & (columns != second))
        usual, own = self._looks[columns, columns] @ rest, looks[np.arange(len(columns)), columns] @ rest
        if usual < _LEAST_REST:
            return True
        return bool(own >= _LEAST_LOOK_OF_THE_REST * usual) and all(
            looks[region, other] >= _LEAST_LOOK_AFTER_A_SWAP * self._looks[other, other]
            for region, _, other in halves
        )

    def _layout(self, evidence: Evidence, row: int, halves: Sequence[_Half]) -> float:
        """Return about 1 if the regions lie as usual, -1 if in each other's places, or 0 if anywhere."""
        areas = evidence.region_areas[row, [region for region, _, _ in halves]]
        weights = areas / areas.sum()
        layouts = evidence.layout[row]
        own = weights @ [layouts[region, a] - layouts[region, b] for region, a, b in halves]
        usual = weights @ [self._layouts[a, b] for _, a, b in halves]
        _, first, second = halves[0]
        return float(own / max(usual, 0.5)) if self._places_differ[first, second] and usual > 0 else 0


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


def contrary_stretch(evidence: Evidence, stretches: Array, trusted: Array) -> int | None:
    """Return the trusted stretch in which two classes look most like each other, if they mostly do in any."""
    counts = (evidence.region_areas >= LEAST_AREA) & trusted[:, np.newaxis]
    medians = []
    for stretch in np.unique(stretches).tolist():
        of_stretch = counts & (stretches == stretch)[:, np.newaxis]
        for pair, leanings in _leanings_of_pairs(evidence, of_stretch).items():
            if REST not in pair and len(leanings) >= _FEWEST_TO_KNOW_A_CLASS:
                medians.append((float(np.median(leanings)), stretch))
    median, stretch = max(medians, default=(0, None))
    return stretch if median > _LEAST_SEPARATION else None


def are_confirmed(turns: Array) -> Array:
    """True for each example with two regions or more, all of which look like their own classes."""
    is_told = ~np.isnan(turns)
    leans = (turns >= SUSPECT_TURN).any(axis=(1, 2))
    return np.asarray((is_told.any(axis=2).sum(axis=1) >= 2) & ~leans)
