"""The pixels of a mask as the loss gets them, and what became of them in another version."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from labelguard._diff.differences import Move, Received
from labelguard._model.request import Request, Unreadable
from labelguard._model.shapes import squeezed
from labelguard._model.value_map import Status, Value, ValueMap
from labelguard._rasters.decoders import decoder_for
from labelguard._rasters.histogram import hot_ids, is_countable, packed_colors, plain_values
from labelguard._rasters.raster import BLOCK_PIXELS, Array, Raster, assembled, resampled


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


def count_moves(old: ReceivedMask, new: ReceivedMask) -> Iterator[tuple[Move, int, int]]:
    """Yield what pixels were and are, with their number and the flat index of the first.

    An old mask of another size is scaled to the new one. One with other axes has no moves.
    """
    before, after = (mask.pixels.reshape(squeezed(mask.pixels.shape)) for mask in (old, new))
    if before.ndim != after.ndim:
        return
    if before.shape != after.shape:
        before = resampled(before, after.shape)
    before, after = before.reshape(-1), after.reshape(-1)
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
        for pair, count, first in zip(pairs.tolist(), map(int, counts), starts[firsts].tolist()):
            yield (olds[pair // len(news)], news[pair % len(news)]), count, start + first
