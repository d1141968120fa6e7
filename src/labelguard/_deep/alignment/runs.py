"""Finds a numbering that is off in a part of a split only, as it is after a file that was skipped."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from labelguard._deep.alignment.comparisons import CLEAR, Comparison
from labelguard._deep.alignment.partners import Moves, Search
from labelguard._deep.alignment.pooling import (
    CLEAR_PREFERENCE,
    FEWEST,
    LEAST_GAIN_WITH_MOST,
    explains_all,
    is_clear_gain,
)
from labelguard._model.alignment import Misfit, Remedy

_FEWEST_HINTS = 3


def misfits_in_runs(members: Sequence[Comparison], moves: Moves, search: Search) -> dict[Comparison, Misfit]:
    """Return the misfits of consecutive labels that all fit the image a fixed number of places away.

    A run may hide another fault, so a label in it has to fit that image, or at least lean to it.
    """
    hints = Counter(
        remedy.offset
        for one in members
        for remedy in moves.get(one, ())
        if is_clear_gain(remedy, remedy.score - one.own)
    )
    found: dict[Comparison, Misfit] = {}
    for offset in (offset for offset, count in hints.most_common() if count >= _FEWEST_HINTS):
        remedies = search.at_offset(members, offset)
        gains = {one: remedy.score - _best_rival(one, offset, moves) for one, remedy in remedies.items()}
        for run in _runs(remedies, gains):
            clear_gains = sum(is_clear_gain(remedies[one], gains[one]) for one in run)
            if clear_gains < FEWEST or not explains_all({one: remedies[one] for one in run}):
                continue
            for one in run:
                if remedies[one].score >= CLEAR:
                    found.setdefault(one, Misfit((remedies[one],), in_run=True))
                elif gains[one] >= LEAST_GAIN_WITH_MOST:
                    found.setdefault(one, Misfit((remedies[one],), is_weak=True, in_run=True))
    return found


def _best_rival(comparison: Comparison, offset: int, moves: Moves) -> float:
    """Return a label's score as stored, or on an image at another offset that it clearly fits."""
    others = (remedy.score for remedy in moves.get(comparison, ()) if remedy.offset != offset)
    return max([comparison.own, *(score for score in others if score >= CLEAR)])


def _runs(
    remedies: Mapping[Comparison, Remedy], gains: Mapping[Comparison, float]
) -> Iterator[list[Comparison]]:
    """Yield the stretches that begin and end with a clear gain, and have no clear loss in between."""
    run: list[Comparison] = []
    undecided: list[Comparison] = []
    loss = 0.0
    for comparison, remedy in remedies.items():
        if is_clear_gain(remedy, gains[comparison]):
            run += [*undecided, comparison]
            undecided, loss = [], 0.0
        elif run:
            undecided.append(comparison)
            loss = max(0.0, loss - gains[comparison])
            if loss >= CLEAR_PREFERENCE:
                yield run
                run, undecided = [], []
    yield run
