"""The pixels of a mask as the loss gets them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from labelguard._model.config import ReadAs
from labelguard._model.request import Unreadable
from labelguard._model.value_map import Received, Status, Value, ValueMap
from labelguard._rasters.decoders import decoder_for
from labelguard._rasters.histogram import hot_ids, is_countable, packed_colors, plain_values
from labelguard._rasters.raster import Array, Raster, assembled


class ReceivedMask(NamedTuple):
    """One number for each pixel, and what the loss gets for each number."""

    pixels: Array
    receive: Callable[[Value], Received]

    def coded(self, stored: Array) -> tuple[list[Received], Array]:
        """Return what the loss gets for some of the pixels, and for each pixel its index in that list."""
        flat = stored.reshape(-1)
        # Masks are mostly long runs, so only the first pixel of each is looked up.
        starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
        distinct, places = np.unique(flat[starts], return_inverse=True)
        codes: dict[Received, int] = {}
        table = [codes.setdefault(self.receive(value), len(codes)) for value in plain_values(distinct)]
        runs = np.array(table, np.min_scalar_type(len(codes)))[places]
        return list(codes), np.repeat(runs, np.diff(starts, append=len(flat))).reshape(stored.shape)


def mask_of(raster: Raster, read_as: ReadAs, value_map: ValueMap, part: Array | None = None) -> ReceivedMask:
    """Read a whole raster or take a part of it. Raise Unreadable if it holds neither ids nor colors."""
    if not raster.form.one_hot and not is_countable(raster):
        raise Unreadable(f"has {raster.channels} channels, and no class ids")
    pixels = assembled(raster) if part is None else part
    if raster.form.one_hot:
        return ReceivedMask(hot_ids(pixels), lambda value: Received(*value_map.apply(value)))
    if raster.channels > 1:
        pixels = packed_colors(pixels)
        if read_as == "raw":
            return ReceivedMask(pixels, lambda color: Received(color, Status.UNKNOWN_COLOR))
    elif pixels.dtype == bool:
        # Pillow's booleans hold 255 for True.
        pixels = pixels.view(np.uint8) != 0
    decode = decoder_for(
        read_as, raster.file_type, raster.dtype, raster.channels, raster.palette, raster.gamma
    )
    return ReceivedMask(pixels, lambda value: Received(*value_map.apply(decode(value) if decode else value)))
