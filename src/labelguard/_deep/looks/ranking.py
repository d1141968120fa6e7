"""Weighs each label's evidence against what is usual in its dataset."""

from typing import NamedTuple

import numpy as np

from labelguard._deep.looks.evidence import Evidence
from labelguard._rasters.raster import Array

_HALF_DOUBT = 12
"""Signs that add up to this give a doubt of a half."""
_USUAL_FIT_OF_CLEAR_BORDERS = 6.0
_BEST_FIT_OF_NOTHING = 2.5
_SHARE_OF_A_POOR_FIT = 0.5
_LEAST_MISMATCH = 0.5
_TIMES_THE_USUAL_MISMATCH = 2.5


class Signs(NamedTuple):
    """What speaks against labels, each in units of the spread among the others."""

    surplus: Array
    lack: Array
    mismatch: Array
    size: Array
    fit: Array
    blank: Array
    """For a label of one class, the logarithm of the odds against that. For any other, 0."""

    def doubts(self) -> Array:
        surplus, lack, mismatch, size, fit = np.logaddexp(0, self[:-1])
        total = surplus + lack + mismatch + 0.5 * (size + fit) + 2 * self.blank
        return np.asarray(total / (total + _HALF_DOUBT))


class _Scale:
    """The middle of some values, and the spread of their upper half."""

    def __init__(self, values: Array, least_spread: float) -> None:
        self.middle, high = np.quantile(values, [0.5, 0.8], axis=0)
        self.spread = high - self.middle + least_spread

    def of(self, values: Array) -> Array:
        return np.asarray((values - self.middle) / self.spread)


class Norms:
    """What is usual among the trusted labels. `fits` are the scores of their borders, or NaN."""

    def __init__(self, evidence: Evidence, fits: Array, trusted: Array, *, has_cells: bool) -> None:
        usual = Evidence(*(array[trusted] for array in evidence))
        self._has_cells = has_cells
        self._lack = _Scale(usual.lack, 0.02)
        low, self._usual_size, high = np.quantile(np.sqrt(usual.area), [0.15, 0.5, 0.85], axis=0)
        self._size_spread = high - low + 0.8
        n_blank = _are_blank(usual).sum()
        self._odds_against_blank = max((len(usual.area) - n_blank + 1) / (n_blank + 1), 1)
        floors = (0.02, 0.1, 0.01, 0.1)
        self._scales = [_Scale(values, floor) for values, floor in zip(self._worst(usual), floors)]
        known = fits[trusted & ~np.isnan(fits)]
        self._poor_fit = float(np.quantile(known, 0.2)) if len(known) else 0
        self._usual_fit = float(np.median(known)) if len(known) else 0
        self._usual_mismatch = _medians_where(usual.area >= 1, usual.mismatch)
        self._usual_seen = _medians_where(usual.area >= 1, usual.seen)

    def sizes(self, area: Array) -> Array:
        """Return how much larger each class is than usual, or below 0 how much smaller."""
        return np.asarray((np.sqrt(area) - self._usual_size) / self._size_spread * self._has_cells)

    def _worst(self, evidence: Evidence) -> list[Array]:
        by_class = (
            evidence.surplus,
            self._lack.of(evidence.lack),
            evidence.mismatch * evidence.strength,
            np.abs(self.sizes(evidence.area)),
        )
        return [values.max(axis=1) for values in by_class]

    def signs(self, evidence: Evidence, fits: Array) -> Signs:
        surplus, lack, mismatch, size = map(_Scale.of, self._scales, self._worst(evidence))
        fit = np.zeros(len(fits))
        if self._usual_fit >= _USUAL_FIT_OF_CLEAR_BORDERS:
            fit = np.nan_to_num((self._usual_fit - fits) / (self._usual_fit - self._poor_fit + 1))
        return Signs(
            surplus, lack, mismatch, size, fit, _are_blank(evidence) * np.log(self._odds_against_blank)
        )

    def fit_nothing(self, evidence: Evidence, fits: Array) -> Array:
        """True for the masks whose borders lie on no edge, while their image shows a class elsewhere."""
        if self._poor_fit < _USUAL_FIT_OF_CLEAR_BORDERS * 0.75:
            return np.zeros(len(fits), bool)
        least = np.maximum(_LEAST_MISMATCH, _TIMES_THE_USUAL_MISMATCH * self._usual_mismatch)
        is_clear = evidence.seen >= 0.5 * self._usual_seen
        is_elsewhere = (evidence.mismatch >= least) & is_clear & (evidence.area >= 1)
        is_poor = fits <= min(_BEST_FIT_OF_NOTHING, _SHARE_OF_A_POOR_FIT * self._poor_fit)
        # Many faint likenesses, as on a stained surface, add up to an area too.
        labeled_look, other_look = evidence.spot_looks.T
        return np.asarray(is_poor & is_elsewhere.any(axis=1) & (other_look > labeled_look))


def _are_blank(evidence: Evidence) -> Array:
    return np.asarray((evidence.area > 0).sum(axis=1) == 1)


def _medians_where(is_present: Array, values: Array) -> Array:
    """Return for each column the median of the marked rows, or infinity if there are none."""
    columns = zip(values.T, is_present.T)
    return np.array([np.median(column[rows]) if rows.any() else np.inf for column, rows in columns])
