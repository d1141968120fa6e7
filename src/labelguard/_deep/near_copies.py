"""Finds the pictures that are copies of others, though their pixels differ.

A copy must pass two tests. It stands out: it is much nearer to its original than the other pictures are,
which a frame of a video or a slice of a volume is not. And `_deep.copy_checks` finds no difference that
copying does not explain.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from labelguard._deep.copy_checks import Picture, Thumbnails, compare
from labelguard._deep.neighbors import nearest
from labelguard._rasters.raster import Array
from labelguard._rasters.thumbnail import SIDE

# So many pictures that are all alike, or more, are taken for the frames of a fixed camera.
_CROWD = 12
# How many times farther than a picture's copies the next picture must be.
_GAP = 2.5
# Distances between keys: noise alone gives the first, and no copy is as far as the second.
_NOISE = 0.008
_FARTHEST = 0.35
_FREQUENCIES = 12
_BATCH = 48


def find_near_copies(pictures: Sequence[Picture]) -> Iterator[tuple[int, int, list[str]]]:
    """Yield the index of each copy, that of an earlier picture in another split, and what was done to it."""
    indices, distances = nearest(_keys(pictures), _CROWD - 1)
    group_ends = _group_ends(distances)
    splits = np.unique([picture.split for picture in pictures], return_inverse=True)[1]
    eligible = (group_ends < _CROWD) & (distances < _FARTHEST)
    eligible &= (indices < np.arange(len(pictures))[:, None]) & (splits[indices] != splits[:, None])
    suspects = np.flatnonzero(eligible.any(axis=1))
    ranks = eligible[suspects].argmax(axis=1)
    originals = indices[suspects, ranks]
    fits = _compared(pictures, originals, suspects)
    # Among look-alikes, one pair may fit by chance. So the farthest of the group has to fit too.
    farthest = indices[suspects, group_ends[suspects, ranks]]
    doubted = np.array([pair for pair in fits if farthest[pair] != originals[pair]], int)
    confirmed = doubted[list(_compared(pictures, farthest[doubted], suspects[doubted]))]
    for pair in np.setdiff1d(doubted, confirmed):
        del fits[pair]
    for pair, changes in fits.items():
        yield int(suspects[pair]), int(originals[pair]), changes


def _group_ends(distances: Array) -> Array:
    """For each of a picture's neighbors, return the rank of the last one before the next wide gap.

    Where no gap follows, that is `_CROWD`.
    """
    before_gap = np.zeros(distances.shape, bool)
    before_gap[:, :-1] = distances[:, 1:] > _GAP * np.maximum(distances[:, :-1], _NOISE)
    ranks = np.where(before_gap, np.arange(distances.shape[1], dtype=np.int8), np.int8(_CROWD))
    ends: Array = np.minimum.accumulate(ranks[:, ::-1], axis=1)[:, ::-1]
    return ends


def _compared(pictures: Sequence[Picture], originals: Array, copies: Array) -> dict[int, list[str]]:
    """Return what was done to each copy that fits its original, by the pair's position."""
    fits = {}
    for start in range(0, len(copies), _BATCH):
        old = [pictures[index] for index in originals[start : start + _BATCH]]
        new = [pictures[index] for index in copies[start : start + _BATCH]]
        fits.update({start + pair: changes for pair, changes in compare(old, new)})
    return fits


def _keys(pictures: Sequence[Picture]) -> Array:
    """Return a unit vector for each picture, which flips, turns, brightness and contrast leave alone.

    It is made of the lowest terms of the cosine transform, which resizing and JPEG change least. A flip
    changes only their signs, and a transposition swaps them across the diagonal.
    """
    frequencies = np.arange(_FREQUENCIES)
    cosines = np.cos(np.pi * frequencies[:, None] * (np.arange(SIDE) + 0.5) / SIDE).astype(np.float32)
    # Terms shrink as their frequency grows. Unweighted, the lighting would outvote the content.
    weights = np.hypot(frequencies[:, None], frequencies).astype(np.float32)
    upper = np.triu(np.ones(weights.shape, bool))
    keys = np.empty((len(pictures), weights.size), np.float32)
    for start in range(0, len(pictures), _BATCH):
        gray = Thumbnails.of(pictures[start : start + _BATCH]).gray
        terms = abs(cosines @ gray @ cosines.T) * weights
        swapped = terms.swapaxes(1, 2)
        batch = np.where(upper, np.maximum(terms, swapped), np.minimum(terms, swapped)).reshape(len(gray), -1)
        keys[start : start + _BATCH] = batch / (np.linalg.norm(batch, axis=1, keepdims=True) + 1e-9)
    return keys
