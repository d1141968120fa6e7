"""Gives each value of a label its color and its entry in the legend."""

from collections.abc import Mapping
from typing import NamedTuple, cast

import numpy as np
from PIL import Image

from labelguard._model.colors import class_color
from labelguard._model.config import Color
from labelguard._model.facts import LabelFacts
from labelguard._model.results import Swatch
from labelguard._model.shapes import can_be_color
from labelguard._model.value_map import Received, Status, Value, unpack
from labelguard._preview.canvas import MARK, Frame
from labelguard._rasters.histogram import packed_colors
from labelguard._rasters.raster import Array, Raster, resampled
from labelguard._rasters.received import ReceivedMask, mask_of
from labelguard._survey import Survey

IGNORED = Swatch("ignored", (0, 0, 0))
OFFENDING = Swatch("no class", MARK)

Repaired = Mapping[Value, tuple[Value, Status]]
"""What the loss receives for each stored value of a label, once that is repaired."""

# A compressed mask has thousands of colors, and would be all outlines.
_MOST_STORED_COLORS = 32


class Painted(NamedTuple):
    """Some pixels of a mask, as the loss gets them."""

    swatches: list[Swatch]
    places: Array
    """For each pixel, the index of its swatch."""

    def picture(self, frame: Frame) -> Image.Image:
        colors = np.array([swatch.color for swatch in self.swatches], np.uint8)
        return Image.fromarray(colors[resampled(self.places, frame)])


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


def paint(part: Array, raster: Raster, survey: Survey, repaired: Repaired | None = None) -> Painted:
    """Return a part of a mask in the colors of its classes or, if it has none, in its own."""
    if not repaired and not has_classes(raster.channels, survey):
        return _in_stored_colors(part)
    mask = mask_of(raster, survey.config.read_as, survey.value_map, part)
    if repaired:
        mask = ReceivedMask(mask.pixels, lambda one: Received(*repaired.get(one, (one, Status.OUT_OF_RANGE))))
    received, places = mask.coded(mask.pixels)
    return Painted([swatch_of(*one, survey) for one in received], places)


def _in_stored_colors(part: Array) -> Painted:
    """Return a mask's own colors, as swatches without names."""
    shown = part[..., :3] if part.shape[-1] > 2 else part[..., [0, 0, 0]]
    # Ids saved as gray would look black.
    image = Image.fromarray(shown * np.uint8(255 // max(1, int(shown.max()))))
    if image.getcolors(2 * _MOST_STORED_COLORS) is None:
        image = image.quantize(_MOST_STORED_COLORS, Image.Quantize.FASTOCTREE).convert("RGB")
    packed = packed_colors(np.asarray(image))
    colors = np.unique(packed)
    swatches = [Swatch("", cast(Color, unpack(color))) for color in colors.tolist()]
    return Painted(swatches, colors.searchsorted(packed))
