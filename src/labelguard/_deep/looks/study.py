"""Learns the looks from a bounded number of examples, and then holds every label against them."""

from collections.abc import Iterator, Sequence

import numpy as np

from labelguard._base.progress import Progress
from labelguard._deep.looks.evidence import Comparer, Evidence
from labelguard._deep.looks.examples import Example, Targets
from labelguard._deep.looks.features import Backbone, Features
from labelguard._deep.looks.learning import FOLDS, Learner, batches, groups_of
from labelguard._deep.looks.ranking import Norms
from labelguard._deep.looks.suspects import UsualLooks, contrary_stretch
from labelguard._deep.looks.swaps import distrusted
from labelguard._deep.looks.threads import Threads
from labelguard._rasters.raster import Array

_MOST_LEARNED = 600
"""More images hardly improve the looks, and each has hundreds of cells."""
_MOST_WHOLE_IMAGES_LEARNED = 20_000
_MOST_SHARES_OF_WHOLE_IMAGES = 4_000_000
_WEIGHED_AT_ONCE = 256
_MOST_REFITS = 3


def fit_scores(examples: Sequence[Example]) -> Array:
    """Return how well the borders of each label lie on its image's edges, or NaN where it has none."""
    scores = (one.pair.score if one.pair else None for one in examples)
    return np.array([np.nan if score is None else score for score in scores])


class Study:
    """The looks of a dataset's classes, and what is usual among its labels."""

    def __init__(
        self,
        examples: Sequence[Example],
        targets: Targets,
        backbone: Backbone | None,
        threads: Threads,
        progress: Progress,
    ) -> None:
        self._threads = threads
        self._progress = progress
        self._examples = examples
        self._targets = targets
        self._learned = _spread_out(examples, targets)
        reference = [examples[i] for i in self._learned]
        self._features = Features(reference, targets.n_cells, backbone, progress)
        groups = groups_of(len(reference))
        self._comparer = Comparer(targets, _mean_shares_of_other_hands(reference, targets))
        with progress("learning", None):
            learner = Learner(reference, self._features, targets, threads, has_backbone=backbone is not None)
            trusted = self._learn(learner, groups)
        self.usual_looks = UsualLooks(self._evidence, trusted)
        self.norms = Norms(self._evidence, fit_scores(reference), trusted, has_cells=targets.n_cells > 1)
        self.areas: Array = self._evidence.area.sum(axis=0)
        """How many cells each class has in the examples that were learned from."""
        # The others join the group of the learned example before them.
        before = np.searchsorted(self._learned, np.arange(len(examples)), "right") - 1
        self._groups = groups[before]

    def _learn(self, learner: Learner, groups: Array) -> Array:
        """Learn, and again without the suspects. Return which examples are trusted in the end."""
        trusted = np.ones(len(groups), bool)
        has_cells = self._targets.n_cells > 1
        # A batch with one fault would vouch for itself, so it is first judged by the rest of the dataset.
        # A large one cancels what the rest teaches, so stretches are left out until the others agree.
        for stretches_left in range(FOLDS, 1, -1):
            learner.trust(trusted)
            self._weights = learner.by_other_stretches() if has_cells else learner.by_other_hands()
            self._evidence = self._measure(self._learned, groups)
            contrary = contrary_stretch(self._evidence, groups // FOLDS, trusted)
            if contrary is None or stretches_left == 2:
                break
            trusted = trusted & (groups // FOLDS != contrary)
        for refit in range(_MOST_REFITS):
            unsuspected = ~self._suspected(trusted, is_first=refit == 0)
            if refit and np.array_equal(unsuspected, trusted):
                break
            trusted = unsuspected
            self._expect(trusted)
            learner.trust(trusted)
            self._weights = learner.by_other_hands()
            self._evidence = self._measure(self._learned, groups)
        return trusted

    def _suspected(self, trusted: Array, *, is_first: bool) -> Array:
        usual = UsualLooks(self._evidence, trusted)
        positions = np.arange(len(trusted))
        suspects = usual.suspects(self._evidence, usual.turns(self._evidence), positions)
        return distrusted(suspects, len(positions), is_first=is_first)

    def _expect(self, trusted: Array) -> None:
        """Tell the comparer how much each class looks like itself."""
        evidence = self._evidence
        regions, areas = evidence.regions[trusted], evidence.region_areas[trusted]
        own = np.take_along_axis(evidence.region_looks[trusted], regions[..., np.newaxis], axis=2)[..., 0]
        n_columns = len(self._targets.class_ids)
        sums = np.bincount(regions.ravel(), (own * areas).ravel(), n_columns)
        means = sums / (np.bincount(regions.ravel(), areas.ravel(), n_columns) + 1e-6)
        self._comparer.own_looks = means.astype(np.float32)[:, np.newaxis]

    def _measure(self, positions: Array, groups: Array) -> Evidence:
        def compare(group: int, members: Array) -> Evidence:
            examples = [self._examples[i] for i in positions[members]]
            looks = np.tensordot(self._weights[group], self._features.of(examples), 1).swapaxes(0, 1).copy()
            shares = self._targets.shares(examples)
            return self._comparer.compare(shares, looks, group % FOLDS)

        of_batches, order = zip(*batches(groups, self._targets.n_cells))
        parts = self._threads.map(compare, of_batches, order)
        return Evidence.joined(parts, np.argsort(np.concatenate(order)))

    def evidence(self) -> Iterator[tuple[Array, Evidence]]:
        """Yield the positions of some examples with their evidence, until all have been given."""
        yield self._learned, self._evidence
        others = np.setdiff1d(np.arange(len(self._examples)), self._learned)
        with self._progress("reviewing", len(others)) as advance:
            for start in range(0, len(others), _WEIGHED_AT_ONCE):
                some = others[start : start + _WEIGHED_AT_ONCE]
                self._features.prepare([self._examples[i] for i in some])
                yield some, self._measure(some, self._groups[some])
                advance(len(some))


def _mean_shares_of_other_hands(examples: Sequence[Example], targets: Targets) -> list[Array]:
    """Return for each hand where the classes usually lie. A label that counted would vouch for itself."""
    sums = np.zeros((FOLDS, len(targets.class_ids), targets.n_cells), np.float32)
    for group, members in batches(groups_of(len(examples)), targets.n_cells):
        sums[group % FOLDS] += targets.shares([examples[i] for i in members]).sum(axis=0)
    others = sums.sum(axis=0) - sums
    return list(others / others.sum(axis=1, keepdims=True))


def _spread_out(examples: Sequence[Example], targets: Targets) -> Array:
    """Return the positions of the examples to learn from, evenly spaced from the first one on."""
    most = _MOST_LEARNED
    if targets.n_cells == 1:
        most = min(_MOST_WHOLE_IMAGES_LEARNED, _MOST_SHARES_OF_WHOLE_IMAGES // len(targets.class_ids))
    count = min(most, len(examples))
    return np.arange(count) * len(examples) // count
