"""Tells whether a mask, a set of boxes or a picture is the old one, mirrored or turned, or another's."""

from collections.abc import Mapping, Sequence

import numpy as np

from labelguard._diff.differences import Misplacement
from labelguard._model.change import Sides
from labelguard._model.shapes import squeezed
from labelguard._model.turns import AS_STORED, Turn, all_turns
from labelguard._model.value_map import Received, Status
from labelguard._rasters.raster import Array
from labelguard._rasters.received import ReceivedMask
from labelguard._rasters.thumbnail import LAYOUT, SIDE

_CLEARLY = 4
"""A turn explains a change if it leaves so many times less of it."""
_SAME_PLACE = 0.01
"""The share of the image by which a turned box may be off, as by rounding or by counting from 1."""
_MOST_BOXES = 1000
_SAME_PICTURE = 0.05
_SAVED_AGAIN = 0.002
"""One minus the correlation of two thumbnails: at most this for one picture, and for mere rounding."""
_LEAST_EXCHANGED = 0.75
"""An exchange finds nearly every lost picture again. Chance likenesses would find at most 1 - 1/e of them."""
_ROWS_AT_ONCE = 256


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
    misfits = _misfits(gray_of(old), gray_of(new))
    most = min(_SAME_PICTURE, max(_SAVED_AGAIN, _CLEARLY * min(misfits.values())))
    return {turn for turn, misfit in misfits.items() if misfit <= most}


def _misfits(before: Array, after: Array) -> dict[Turn, float]:
    return {turn: 1 - float((_turned(before, turn) * after).mean()) for turn in all_turns(2)}


def gray_of(thumbnail: bytes) -> Array:
    """Return a thumbnail's cells with a mean of 0 and a deviation of 1, or zeros if it shows nothing."""
    return _standardized(np.frombuffer(thumbnail or bytes(LAYOUT.itemsize), LAYOUT)["gray"][0])


def gray_of_boxes(boxes: Sequence[Sides]) -> Array:
    """The same for a drawing of boxes, which are in fractions of the image."""
    sides = np.nan_to_num(np.reshape(boxes, (-1, 4))).clip(0, 1).T
    left, top, right, bottom = (SIDE * sides[..., None] - np.arange(SIDE)).clip(0, 1)
    return _standardized((bottom - top).T @ (right - left))


def _standardized(gray: Array) -> Array:
    return np.asarray((gray - gray.mean()) / (gray.std() or 1), np.float32)


class Pictures:
    """The old and the new pictures of some samples. Two are the same if their misfit is at most `most`."""

    def __init__(self, before: Sequence[Array], after: Sequence[Array], most: float) -> None:
        self._before, self._after, self._most = before, after, most
        self.kept = {i: turns for i in range(len(after)) if (turns := self.turns(i, i))}
        """The turns of those that show what they did."""
        self.donors = self._donors([i for i in range(len(after)) if i not in self.kept and after[i].any()])
        """For those that show another sample's old picture, its position."""

    def turns(self, old: int, new: int) -> set[Turn]:
        misfits = _misfits(self._before[old], self._after[new])
        if (least := min(misfits.values())) > self._most:
            return set()
        return {turn for turn, misfit in misfits.items() if misfit <= max(self._most, _CLEARLY * least)}

    def parted_from(self, labels: "Pictures", i: int) -> Misplacement | None:
        """Given that these are images, return what was done to only one part of a sample."""
        # Where samples were numbered afresh, one part may look like its old self and yet be the donor's.
        if i in self.kept and i in labels.donors and not self.turns(labels.donors[i], i):
            return Misplacement("label")
        if i in labels.kept and i in self.donors and not labels.turns(self.donors[i], i):
            return Misplacement("image")
        if i not in self.kept or i not in labels.kept or self.kept[i] & labels.kept[i]:
            return None
        if AS_STORED in labels.kept[i]:
            return Misplacement("image", min(self.kept[i]))
        return Misplacement("label", min(labels.kept[i]))

    def _donors(self, lost: list[int]) -> dict[int, int]:
        former = np.array([self._before[i].ravel() for i in lost])
        donors = {}
        for start in range(0, len(lost), _ROWS_AT_ONCE):
            present = np.array([self._after[i].ravel() for i in lost[start : start + _ROWS_AT_ONCE]])
            for own, misfits in enumerate(1 - present @ former.T / SIDE**2, start):
                if misfits.min() <= min(self._most, misfits[own] / _CLEARLY):
                    donors[lost[own]] = lost[misfits.argmin()]
        return donors if len(set(donors.values())) >= _LEAST_EXCHANGED * len(lost) else {}
