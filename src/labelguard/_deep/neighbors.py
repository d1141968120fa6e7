"""Finds each point's nearest neighbors, at a cost that does not depend on how the points crowd."""

from collections.abc import Iterator

import numpy as np

from labelguard._rasters.raster import Array

_LEAF_SIZE = 256
# One tree may part two close points. That all of them do is rare.
_TREES = 8


def nearest(points: Array, count: int) -> tuple[Array, Array]:
    """Return the indices and the distances of each point's `count` nearest others, nearest first.

    Beyond one leaf the search is approximate, and surest of a neighbor that is far closer than the rest.
    Where there are too few points, the distance is infinite.
    """
    indices = np.full((len(points), count), -1, np.int32)
    squares = np.full((len(points), count), np.inf, np.float32)
    # Unlike a Generator's, this stream is the same in every NumPy.
    random = np.random.RandomState(0)
    for _ in range(_TREES):
        for leaf in _leaves(points, random):
            indices[leaf], squares[leaf] = _improved(points, leaf, indices[leaf], squares[leaf])
    return indices, np.sqrt(squares)


def _leaves(points: Array, random: np.random.RandomState) -> Iterator[Array]:
    """Halve the points along random directions, and yield the indices of each part that is small enough."""
    parts: list[Array] = [np.arange(len(points), dtype=np.int32)]
    while parts:
        part = parts.pop()
        if len(part) <= _LEAF_SIZE:
            yield np.sort(part)
            continue
        # A direction made of the points themselves follows what little tells a crowd apart.
        ends = points[part[random.randint(len(part), size=(2, 4))]].sum(axis=1)
        half = len(part) // 2
        order = np.argpartition(points[part] @ (ends[0] - ends[1]), half)
        parts += [part[order[:half]], part[order[half:]]]


def _improved(points: Array, leaf: Array, indices: Array, squares: Array) -> tuple[Array, Array]:
    """Merge the members of a sorted leaf into their neighbors so far, which have these squared distances."""
    # Centering keeps small distances from being lost in rounding.
    members = points[leaf] - points[leaf].mean(axis=0)
    lengths = (members**2).sum(axis=1)
    within = np.maximum(lengths[:, None] + lengths - 2 * members @ members.T, 0)
    np.fill_diagonal(within, np.inf)
    met_again = leaf[np.searchsorted(leaf, indices).clip(max=len(leaf) - 1)] == indices
    all_squares = np.hstack([np.where(met_again, np.inf, squares), within])
    all_indices = np.hstack([indices, np.broadcast_to(leaf, within.shape)])
    count = indices.shape[1]
    rows = np.arange(len(leaf))[:, None]
    best = np.argpartition(all_squares, count - 1, axis=1)[:, :count]
    best = best[rows, np.argsort(all_squares[rows, best], axis=1)]
    return all_indices[rows, best], all_squares[rows, best]
