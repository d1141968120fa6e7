"""Turns the description of an image's cells into the numbers that a linear model learns from."""

import math
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from labelguard._base.progress import Progress
from labelguard._deep.looks.examples import Example
from labelguard._model.review import CELLS
from labelguard._rasters.cells import NUMBERS_OF_A_CELL
from labelguard._rasters.raster import Array
from labelguard._rasters.small import turned

Backbone = Callable[[Sequence[Example]], Iterator[Array]]
"""Gives a pretrained model's numbers for each cell of each example's image."""

_RANDOM_FEATURES = 320
_NEAR, _FAR = 1.2, 3.0
"""The radii of a cell's surroundings, in cells."""


def blurred(cells: Array, radius: float) -> Array:
    """Blur the square of cells that lies along an array's last axis."""
    side = math.isqrt(cells.shape[-1])
    if side == 1:
        return cells
    weights = _weights(radius, side)
    across = (cells.reshape(-1, side) @ weights).reshape(-1, side, side)
    return np.asarray(weights.T @ across).reshape(cells.shape)


@cache
def _weights(radius: float, side: int) -> Array:
    places = np.arange(side)
    weights = np.exp(-0.5 * ((places[:, np.newaxis] - places) / radius) ** 2)
    # Denormal numbers are slow to multiply.
    weights[weights < 1e-4] = 0
    return np.asarray(weights / weights.sum(axis=0), np.float32)


def _places() -> Array:
    """Return where each cell lies. Left and right are alike, since datasets hold mirrored samples."""
    down, across = np.mgrid[-1 : 1 : CELLS * 1j, -1 : 1 : CELLS * 1j]
    places = np.stack([down, np.abs(across), np.hypot(down, across)]).reshape(3, 1, -1)
    places -= places.mean(axis=2, keepdims=True)
    return np.asarray(1.5 * places / places.std(axis=2, keepdims=True), np.float32)


class Features:
    """Gives an array of features, examples and cells. The last feature is 1, and so counts the cells."""

    def __init__(
        self, reference: Sequence[Example], n_cells: int, backbone: Backbone | None, progress: Progress
    ) -> None:
        self._n_cells = n_cells
        self._backbone = backbone
        sample = _numbers(reference[:: len(reference) // 500 + 1])
        self._mean = sample.mean(axis=(1, 2), keepdims=True)
        self._spread = sample.std(axis=(1, 2), keepdims=True) + 1
        self._places = _places()
        inputs = 4 * NUMBERS_OF_A_CELL + len(self._places)
        # Unlike a Generator, this gives the same numbers in every release of NumPy.
        random = np.random.RandomState(0)
        mixing = random.normal(size=(_RANDOM_FEATURES, inputs)) / inputs**0.5
        self._mixing = np.hstack([mixing, random.normal(0, 0.5, (_RANDOM_FEATURES, 1))], dtype=np.float32)
        self._described: ChainMap[str, Array] = ChainMap()
        if backbone:
            with progress("describing", len(reference)) as advance:
                for example, described in zip(reference, backbone(reference)):
                    self._described[example.image] = described
                    advance(1)
            some = np.array(list(self._described.values())[:: len(reference) // 100 + 1], np.float32)
            self._backbone_mean = some.mean(axis=(0, 2))[:, np.newaxis]
            self._backbone_spread = float((some - self._backbone_mean).std()) + 1e-6
            self._described = self._described.new_child()

    def prepare(self, examples: Sequence[Example]) -> None:
        """Run the backbone for further examples, and forget the last ones. `of` then suits any thread."""
        if self._backbone:
            self._described.maps[0] = dict(zip((one.image for one in examples), self._backbone(examples)))

    def of(self, examples: Sequence[Example]) -> Array:
        own = (_numbers(examples) - self._mean) / self._spread
        parts = [own, own - own.mean(axis=2, keepdims=True)]
        features = np.concatenate(parts) if self._backbone else self._with_random_features(parts)
        if self._n_cells == 1:
            features = features.mean(axis=2, keepdims=True)
        if not self._backbone:
            return features
        described = np.array([self._described[one.image] for one in examples], np.float32)
        described = ((described - self._backbone_mean) / self._backbone_spread).swapaxes(0, 1)
        return np.concatenate([features, described, np.ones_like(features[:1])])

    def _with_random_features(self, parts: Sequence[Array]) -> Array:
        own = parts[0]
        ones = np.ones_like(own[0])
        inputs = np.concatenate(
            [*parts, blurred(own, _NEAR), 0.7 * blurred(own, _FAR), self._places * ones, [ones]]
        )
        kept = len(inputs) - 1
        features = np.empty((kept + _RANDOM_FEATURES + 1, *ones.shape), np.float32)
        features[:kept], features[-1] = inputs[:kept], 1
        mixed = features[kept:-1].reshape(_RANDOM_FEATURES, -1)
        np.matmul(self._mixing, inputs.reshape(len(inputs), -1), out=mixed)
        # This is several times as quick as `maximum`.
        mixed.clip(0, np.inf, out=mixed)
        return features


def _numbers(examples: Sequence[Example]) -> Array:
    squares = [
        turned(np.frombuffer(bytes(one.cells), np.uint8).reshape(-1, CELLS, CELLS), one.turn)
        for one in examples
    ]
    return np.stack(squares, axis=1, dtype=np.float32).reshape(NUMBERS_OF_A_CELL, len(examples), -1)
