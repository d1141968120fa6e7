"""Scores how well a sketch's borders lie on an image's edges.

A score is the correlation of their maps, in standard deviations of that correlation over all shifts.
"""

from collections.abc import Collection
from functools import cache

import numpy as np

from labelguard._model.turns import Turn
from labelguard._rasters.edge_maps import EdgeMaps
from labelguard._rasters.raster import Array

# In cells, of which a side has 128.
_TOLERATED_SHIFT = 1
_SHORTEST_SHIFT = 3
_LONGEST_SHIFT = 20
_SHORTEST_SHIFT_IN_PIXELS = 3
_TINY = 1e-20


def spectra(maps: EdgeMaps) -> EdgeMaps:
    # Scores do not depend on the scale, and without one NumPy would work in double precision.
    return EdgeMaps(*(np.fft.rfft2(part, norm="ortho") for part in maps))


def turned_spectra(maps: EdgeMaps, turns: Collection[Turn]) -> dict[Turn, EdgeMaps]:
    """Return the spectra of the maps after each turn. No turn needs a transform of its own."""
    plain = spectra(maps)
    unflipped = {axes: plain if axes == (0, 1) else _transposed(plain) for axes in {t.axes for t in turns}}
    return {turn: _flipped(unflipped[turn.axes], turn.flipped) for turn in turns}


def _transposed(plain: EdgeMaps) -> EdgeMaps:
    """Return the spectra that the transposed slices would give. Directions turn with them."""
    lines, slopes = map(_transposed_spectrum, (plain.lines, plain.slopes[:, :, ::-1]))
    lines[:, 0] *= -1
    return EdgeMaps(lines, slopes)


def _transposed_spectrum(spectrum: Array) -> Array:
    """Return the real spectrum of a transposed square. The half that is not stored mirrors the other."""
    stored = spectrum.shape[-1]
    mirrored = spectrum.take(-np.arange(stored), axis=-2)[..., -2:0:-1].conj()
    return np.concatenate([spectrum[..., :stored, :], mirrored], axis=-1).swapaxes(-2, -1).copy()


def _flipped(unflipped: EdgeMaps, axes: tuple[int, ...]) -> EdgeMaps:
    """Return the spectra of maps that are flipped along these axes. Directions flip with them."""
    if not axes:
        return unflipped
    line_signs = (1, (-1) ** len(axes))
    slope_signs = (-1 if 0 in axes else 1, -1 if 1 in axes else 1)
    lines = _flipped_spectrum(unflipped.lines, axes, line_signs)
    return EdgeMaps(lines, _flipped_spectrum(unflipped.slopes, axes, slope_signs))


def _flipped_spectrum(spectrum: Array, axes: tuple[int, ...], signs: tuple[int, int]) -> Array:
    side = spectrum.shape[-2]
    flipped = spectrum.take(-np.arange(side), axis=-2) if len(axes) == 1 else spectrum.copy()
    if 1 in axes:
        np.conjugate(flipped, out=flipped)
    flipped *= _phases(side, axes, signs)
    return flipped


@cache
def _phases(side: int, axes: tuple[int, ...], signs: tuple[int, int]) -> Array:
    """Return what moves a reversed square by the one cell that lies between its center and the spectrum's."""
    frequencies = np.indices((side, side // 2 + 1))[list(axes)].sum(axis=0)
    return np.asarray(np.multiply.outer(signs, np.exp(2j * np.pi * frequencies / side)), np.complex64)


def score(image: EdgeMaps, sketch: EdgeMaps) -> float:
    """Return the score of two spectra without a shift, which needs no inverse transform."""
    lines, slopes = _cross_spectra(image, sketch)
    line_fit, line_variance = _at_origin(lines)
    slope_fits, slope_variance = _at_origin(slopes)
    line_score = line_fit / np.sqrt(line_variance + _TINY)
    slope_score = np.sqrt(np.square(slope_fits).sum() / (slope_variance + _TINY))
    return float(line_score + slope_score) / 2


def scores_by_shift(image: EdgeMaps, sketch: EdgeMaps) -> Array:
    """Return the score for each shift of the sketch, in a square with no shift at its center."""
    lines, slopes = (np.fft.irfft2(cross) for cross in _cross_spectra(image, sketch))
    line_scores = lines / np.sqrt(np.square(lines).mean() + _TINY)
    energy = np.square(slopes).sum(axis=(0, 1))
    slope_scores = np.sqrt(energy / (energy.mean() + _TINY))
    shifts = np.arange(-_LONGEST_SHIFT - 1, _LONGEST_SHIFT + 2)
    # Slopes have half as many cells, so an odd shift lies between two of them.
    below, above = shifts // 2, (shifts + 1) // 2
    between = (slope_scores[below] + slope_scores[above]) / 2
    between = (between[:, below] + between[:, above]) / 2
    return np.asarray((line_scores[np.ix_(shifts, shifts)] + between) / 2)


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


def _cross_spectra(image: EdgeMaps, sketch: EdgeMaps) -> tuple[Array, Array]:
    """Return the cross spectrum of the lines, and that of the slopes for each band and region."""
    lines = _sum_of_products(image.lines, sketch.lines.conj())
    return lines, _sum_of_products(image.slopes[:, :, np.newaxis], sketch.slopes[:, np.newaxis].conj())


def _sum_of_products(first: Array, second: Array) -> Array:
    """Return the sum of products over the slices and the two directions. `sum` takes twice as long."""
    total = first[..., 0, :, :] * second[..., 0, :, :]
    total += first[..., 1, :, :] * second[..., 1, :, :]
    return np.asarray(total[0] if len(total) == 1 else total.sum(axis=0))


def _at_origin(cross: Array) -> tuple[Array, float]:
    """Return correlations without a shift, and their summed mean squares over all shifts, to one scale."""
    # Each column but the first and the last also stands for its mirror image.
    rim = cross[..., :: cross.shape[-1] - 1]
    fits = 2 * cross.sum(axis=(-2, -1)) - rim.sum(axis=(-2, -1))
    return fits.real, 2 * _power(cross) - _power(rim)


def _power(spectrum: Array) -> float:
    parts = spectrum.ravel().view(spectrum.real.dtype)
    return float(np.einsum("k,k", parts, parts))
