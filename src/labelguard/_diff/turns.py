"""Tells whether a mask, a set of boxes or a picture is the old one, mirrored or turned."""

from collections.abc import Mapping, Sequence

import numpy as np

from labelguard._model.change import Sides
from labelguard._model.shapes import squeezed
from labelguard._model.turns import AS_STORED, Turn, all_turns
from labelguard._model.value_map import Received, Status
from labelguard._rasters.raster import Array
from labelguard._rasters.received import ReceivedMask
from labelguard._rasters.thumbnail import LAYOUT

_CLEARLY = 4
"""A turn explains a change if it leaves so many times less of it."""
_SAME_PLACE = 0.01
"""The share of the image by which a turned box may be off, as by rounding or by counting from 1."""
_MOST_BOXES = 1000
_SAME_PICTURE = 0.05
_SAVED_AGAIN = 0.002
"""One minus the correlation of two thumbnails: at most this for one picture, and for mere rounding."""


def _turned(pixels: Array, turn: Turn) -> Array:
    return np.flip(np.transpose(pixels, turn.axes), turn.flipped)


def _explaining(misfits: Mapping[Turn, int], as_stored: int) -> set[Turn]:
    least = min(misfits.values(), default=as_stored)
    if _CLEARLY * least >= as_stored:
        return set()
    return {turn for turn, misfit in misfits.items() if misfit == least}


def turns_of_mask(old: ReceivedMask, new: ReceivedMask) -> set[Turn]:
    """Return the turns that best make the new mask of the old, if any explains the change."""
    codes: dict[Received | None, int] = {}
    before, after = _coded(old, codes), _coded(new, codes)
    misfits = {
        turn: int(np.count_nonzero(_turned(before, turn) != after))
        for turn in all_turns(before.ndim)
        if turn.shape_after(before.shape) == after.shape
    }
    return _explaining(misfits, misfits.get(Turn(tuple(range(before.ndim))), after.size))


def _coded(mask: ReceivedMask, codes: dict[Received | None, int]) -> Array:
    """Return a number for what the loss gets at each pixel."""
    received, places = mask.coded(mask.pixels.reshape(squeezed(mask.pixels.shape)))
    table = [codes.setdefault(None if one.status is Status.IGNORED else one, len(codes)) for one in received]
    return np.array(table, np.min_scalar_type(len(codes))).take(places)


def turns_of_boxes(old: Sequence[Sides], new: Sequence[Sides]) -> set[Turn]:
    """The same for boxes, in fractions of the image."""
    if not old or not new or max(len(old), len(new)) > _MOST_BOXES:
        return set()
    # The axes are: box, corner, and then row and column.
    before, after = (np.array(boxes).reshape(-1, 2, 2)[..., ::-1] for boxes in (old, new))
    misfits = {}
    for turn in all_turns(2):
        turned = before[..., list(turn.axes)]
        turned[..., list(turn.flipped)] = 1 - turned[:, ::-1, list(turn.flipped)]
        fits = (abs(turned[:, None] - after) <= _SAME_PLACE).all(axis=(2, 3))
        misfits[turn] = int((~fits.any(axis=0)).sum() + (~fits.any(axis=1)).sum())
    return _explaining(misfits, misfits[AS_STORED])


def turns_of_picture(old: bytes, new: bytes) -> set[Turn]:
    """Return the turns under which two thumbnails show one picture. There are none for another picture."""
    if not old or not new:
        return set()
    grays = (np.frombuffer(thumbnail, LAYOUT)["gray"][0].astype(float) for thumbnail in (old, new))
    before, after = ((gray - gray.mean()) / gray.std() for gray in grays)
    misfits = {turn: 1 - float((_turned(before, turn) * after).mean()) for turn in all_turns(2)}
    most = min(_SAME_PICTURE, max(_SAVED_AGAIN, _CLEARLY * min(misfits.values())))
    return {turn for turn, misfit in misfits.items() if misfit <= most}
