"""Scores how well a sketch's borders lie on an image's edges.

A score is the correlation of their maps, in standard deviations of that correlation over all shifts.
"""

import math
from collections.abc import Collection, Mapping
from functools import cache

import numpy as np

from labelguard._model.turns import AS_STORED, Turn
from labelguard._rasters.edge_maps import EdgeMaps
from labelguard._rasters.raster import Array
from labelguard._rasters.small import turned

# In cells, of which a side has 128.
_TOLERATED_SHIFT = 1
_SHORTEST_SHIFT = 3
_LONGEST_SHIFT = 20
_SHORTEST_SHIFT_IN_PIXELS = 3
_SHIFTS = np.arange(-_LONGEST_SHIFT - 1, _LONGEST_SHIFT + 2)
# Slopes have half as many cells, so an odd shift lies between two of them.
_SHIFTS_OF_SLOPES = np.arange(_SHIFTS[0] // 2, (_SHIFTS[-1] + 1) // 2 + 1)
_BETWEEN = np.float32(1 - np.abs(_SHIFTS[:, np.newaxis] / 2 - _SHIFTS_OF_SLOPES)).clip(0)
_UNRIVALED_SCORE = 6.0
"""Of the lines alone. Chance does not reach it."""
_TINY = 1e-20


class Edges:
    """What is compared of an image or a sketch."""

    def __init__(self, maps: EdgeMaps) -> None:
        self.lines = maps.lines
        # Without a norm, NumPy would work in double precision.
        spectra = (np.fft.fft(np.fft.rfft(part, norm="ortho"), axis=-2, norm="ortho") for part in maps)
        self._spectra = {AS_STORED: EdgeMaps(*spectra)}

    def spectra(self, turn: Turn = AS_STORED) -> EdgeMaps:
        """Return the spectra after a turn, which needs no transform of its own. Directions turn too."""
        if turn in self._spectra:
            return self._spectra[turn]
        if axes := turn.flipped:
            lines, slopes = self.spectra(Turn(turn.axes))
            lines = _flipped(lines, axes, (1, (-1) ** len(axes)))
            slopes = _flipped(slopes, axes, (-1 if 0 in axes else 1, -1 if 1 in axes else 1))
        else:
            lines, slopes = self.spectra()
            lines, slopes = _transposed(lines), _transposed(slopes[::-1])
            lines[0] *= -1
        self._spectra[turn] = EdgeMaps(lines, slopes)
        return self._spectra[turn]


class Overlay:
    """A sketch on an image."""

    def __init__(self, image: Edges, sketch: Edges) -> None:
        self._image = image
        self._sketch = sketch
        self._cross = EdgeMaps(*map(_cross_spectrum, image.spectra(), sketch.spectra()))
        self._line_spread, self._slope_spread = map(_spread, self._cross)

    def scores(self, turns: Collection[Turn]) -> Mapping[Turn, float]:
        """Return the score after each turn of the sketch, without a shift.

        Where the lines fit clearly as stored, and twice as well as after any turn, no turn is a rival.
        The turns then keep the rough scores of their lines.
        """
        scores = {AS_STORED: _score(self._cross, self._line_spread, self._slope_spread)}
        others = [turn for turn in turns if turn != AS_STORED]
        as_stored = _at_origin(self._cross.lines).item() / self._line_spread
        if others and as_stored >= _UNRIVALED_SCORE:
            fits = _fits_of_lines(self._image.lines, self._sketch.lines, others)
            if max(fits.values()) / self._line_spread <= as_stored / 2:
                return scores | {turn: fit / self._line_spread for turn, fit in fits.items()}
        for turn in others:
            cross = EdgeMaps(*map(_cross_spectrum, self._image.spectra(), self._sketch.spectra(turn)))
            scores[turn] = _score(cross, *map(_spread, cross))
        return scores

    def scores_by_shift(self) -> Array:
        """Return the score for each shift of the sketch, in a square with no shift at its center."""
        lines = _fits_by_shift(self._cross.lines[0, 0], _SHIFTS)
        slopes = _fits_by_shift(self._cross.slopes, _SHIFTS_OF_SLOPES)
        slopes = _BETWEEN @ np.sqrt(np.square(slopes).sum(axis=(0, 1))) @ _BETWEEN.T
        return np.asarray((lines / self._line_spread + slopes / self._slope_spread) / 2)


def best_nearby(by_shift: Array) -> float:
    """Return the best score within the small shift that even careful labels have."""
    center = len(by_shift) // 2
    around = slice(center - _TOLERATED_SHIFT, center + _TOLERATED_SHIFT + 1)
    return float(by_shift[around, around].max())


def best_shift(by_shift: Array, shape: tuple[int, ...]) -> tuple[tuple[int, int], float]:
    """Return the best larger shift, in rows and columns of a slice of this shape, and its score."""
    center = len(by_shift) // 2
    cells = np.abs(np.arange(len(by_shift)) - center)
    far_rows, far_columns = (
        (cells >= _SHORTEST_SHIFT) & (cells * side / 128 >= _SHORTEST_SHIFT_IN_PIXELS) for side in shape
    )
    candidates = np.where(far_rows[:, np.newaxis] | far_columns, by_shift, -np.inf)[1:-1, 1:-1]
    row, column = (int(index) + 1 for index in np.unravel_index(candidates.argmax(), candidates.shape))
    down = row - center + _peak_offset(by_shift[row - 1 : row + 2, column])
    across = column - center + _peak_offset(by_shift[row, column - 1 : column + 2])
    return (round(down * shape[0] / 128), round(across * shape[1] / 128)), float(by_shift[row, column])


def _peak_offset(three: Array) -> float:
    """Return how far from the middle one of three scores the parabola through them has its top."""
    before, middle, after = map(float, three)
    if middle <= max(before, after):
        return 0
    return (after - before) / (2 * (2 * middle - before - after))


def _fits_of_lines(image: Array, sketch: Array, turns: Collection[Turn]) -> dict[Turn, float]:
    """Return the correlation after each turn. The image takes its flip, and the sketch its order of axes."""
    images = {axes: turned(image, Turn((0, 1), axes)).reshape(2, -1) for axes in {t.flipped for t in turns}}
    sketches = {axes: turned(sketch, Turn(axes)).reshape(2, -1) for axes in {t.axes for t in turns}}
    fits = {}
    for turn in turns:
        cosines, sines = map(float, map(np.dot, images[turn.flipped], sketches[turn.axes]))
        fits[turn] = (cosines if turn.axes == (0, 1) else -cosines) + sines * (-1) ** len(turn.flipped)
    return fits


def _transposed(spectrum: Array) -> Array:
    """Return the real spectrum of a transposed square. The half that is not stored mirrors the other."""
    stored = spectrum.shape[-1]
    mirrored = spectrum.take(-np.arange(stored), axis=-2)[..., -2:0:-1].conj()
    return np.concatenate([spectrum[..., :stored, :], mirrored], axis=-1).swapaxes(-2, -1).copy()


def _flipped(spectrum: Array, axes: tuple[int, ...], signs: tuple[int, int]) -> Array:
    side = spectrum.shape[-2]
    if len(axes) == 1:
        spectrum = spectrum.take(-np.arange(side), axis=-2)
    return np.asarray((spectrum.conj() if 1 in axes else spectrum) * _phases(side, axes, signs))


@cache
def _phases(side: int, axes: tuple[int, ...], signs: tuple[int, int]) -> Array:
    """Return what moves a reversed square by the one cell that lies between its center and the spectrum's."""
    frequencies = np.indices((1, 1, side, side // 2 + 1))[[2 + axis for axis in axes]].sum(axis=0)
    return np.asarray(np.multiply.outer(signs, np.exp(2j * np.pi * frequencies / side)), np.complex64)


def _score(cross: EdgeMaps, line_spread: float, slope_spread: float) -> float:
    lines, slopes = map(_at_origin, cross)
    return float(lines.item() / line_spread + math.hypot(*slopes.ravel().tolist()) / slope_spread) / 2


def _cross_spectrum(image: Array, sketch: Array) -> Array:
    """Return one for each band and region, summed over the directions and the slices."""
    conjugate = sketch.conj()
    total = image[0, :, np.newaxis] * conjugate[0]
    total += image[1, :, np.newaxis] * conjugate[1]
    return np.asarray(total[:, :, 0] if total.shape[2] == 1 else total.sum(axis=2))


def _at_origin(cross: Array) -> Array:
    # Each column but the first and the last also stands for its mirror image.
    rim = cross[..., :: cross.shape[-1] - 1]
    return np.asarray((2 * cross.sum(axis=(-2, -1)) - rim.sum(axis=(-2, -1))).real)


def _fits_by_shift(cross: Array, shifts: Array) -> Array:
    rows = np.fft.ifft(cross, axis=-2).take(shifts, axis=-2)
    return np.asarray(np.fft.irfft(rows).take(shifts, axis=-1) * cross.shape[-2] ** 2)


def _spread(cross: Array) -> float:
    """Return the root of the correlations' summed mean squares over all shifts."""
    return float((2 * _power(cross) - _power(cross[..., :: cross.shape[-1] - 1]) + _TINY) ** 0.5)


def _power(spectrum: Array) -> float:
    parts = spectrum.ravel().view(spectrum.real.dtype)
    return float(np.einsum("k,k", parts, parts))
