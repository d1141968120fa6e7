"""Compares pairs of pictures by their thumbnails. Arrays are (pair, row, column), with levels up to 255."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from labelguard._model.turns import AS_STORED, FLAT_TURNS
from labelguard._rasters.raster import Array
from labelguard._rasters.small import turned
from labelguard._rasters.thumbnail import LAYOUT, SIDE

_TURNS = {
    AS_STORED: "",
    FLAT_TURNS["flip-left-right"]: "mirrored",
    FLAT_TURNS["flip-top-bottom"]: "flipped top to bottom",
    FLAT_TURNS["rotate-180"]: "turned by 180 degrees",
    FLAT_TURNS["transpose"]: "mirrored and turned",
    FLAT_TURNS["rotate-270"]: "turned by 90 degrees",
    FLAT_TURNS["rotate-90"]: "turned by 90 degrees",
    FLAT_TURNS["transverse"]: "mirrored and turned",
}
_MAX_GAIN = 1.4
_MAX_BRIGHTENING = 50
# The share of a picture's detail by which a copy may differ, over the whole picture.
_MAX_MISFIT = 0.22
# One or two plain shapes have fewer cells of texture, and may well be drawn twice by chance.
_MIN_TEXTURE = 80

_SAME = np.eye(SIDE, dtype=np.float32)
_NEXT = _SAME[np.minimum(np.arange(SIDE) + 1, SIDE - 1)]
_PREVIOUS = _SAME[np.maximum(np.arange(SIDE) - 1, 0)]
# Each of these filters one axis. The mean is its own transpose.
_MEAN = (_PREVIOUS + _SAME + _NEXT) / 3
_SLOPE = (_NEXT - _PREVIOUS) / 2
_BEND = _PREVIOUS - 2 * _SAME + _NEXT


class Picture(NamedTuple):
    """What the search knows of an image."""

    thumbnail: bytes
    shape: tuple[int, ...]
    split: str
    reduced: bool = False
    """True if it may have been decoded at a reduced size."""


class Thumbnails(NamedTuple):
    """The thumbnails of several pictures, unpacked."""

    gray: Array
    color: Array

    @classmethod
    def of(cls, pictures: Sequence[Picture]) -> "Thumbnails":
        records = np.frombuffer(b"".join(picture.thumbnail for picture in pictures), LAYOUT)
        gray = records["gray"] * records["step"][:, None, None] + records["darkest"][:, None, None]
        return cls(gray, records["color"] * np.float32(2))


def compare(originals: Sequence[Picture], copies: Sequence[Picture]) -> Iterator[tuple[int, list[str]]]:
    """Yield the index of each pair that is one picture twice, and in words what was done to the copy."""
    old, new = Thumbnails.of(originals), Thumbnails.of(copies)
    turns = _best_turns(old.gray, new.gray)
    for place, turn in enumerate(_TURNS):
        for part in old:
            part[turns == place] = turned(part[turns == place], turn)
    resized = np.array([sorted(a.shape) != sorted(b.shape) for a, b in zip(originals, copies)])
    sides = np.array([min(_side(a), _side(b)) for a, b in zip(originals, copies)], np.float32)

    gain = _spread(new.gray) / _spread(old.gray)
    brightening = _average(new.gray - old.gray)
    mild = (abs(np.log(gain)) < np.log(_MAX_GAIN)) & (abs(brightening) < _MAX_BRIGHTENING)
    retouched = (abs(gain - 1) > 0.05) | (abs(brightening) > 3)
    was_gray, is_gray = _is_gray(old.color), _is_gray(new.color)
    colors_fit = was_gray | is_gray | _colors_fit(old.color * gain[..., None], new.color)
    regridded = (turns > 0) | np.array([_grids_differ(a, b) for a, b in zip(originals, copies)])
    grays_fit = _grays_fit(old.gray, new.gray, sides[:, None, None], regridded[:, None, None])
    for pair in np.flatnonzero(mild.ravel() & colors_fit & grays_fit):
        changes = {
            list(_TURNS.values())[turns[pair]]: turns[pair] > 0,
            "resized": resized[pair],
            # A picture that had hardly any color is not said to have lost it.
            "in gray": is_gray[pair] and not _is_gray(old.color[pair, None] / 2),
            "in color": was_gray[pair] and not _is_gray(new.color[pair, None] / 2),
            "with other brightness or contrast": retouched[pair].item(),
        }
        yield int(pair), [change for change, applies in changes.items() if applies]


def _grids_differ(first: Picture, second: Picture) -> bool:
    """True if the two were decoded at different sizes. A few pixels more are rather another crop."""
    lengths = zip(sorted(first.shape)[-2:], sorted(second.shape)[-2:])
    return first.reduced != second.reduced or any(abs(a - b) > 0.01 * a for a, b in lengths)


def _side(picture: Picture) -> float:
    """Return the side of a square with as many pixels as the picture, or as a volume's largest slice."""
    return math.sqrt(math.prod(sorted(picture.shape)[-2:]))


