"""The pixels of a mask as the loss gets them, and what became of them in another version."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from labelguard._diff.differences import Edit, Move, Received, is_alike
from labelguard._model.request import Request, Unreadable
from labelguard._model.shapes import squeezed
from labelguard._model.value_map import Status, Value, ValueMap
from labelguard._rasters.decoders import decoder_for
from labelguard._rasters.histogram import hot_ids, is_countable, packed_colors, plain_values
from labelguard._rasters.raster import BLOCK_PIXELS, Array, Raster, assembled, resampled

# Illegal values can be countless, as in a photo that was saved as a mask.
_MOST_MOVES = 4096
_OTHER = Received("another value", Status.OUT_OF_RANGE)


class ReceivedMask(NamedTuple):
    """One number for each pixel, and what the loss gets for each number."""

    pixels: Array
    receive: Callable[[Value], Received]

    def coded(self, stored: Array) -> tuple[list[Received], Array]:
        """Return what the loss gets for some of the pixels, and for each pixel its index in that list."""
        distinct, places = np.unique(stored, return_inverse=True)
        codes: dict[Received, int] = {}
        table = [codes.setdefault(self.receive(value), len(codes)) for value in plain_values(distinct)]
        return list(codes), np.array(table)[places.reshape(stored.shape)]


def mask_of(raster: Raster, request: Request, value_map: ValueMap) -> ReceivedMask:
    """Read a whole raster, or raise Unreadable if its pixels are neither ids nor colors."""
    if not raster.form.one_hot and not is_countable(raster):
        raise Unreadable(f"has {raster.channels} channels, and no class ids")
    pixels = assembled(raster)
    if raster.form.one_hot:
        return ReceivedMask(hot_ids(pixels), lambda value: Received(*value_map.apply(value)))
    if raster.channels > 1:
        pixels = packed_colors(pixels)
        if request.read_as == "raw":
            return ReceivedMask(pixels, lambda color: Received(color, Status.UNKNOWN_COLOR))
    elif pixels.dtype == bool:
        # Pillow's booleans hold 255 for True.
        pixels = pixels.view(np.uint8) != 0
    decode = decoder_for(
        request.read_as, raster.file_type, raster.dtype, raster.channels, raster.palette, raster.gamma
    )
    return ReceivedMask(pixels, lambda value: Received(*value_map.apply(decode(value) if decode else value)))


def compare_masks(old: ReceivedMask, new: ReceivedMask) -> Edit:
    """Count what each pixel was and what it is. Where the shapes differ, every pixel counts as changed."""
    before, after = (mask.pixels.reshape(squeezed(mask.pixels.shape)) for mask in (old, new))
    if before.shape == after.shape:
        return _compare(old, new, before.reshape(-1), after.reshape(-1))
    edit = Edit()
    if before.ndim == after.ndim:
        edit = _compare(old, new, resampled(before, after.shape).reshape(-1), after.reshape(-1))
    return Edit(after.size, after.size, edit.moves, is_estimate=True)


def _compare(old: ReceivedMask, new: ReceivedMask, before: Array, after: Array) -> Edit:
    moves: Counter[Move] = Counter()
    changed = 0
    first: tuple[int, ...] = ()
    for start in range(0, len(after), BLOCK_PIXELS):
        was, now = before[start : start + BLOCK_PIXELS], after[start : start + BLOCK_PIXELS]
        # Masks are mostly long runs, so it is the runs of both together that are counted.
        starts = np.concatenate([[0], np.flatnonzero((was[1:] != was[:-1]) | (now[1:] != now[:-1])) + 1])
        olds, old_codes = old.coded(was[starts])
        news, new_codes = new.coded(now[starts])
        pairs, firsts, places = np.unique(
            old_codes * len(news) + new_codes, return_index=True, return_inverse=True
        )
        counts = np.bincount(places, np.diff(starts, append=len(now)))
        for pair, run, count in zip(pairs.tolist(), firsts.tolist(), map(int, counts)):
            move = olds[pair // len(news)], news[pair % len(news)]
            if not is_alike(*move):
                changed += count
                first = first or tuple(map(int, np.unravel_index(start + starts[run], new.pixels.shape)))
            if len(moves) >= _MOST_MOVES:
                move = _summarized(move[0]), _summarized(move[1])
            moves[move] += count
    return Edit(changed, len(after), moves, first=first)


def _summarized(received: Received) -> Received:
    return received if received.status <= Status.IGNORED else _OTHER
