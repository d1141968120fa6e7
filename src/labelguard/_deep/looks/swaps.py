"""Decides which suspects have two classes swapped, and which are not to be learned from."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from labelguard._deep.looks.suspects import MEAN_TURN_IN_A_BATCH, SUSPECT_TURN, Suspect
from labelguard._rasters.raster import Array

_CLEAR_TURN = 0.45
_CLEAR_MEAN_TURN = 0.72
_CLEAR_DEVIATIONS = 4
_FEWEST_IN_A_BATCH = 3
_NEIGHBORS = 3
"""A label is in a batch if one of so many on either side of it has the swap clearly."""
_MOST_SWAPPED_SHARE = 1 / 5
"""Beyond this share of the labels that have both classes, it is unsure which side is right."""


def settle(suspects: Sequence[Suspect]) -> list[Suspect]:
    """Return the suspects that the evidence convicts: alone, or together with their batch."""
    by_pair: dict[tuple[int, int], list[Suspect]] = defaultdict(list)
    for suspect in suspects:
        if suspect.would_mend:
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
    return (before or after) and suspect.leans


def distrusted(suspects: Iterable[Suspect], n_examples: int, *, is_first: bool) -> Array:
    """True for each example not to learn from: a suspect, or a neighbor of several.

    At first the looks are blurred by the swaps themselves, so any leaning counts.
    """
    least = SUSPECT_TURN if is_first else MEAN_TURN_IN_A_BATCH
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


def is_minority(leaning: Counter[str | None], with_both: Mapping[str | None, float]) -> bool:
    """True if so few labels lean to a swap that they must be the wrong ones. Both counts are by split.

    Splits are exported one at a time, so of two that disagree, the larger may well be the wrong one.
    """
    if any(count >= _FEWEST_IN_A_BATCH and count > with_both[split] / 2 for split, count in leaning.items()):
        return False
    return leaning.total() <= _MOST_SWAPPED_SHARE * sum(with_both.values())


def _is_clear(suspect: Suspect) -> bool:
    turns = suspect.turns
    is_turned = len(turns) == 2 and min(turns) >= _CLEAR_TURN and suspect.mean_turn >= _CLEAR_MEAN_TURN
    return is_turned and suspect.deviations >= _CLEAR_DEVIATIONS
