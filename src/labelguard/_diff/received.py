"""Counts what became of a mask's pixels in another version."""

from collections.abc import Iterator

import numpy as np

from labelguard._diff.differences import Move
from labelguard._model.shapes import squeezed
from labelguard._rasters.raster import BLOCK_PIXELS, resampled
from labelguard._rasters.received import ReceivedMask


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
            old_codes.astype(np.int64) * len(news) + new_codes, return_index=True, return_inverse=True
        )
        counts = np.bincount(places, np.diff(starts, append=len(now)))
        for pair, count, first in zip(pairs.tolist(), map(int, counts), starts[firsts].tolist()):
            yield (olds[pair // len(news)], news[pair % len(news)]), count, start + first
