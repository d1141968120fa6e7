"""How much better than a label's own image something must fit, before the label is accused."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from labelguard._deep.alignment.comparisons import Comparison

_FEWEST_TO_TELL = 10
_USUAL_SCORE_OF_CLEAR_BORDERS = 6.0


class Thresholds(NamedTuple):
    """The least gains, and what they are set by."""

    usual: float
    """The median score of the dataset's pairs."""
    turn: float
    shift: float
    """A shift is the best of some 1,600, so chance does more for it."""
    swap: float
    """For its two halves together."""


def thresholds_for(comparisons: Sequence[Comparison]) -> Thresholds:
    """Return low thresholds where sound pairs fit clearly, so that a poor fit is evidence in itself."""
    usual = median(max(comparison.own, *comparison.fit.scores) for comparison in comparisons)
    if len(comparisons) >= _FEWEST_TO_TELL and usual >= _USUAL_SCORE_OF_CLEAR_BORDERS:
        return Thresholds(usual, turn=2.2, shift=4.0, swap=5.0)
    return Thresholds(usual, turn=3.2, shift=6.5, swap=7.0)
