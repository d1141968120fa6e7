"""Finds one remedy for a whole set of labels, of which each alone may say too little."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean, median_low

from labelguard._deep.alignment.comparisons import CLEAR, LEAST_SCORE_OF_A_TURN, Comparison
from labelguard._model.alignment import PairSet, Remedy
from labelguard._model.turns import Turn

FEWEST = 5
_LEAST_MEAN_GAIN = 1.2
_LEAST_STANDARD_ERRORS = 5
_LEAST_SHARE_OF_WINS = 0.75
# A symmetric label scores the same either way, and takes no side.
_TIE = 0.3
CLEAR_PREFERENCE = 3.0
_FEWEST_CLEAR_GAINS = 3
_LEAST_LEAD_OF_MOST = 3.0
LEAST_GAIN_WITH_MOST = 2.0
_SHIFT_CELLS = 64
_LEAST_SHARE_OF_ONE_SHIFT = 0.6

Remedies = dict[Comparison, tuple[Remedy, ...]]
_Members = tuple[Comparison, ...]
_ByTurn = Sequence[dict[Comparison, Remedy]]
"""For each turn that all the labels of a set can take, its remedy for every label."""


def pooled(comparisons: Sequence[Comparison]) -> list[list[_Members]]:
    """Return the folders, the splits and the whole dataset, where they have enough labels to pool."""
    levels: list[dict[PairSet, list[Comparison]]] = [{}, {}, {}]
    for comparison in comparisons:
        for level, key in zip(levels, comparison.pair.sets):
            level.setdefault(key, []).append(comparison)
    return [[tuple(members) for members in level.values() if len(members) >= FEWEST] for level in levels]


def remedies_of_sets(sets: Sequence[_Members]) -> tuple[Remedies, dict[Comparison, Remedy]]:
    """Return the remedies that explain a whole set, and the turns that suit most of one.

    The narrowest sets come first. One that is sound is not accused along with a wider one.
    """
    of_all: Remedies = {}
    of_most: dict[Comparison, Remedy] = {}
    sound: set[Comparison] = set()
    for members in dict.fromkeys(sets):
        by_turn = _by_turn(members)
        remedies = (_common_turn(by_turn) or _common_shift(members)) if sound.isdisjoint(members) else {}
        of_all |= {one: these for one, these in remedies.items() if len(of_all.get(one, ())) != 1}
        if not remedies and _fit_best_as_stored(by_turn):
            sound.update(members)
        else:
            of_most |= {one: remedy for one, remedy in _turn_of_most(by_turn).items() if one not in sound}
    return of_all, of_most


def is_systematic(gains: Sequence[float], least_mean: float = _LEAST_MEAN_GAIN) -> bool:
    """True if the gains are too large and too steady for chance."""
    decided = [gain for gain in gains if abs(gain) > _TIE]
    if len(decided) < FEWEST:
        return False
    # One very clear label must not carry the set, nor widen the spread that the rest are held to.
    capped = [max(-CLEAR, min(gain, CLEAR)) for gain in decided]
    mean = fmean(capped)
    spread = max(1, math.sqrt(fmean((gain - mean) ** 2 for gain in capped)))
    return (
        mean >= least_mean
        and mean * math.sqrt(len(capped)) >= _LEAST_STANDARD_ERRORS * spread
        and sum(gain > 0 for gain in decided) >= _LEAST_SHARE_OF_WINS * len(decided)
    )


def explains_all(remedies: Mapping[Comparison, Remedy]) -> bool:
    """True if the remedies are better as a whole, and no label is clearly better without its own."""
    return is_systematic(_gains(remedies)) and not any(_contradicts(*entry) for entry in remedies.items())


def _gains(remedies: Mapping[Comparison, Remedy]) -> list[float]:
    return [remedy.score - comparison.fit.scores[0] for comparison, remedy in remedies.items()]


def _total_score(remedies: Mapping[Comparison, Remedy]) -> float:
    return sum(remedy.score for remedy in remedies.values())


def _contradicts(comparison: Comparison, remedy: Remedy) -> bool:
    """True if a label is clearly better as it is stored."""
    # A tolerated shift also helps a label that is out of place, so it counts only where the fit is clear.
    as_stored = comparison.own if comparison.own >= CLEAR else comparison.fit.scores[0]
    return as_stored - remedy.score >= CLEAR_PREFERENCE


def _fit_best_as_stored(by_turn: _ByTurn) -> bool:
    return all(is_systematic([-gain for gain in _gains(remedies)]) for remedies in by_turn)


def _common_turn(by_turn: _ByTurn) -> Remedies:
    """Return the turn that explains all these labels, with any that does about as well."""
    explaining = list(filter(explains_all, by_turn))
    best: Mapping[Comparison, Remedy] = max(explaining, key=_total_score, default={})
    for comparison, remedy in best.items():
        if max(comparison.fit.scores) > max(remedy.score + CLEAR_PREFERENCE, LEAST_SCORE_OF_A_TURN):
            return {}
    rivals = [
        remedies
        for remedies in explaining
        if remedies is not best
        and not is_systematic([best[one].score - remedies[one].score for one in best], 0)
    ]
    return {one: (best[one], *(remedies[one] for remedies in rivals)) for one in best}


def _turn_of_most(by_turn: _ByTurn) -> dict[Comparison, Remedy]:
    """Return the labels that lean to a turn which most of them prefer, though some may be sound."""
    best: Mapping[Comparison, Remedy] = max(filter(_suits_most, by_turn), key=_total_score, default={})
    return {
        one: remedy
        for one, remedy in best.items()
        if remedy.score - one.fit.scores[0] >= LEAST_GAIN_WITH_MOST and remedy.score > one.own
    }


def is_clear_gain(remedy: Remedy, gain: float) -> bool:
    return remedy.score >= CLEAR and gain >= CLEAR_PREFERENCE


def _suits_most(remedies: Mapping[Comparison, Remedy]) -> bool:
    """True if far more labels gain than lose, and some of them clearly."""
    gains = _gains(remedies)
    wins = sum(gain > _TIE for gain in gains)
    losses = sum(gain < -_TIE for gain in gains)
    clear_gains = sum(map(is_clear_gain, remedies.values(), gains))
    lead_by_chance = math.sqrt(wins + losses)
    return (
        clear_gains >= _FEWEST_CLEAR_GAINS
        and wins >= 2 * losses
        and wins - losses >= _LEAST_LEAD_OF_MOST * lead_by_chance
    )


def _by_turn(members: Sequence[Comparison]) -> _ByTurn:
    by_turn: dict[Turn | None, dict[Comparison, Remedy]] = {}
    for comparison in members:
        for remedy in comparison.turned():
            by_turn.setdefault(remedy.turn, {})[comparison] = remedy
    return [remedies for remedies in by_turn.values() if len(remedies) == len(members)]


def _common_shift(members: Sequence[Comparison]) -> Remedies:
    """Return the shift of the labels that agree on one, if most do."""
    shifts = {one: _coarse_shift(one) for one in members}
    row, column = Counter(shifts.values()).most_common(1)[0][0]
    agreeing = [
        one for one, (down, across) in shifts.items() if max(abs(down - row), abs(across - column)) <= 1
    ]
    if len(agreeing) < _LEAST_SHARE_OF_ONE_SHIFT * len(members):
        return {}
    if not is_systematic([one.gain(one.fit.shifted) for one in agreeing]):
        return {}
    if median_low(one.fit.shifted for one in agreeing) < CLEAR:
        return {}
    return {
        one: (Remedy(one.fit.shifted, shift=one.fit.shift),) for one in agreeing if one.fit.shifted > one.own
    }


def _coarse_shift(comparison: Comparison) -> tuple[int, int]:
    """Return a label's best shift in coarse units of its own size."""
    sketch = comparison.sketch
    height, width = (side for axis, side in enumerate(sketch.shape) if axis != sketch.slice_axis)
    rows, columns = comparison.fit.shift
    return round(rows * _SHIFT_CELLS / height), round(columns * _SHIFT_CELLS / width)
