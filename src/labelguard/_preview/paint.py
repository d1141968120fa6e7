"""Gives each value of a label its color and its entry in the legend."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from labelguard._model.colors import class_color
from labelguard._model.facts import LabelFacts
from labelguard._model.results import Swatch
from labelguard._model.shapes import can_be_color
from labelguard._model.value_map import Status, Value
from labelguard._preview.canvas import MARK
from labelguard._rasters.decoders import decoder_for
from labelguard._rasters.histogram import packed_colors, plain_values
from labelguard._rasters.raster import Array, Raster
from labelguard._survey import Survey

IGNORED = Swatch("ignored", (0, 0, 0))
OFFENDING = Swatch("no class", MARK)

Received = Mapping[Value, tuple[Value, Status]]
"""What the loss receives for each stored value of a label, once that is repaired."""


class Painted(NamedTuple):
    """Some pixels of a mask, as the loss gets them."""

    swatches: list[Swatch]
    places: Array
    """For each pixel, the index of its swatch."""

    @property
    def colors(self) -> Array:
        return np.asarray(np.array([swatch.color for swatch in self.swatches], np.uint8)[self.places])

    @property
    def offending(self) -> Array:
        return np.asarray(np.array([swatch is OFFENDING for swatch in self.swatches])[self.places])


def is_drawable(facts: LabelFacts) -> bool:
    """True if the mask has a plane to show, with one channel or with channels that are colors."""
    in_color = can_be_color(facts.channels, facts.dtype) and not (facts.form.one_hot or facts.form.doubtful)
    return len(facts.shape) >= 2 and (facts.channels <= 1 or in_color)


def has_classes(channels: int, survey: Survey) -> bool:
    """False for a mask of several channels that `read_as` does not make into ids."""
    return channels <= 1 or survey.config.read_as != "raw"


def swatch_of(value: Value, status: Status, survey: Survey) -> Swatch:
    """Return the swatch of a value that the loss receives."""
    if status is Status.CLASS:
        class_id = int(value)
        color = class_color(class_id, survey.config.colors())
        return Swatch(survey.config.class_name(class_id), color, class_id)
    if status is Status.IGNORED:
        return IGNORED
    return OFFENDING


def stored_colors(part: Array) -> Array:
    """Return the colors of a mask without classes."""
    if part.shape[-1] > 2:
        shown = part[..., :3]
    else:
        shown = part[..., [0, 0, 0]]
    # Ids saved as gray would look black.
    return shown * np.uint8(255 // max(1, int(shown.max())))


def paint(part: Array, raster: Raster, survey: Survey, received: Received | None = None) -> Painted:
    """Look up the pixels of a mask that has classes, or is given them by a repair."""
    if raster.channels > 1:
        ids = packed_colors(part).reshape(part.shape[:-1])
    elif part.dtype == bool:
        # A true byte may be any number but 0.
        ids = part.view(np.uint8) != 0
    else:
        ids = part
    stored, places = _distinct(ids.ravel())
    values: Sequence[Value] = plain_values(stored)
    if received:
        swatches = [
            swatch_of(*received[value], survey) if value in received else OFFENDING for value in values
        ]
        return Painted(swatches, places.reshape(ids.shape))
    read_as = survey.config.read_as
    decode = decoder_for(
        read_as, raster.file_type, raster.dtype, raster.channels, raster.palette, raster.gamma
    )
    if decode:
        values = [decode(value) for value in values]
    # Under a threshold, countless stored values make two classes.
    look_up = cache(partial(swatch_of, survey=survey))
    return Painted([look_up(*survey.value_map.apply(value)) for value in values], places.reshape(ids.shape))


def _distinct(flat: Array) -> tuple[Array, Array]:
    """Return the distinct values, and each pixel's index among them. Masks are mostly long runs."""
    starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
    values, places = np.unique(flat[starts], return_inverse=True)
    return values, np.repeat(places, np.diff(starts, append=len(flat)))
