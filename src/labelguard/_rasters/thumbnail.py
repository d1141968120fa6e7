"""A thumbnail of a picture, by which its near copies are found."""

from functools import cache

import numpy as np

from labelguard._rasters.raster import Array

SIDE = 32
COLOR_SIDE = 4
_ROWS_AT_ONCE = 32
_MOST_LEVELS = 5
_MOST_OF_CONTRAST = 0.1
"""JPEG moves a cell by no more than so many levels, and than this share of a faint thumbnail's contrast."""

LAYOUT = np.dtype(
    [
        ("darkest", "<f4"),
        ("step", "<f4"),
        ("gray", "u1", (SIDE, SIDE)),
        ("color", "i1", (2, COLOR_SIDE, COLOR_SIDE)),
    ]
)
"""A cell's level, from 0 to 255, is `darkest + step * gray`. `color` is red and blue minus gray, halved."""

# The weights by which JPEG, Pillow and OpenCV make gray, so that a gray copy has the same thumbnail.
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def thumbnail_of(small: Array) -> bytes:
    """Return the thumbnail of a small picture (bands, rows, columns), or nothing if it is all one gray."""
    weights = _weights(small.shape[-1])
    # One large product would wake the threads of BLAS, which then spin on the cores that other files need.
    rows = small.reshape(-1, _ROWS_AT_ONCE, len(weights)) @ weights
    levels = weights.T @ rows.reshape(len(small), -1, SIDE) * 255
    gray = np.einsum("b,brc->rc", _LUMA, levels) if len(levels) == 3 else levels.mean(axis=0)
    darkest = gray.min()
    step = (gray.max() - darkest) / 255
    if not 1e-5 < step < np.inf:
        return b""
    record = np.zeros((), LAYOUT)
    if len(levels) == 3:
        cell = SIDE // COLOR_SIDE
        color = (levels[::2] - gray).reshape(2, COLOR_SIDE, cell, COLOR_SIDE, cell).mean(axis=(2, 4))
        record["color"] = np.rint((color / 2).clip(-127, 127))
    record["darkest"] = darkest
    record["step"] = step
    record["gray"] = np.rint((gray - darkest) / step)
    return record.tobytes()


def have_same_grays(first: bytes, second: bytes) -> bool:
    """True if two thumbnails are of one picture, at the same brightness and contrast."""
    ours, theirs = _levels(first), _levels(second)
    return bool(np.abs(ours - theirs).max() <= min(_MOST_LEVELS, _MOST_OF_CONTRAST * np.ptp(ours)))


def mean_level(thumbnail: bytes) -> float:
    return float(_levels(thumbnail).mean())


def _levels(thumbnail: bytes) -> Array:
    record = np.frombuffer(thumbnail, LAYOUT)[0]
    return np.asarray(record["darkest"] + record["step"] * record["gray"])


def flat_share(thumbnail: bytes) -> float:
    """Return the share of a thumbnail's cells that have its commonest gray."""
    return float(np.bincount(np.frombuffer(thumbnail, LAYOUT)["gray"].ravel()).max() / SIDE**2)


@cache
def _weights(length: int) -> Array:
    """Return the matrix that shrinks one axis.

    Plain averaging would fold fine texture into the cells, and a resized copy has lost that texture.
    """
    centers = (np.arange(length) + 0.5) * SIDE / length - 0.5
    weights = np.exp(-2.5 * (centers[:, None] - np.arange(SIDE)) ** 2)
    # Denormal numbers are slow to multiply.
    weights[weights < 1e-6] = 0
    normalized: Array = (weights / weights.sum(axis=0)).astype(np.float32)
    return normalized