def _best_turns(old: Array, new: Array) -> Array:
    """Return for each pair the place of the turn that makes the old thumbnail most like the new one."""
    detail = _detail(new)
    fits = [np.einsum("prc,prc->p", turned(old, turn), detail) for turn in _TURNS]
    turns: Array = np.argmax(fits, axis=0)
    return turns


def _is_gray(color: Array) -> Array:
    gray: Array = abs(color).max(axis=(1, 2, 3)) <= 2
    return gray


def _colors_fit(old: Array, new: Array) -> Array:
    return np.asarray((abs(new - old) <= 7 + 0.2 * abs(new)).all(axis=(1, 2, 3)))


def _grays_fit(old: Array, new: Array, sides: Array, regridded: Array) -> Array:
    """True for the pairs that have texture to judge by, and differ by no more than copying explains.

    `sides` is the side in pixels of each pair's smaller picture. `regridded` marks the pairs whose
    thumbnails come from different grids of pixels. Frames and slices share a grid, and are held to more.
    """
    toned = (old - _average(old)) * _spread(new) / _spread(old) + _average(new)
    both = (toned + new) / 2
    rest = _without_resampling(new - toned, both, sides, regridded)
    old_detail, new_detail = _detail(toned), _detail(new)
    strength = _spread(old_detail + new_detail) / 2
    misfit = _spread(_detail(rest))

    # A cell of a small picture has few pixels, over which JPEG's noise averages out less.
    allowed = np.minimum(1.3 + 160 / sides, strength)
    # Resampling moves fine lines. Detail that only one picture has is no excuse: it may be the difference.
    shared_detail = np.minimum(_smoothed(old_detail**2), _smoothed(new_detail**2))
    leeway = np.where(regridded, 0.86, 0.06).astype(np.float32)
    allowed = allowed + leeway * np.sqrt(_smoothed(shared_detail))
    # A change of brightness or contrast clips the lightest and the darkest pixels.
    allowed += abs(toned - old) * (toned.clip(0, 255) / 128 - 1) ** 2
    fit: Array = (misfit < _MAX_MISFIT * strength).ravel() & (abs(rest) < allowed).all(axis=(1, 2))
    fit[fit] = _textured_cells(both[fit], misfit[fit]) >= _MIN_TEXTURE
    return fit


def _without_resampling(difference: Array, gray: Array, sides: Array, regridded: Array) -> Array:
    """Take from a difference the little blur and the shifts of under a pixel that resampling brings."""
    # Shrinking rounds the border of each row and column to a whole pixel, so each has a shift of its own.
    # A JPEG that is decoded at a reduced size also gains up to a pixel at its far edges.
    max_shift = regridded * (SIDE / 256 + 0.4 * SIDE / sides)
    max_blur = regridded * np.minimum(0.05 + 8 / sides, 0.25)
    effects: list[tuple[Array, tuple[int, ...], Array | float]] = [
        (_BEND @ gray, (1, 2), max_blur),
        (gray @ _BEND.T, (1, 2), max_blur),
        (gray - _average(gray), (1, 2), 0.05),
        (_SLOPE @ gray, (2,), max_shift),
        (gray @ _SLOPE.T, (1,), max_shift),
    ]
    for effect, axes, most in effects:
        overlap = (difference * effect).sum(axis=axes, keepdims=True)
        amount = overlap / ((effect**2).sum(axis=axes, keepdims=True) + 1e-9)
        difference = difference - amount.clip(-most, most) * effect
    return difference


def _textured_cells(gray: Array, noise: Array) -> Array:
    """Count the cells around which the level changes in every direction, unlike on an edge or a gradient."""
    down, across = _SLOPE @ gray, gray @ _SLOPE.T
    downs, acrosses, mixed = _smoothed(down**2), _smoothed(across**2), _smoothed(down * across)
    # The eigenvalues of the structure tensor are `middle` plus and minus `reach`.
    middle = (downs + acrosses) / 2
    reach = np.sqrt((downs - middle) ** 2 + mixed**2)
    # The thumbnail's own rounding is no texture.
    least = np.maximum(1.5 * noise, _spread(gray) / 100) ** 2
    count: Array = (middle - reach > np.maximum(least, 0.2 * middle)).sum(axis=(1, 2))
    return count


def _smoothed(cells: Array) -> Array:
    smoothed: Array = _MEAN @ cells @ _MEAN
    return smoothed


def _detail(cells: Array) -> Array:
    detail: Array = cells - _smoothed(cells)
    return detail


def _average(cells: Array) -> Array:
    average: Array = cells.mean(axis=(1, 2), keepdims=True)
    return average


def _spread(cells: Array) -> Array:
    spread: Array = cells.std(axis=(1, 2), keepdims=True)
    return spread
