"""Learns what the classes look like, by ridge regression from a cell's features to its shares.

No label is predicted by weights that it has shaped. The sums that a regression needs add up, so they are
kept for each of some groups of examples, and any choice of groups gives a model.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from labelguard._deep.looks.examples import Example, Targets
from labelguard._deep.looks.features import Features
from labelguard._deep.looks.threads import Threads
from labelguard._rasters.raster import Array

FOLDS = 5
"""A dataset is cut into so many stretches, and the examples of each are dealt out to so many hands."""
_GROUPS = FOLDS * FOLDS
_AT_ONCE = 8
_WHOLE_IMAGES_AT_ONCE = 32
_WEIGHT_OF_OWN_STRETCH = 5
_PENALTY_FOR_EACH_CELL = 1e-3
_PENALTY_FOR_EACH_CELL_OF_A_BACKBONE = 1e-2
# Whole images give few rows, which the share above would not restrain.
_LEAST_PENALTY = 0.5
_LEAST_PENALTY_OF_A_BACKBONE = 400


def groups_of(count: int) -> Array:
    """Return the group of each of so many examples: its stretch times FOLDS, plus its hand."""
    places = np.arange(count)
    return np.asarray(places * FOLDS // count * FOLDS + places % FOLDS)


def batches(groups: Array, n_cells: int) -> Iterator[tuple[int, Array]]:
    """Yield a group and the positions of a few of its members, until all have been given."""
    size = _WHOLE_IMAGES_AT_ONCE if n_cells == 1 else _AT_ONCE
    for group in np.unique(groups[groups >= 0]).tolist():
        members = np.flatnonzero(groups == group)
        for start in range(0, len(members), size):
            yield group, members[start : start + size]


class Learner:
    """The sums over the examples that are trusted."""

    def __init__(
        self,
        examples: Sequence[Example],
        features: Features,
        targets: Targets,
        threads: Threads,
        *,
        has_backbone: bool,
    ) -> None:
        self._examples = examples
        self._features = features
        self._targets = targets
        self._threads = threads
        self._groups = groups_of(len(examples))
        self._penalties = (_PENALTY_FOR_EACH_CELL, _LEAST_PENALTY)
        if has_backbone:
            self._penalties = (_PENALTY_FOR_EACH_CELL_OF_A_BACKBONE, _LEAST_PENALTY_OF_A_BACKBONE)
        width = len(features.of(examples[:1]))
        self._squares = np.zeros((_GROUPS, width, width), np.float32)
        self._products = np.zeros((_GROUPS, width, len(targets.class_ids)), np.float32)
        self._trusted = np.zeros(len(examples), bool)

    def trust(self, trusted: Array) -> None:
        """Make the sums those of the examples that are marked."""

        def update(group: int) -> None:
            changed = (self._groups == group) & (trusted != self._trusted)
            for change, chosen in ((np.add, changed & trusted), (np.subtract, changed & ~trusted)):
                for _, members in batches(np.where(chosen, group, -1), self._targets.n_cells):
                    examples = [self._examples[i] for i in members]
                    features = self._features.of(examples).reshape(self._squares.shape[1], -1)
                    shares = np.concatenate(self._targets.shares(examples), axis=1)
                    change(self._squares[group], features @ features.T, out=self._squares[group])
                    change(self._products[group], features @ shares.T, out=self._products[group])

        self._threads.map(update, range(_GROUPS))
        self._trusted = trusted

    def by_other_stretches(self) -> list[Array]:
        """Return weights for each group that know nothing of its neighbors, which may share its fault."""
        stretches = np.arange(_GROUPS) // FOLDS
        weights = self._solve([stretches != stretch for stretch in range(FOLDS)])
        return [weights[stretch] for stretch in stretches]

    def by_other_hands(self) -> list[Array]:
        """Return weights for each group that lean on its neighbors, which tend to show the same scene."""
        stretches, hands = np.divmod(np.arange(_GROUPS), FOLDS)
        return self._solve(
            [
                (hands != hand) * np.where(stretches == stretch, _WEIGHT_OF_OWN_STRETCH, 1)
                for stretch, hand in zip(stretches, hands)
            ]
        )

    def _solve(self, choices: Sequence[Array]) -> list[Array]:
        """Return the weights for each choice, which says how much each group counts."""
        for_each_cell, least = self._penalties

        def solve(squares: Array, products: Array) -> Array:
            squares[np.diag_indices_from(squares)] += max(for_each_cell * squares[-1, -1], least)
            return np.linalg.solve(squares, products).T

        add_up = partial(np.tensordot, np.array(choices, np.float32), axes=1)
        sums = self._threads.map(add_up, [self._squares, self._products])
        return self._threads.map(solve, *sums)
