"""Measures how labels differ from what their images look like."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelguard._deep.looks.examples import REST, Targets
from labelguard._deep.looks.features import blurred
from labelguard._rasters.raster import Array

LEAST_AREA = 1.5
"""A class needs so many cells of a label, for the look of its region to count."""
_LARGEST_REGIONS = 8
_SMOOTHING = 0.7
_FLOOR = 0.05
"""Shares below this are noise, so ratios of them say nothing."""


class Evidence(NamedTuple):
    """Arrays with a row for each example. Most have a column for each class."""

    area: Array
    """The cells that the label gives the class."""
    seen: Array
    """The cells that clearly look like the class."""
    surplus: Array
    """How far some region of the class is from looking like it."""
    lack: Array
    """How much some other region looks like the class."""
    mismatch: Array
    """The share of the class's labeled and apparent cells that do not coincide."""
    strength: Array
    """How large the worst difference between the two is."""
    regions: Array
    """The columns of the label's largest classes."""
    region_areas: Array
    region_looks: Array
    """For each of those regions, its mean look."""
    layout: Array
    """For each of those regions, the mean logarithm of how usual each class is in that place."""
    spot: Array
    """The cell where label and look differ most, the column that is labeled there, and the one seen."""
    spot_looks: Array
    """How much that spot looks like each of those two."""
    spot_cells: Array
    """True for the cells that differ in the same way."""

    @classmethod
    def joined(cls, parts: Sequence["Evidence"], order: Array) -> "Evidence":
        return cls(*(np.concatenate(arrays)[order] for arrays in zip(*parts)))


class Comparer:
    """Compares shares with looks. `usual_shares` has for each hand the mean of the other hands' labels."""

    def __init__(self, targets: Targets, usual_shares: Sequence[Array]) -> None:
        self._rest_is_void = targets.rest_is_void
        self._log_layouts = [np.log(blurred(shares, _SMOOTHING) + _FLOOR / 5).T for shares in usual_shares]
        self.own_looks = np.ones((len(targets.class_ids), 1), np.float32)
        """How much each class usually looks like itself. Nothing is expected of one that cannot be seen."""

    def compare(self, shares: Array, looks: Array, hand: int) -> Evidence:
        """Return the evidence of arrays of examples, classes and cells, all of one hand."""
        looks = looks.clip(0, 1)
        if self._rest_is_void:
            shares, looks = _without_void(shares, looks)
        smooth_shares, smooth_looks = blurred(shares, _SMOOTHING), blurred(looks, _SMOOTHING)
        surplus = shares * np.log((self.own_looks + _FLOOR) / (smooth_looks + _FLOOR)).clip(0)
        lack = looks * np.log((looks + _FLOOR) / (smooth_shares + _FLOOR)).clip(0)
        surplus, lack = blurred(surplus, _SMOOTHING), blurred(lack, _SMOOTHING)
        # Squares leave out the cells that a class only touches.
        weights = np.square(shares)
        pure_area, seen = weights.sum(axis=2), np.square(looks).sum(axis=2)
        overlap = np.einsum("ekc,ekc->ek", shares, looks)
        regions = np.argsort(-pure_area, axis=1, kind="stable")[:, : min(_LARGEST_REGIONS, shares.shape[2])]
        examples = np.arange(len(shares))[:, np.newaxis]
        region_areas = pure_area[examples, regions]
        region_weights = weights[examples, regions] / (region_areas[..., np.newaxis] + 1e-6)
        return Evidence(
            shares.sum(axis=2),
            seen,
            _peak(surplus),
            _peak(lack),
            1 - (2 * overlap + 0.5) / (pure_area + seen + 0.5),
            np.sqrt(_peak(np.square(smooth_looks - smooth_shares), 2)),
            regions,
            region_areas,
            region_weights @ looks.swapaxes(1, 2),
            region_weights @ self._log_layouts[hand],
            *_worst_spot(shares, looks, (surplus + lack).sum(axis=1)),
        )


def _without_void(shares: Array, looks: Array) -> tuple[Array, Array]:
    """Void may lie over anything, so its share of a cell accounts for as much of what is not labeled."""
    void, shares = shares[:, REST, np.newaxis], shares.copy()
    shares[:, REST] = looks[:, REST] = 0
    unlabeled = (looks - shares).clip(0)
    accounted = np.minimum(void / (unlabeled.sum(axis=1, keepdims=True) + 1e-6), 1)
    return shares, looks - unlabeled * np.maximum(accounted, void)


def _peak(cells: Array, power: int = 3) -> Array:
    """Return a mean over the cells in which a few high ones outweigh many low ones."""
    powers = cells * cells * cells if power == 3 else cells * cells
    return np.asarray(powers.mean(axis=2) ** (1 / power))


def _worst_spot(shares: Array, looks: Array, badness: Array) -> tuple[Array, Array, Array]:
    examples = np.arange(len(shares))
    cell = badness.argmax(axis=1)
    gain = looks - shares
    # What is labeled there most beyond its look, among the classes that are there at all.
    labeled = np.where(shares[examples, :, cell] > 0, gain[examples, :, cell], np.inf).argmin(axis=1)
    others = gain[examples, :, cell]
    others[examples, labeled] = -np.inf
    apparent = others.argmax(axis=1)
    difference = (gain[examples, apparent] - gain[examples, labeled]) * (shares[examples, labeled] > 0)
    alike = difference >= 0.5 * difference[examples, cell, np.newaxis]
    spot_looks = np.stack([looks[examples, labeled, cell], looks[examples, apparent, cell]], axis=1)
    return np.stack([cell, labeled, apparent], axis=1), spot_looks, alike
