"""Pictures of the largest changes: a sample before and after, and where the two differ."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from PIL import Image

from labelguard._diff.comparison import Comparison
from labelguard._diff.differences import Difference, Item, is_alike
from labelguard._diff.versions import Version
from labelguard._model.alignment import Pair
from labelguard._model.facts import Failure, MaskFacts, ObjectFacts
from labelguard._model.request import TooLarge
from labelguard._model.results import Picture
from labelguard._model.value_map import Received
from labelguard._preview.budget import CANNOT_DRAW, Budget
from labelguard._preview.canvas import MARK, flattened, frame_for, picture
from labelguard._preview.layers import Move, as_layer, at_frame
from labelguard._preview.masks import open_mask
from labelguard._preview.objects import ObjectLabel, ObjectReader
from labelguard._preview.paint import Painted, swatch_of
from labelguard._preview.photos import photo
from labelguard._preview.planes import Plane, plane_through
from labelguard._rasters.raster import Array, resampled
from labelguard._rasters.received import mask_of

_MOST_BYTES = 4 << 20
_MOST_PIXELS = 1 << 27
_MOST_VALUES = 1024
_NO_OBJECTS = ObjectFacts((), "text", 1, "text", (), b"")
_OPACITY = 0.6
_CAPTIONS = ("Before", "After", "The difference")


class _Shown(NamedTuple):
    """One version of a sample."""

    version: Version
    item: Item

    @property
    def pair(self) -> Pair:
        return Pair(self.item.sample, next(iter(self.item.images), ""), self.item.image_name)


def draw_changes(comparison: Comparison) -> Iterator[tuple[Difference, tuple[Picture, ...]]]:
    """Yield the largest changes with their pictures."""
    budget = Budget(_MOST_BYTES)
    draw = _masks if comparison.new.config.unit == "pixel" else _objects
    for one in comparison.largest_first:
        if not (one.old and one.new and one.is_changed) or Failure in (
            type(one.old.facts),
            type(one.new.facts),
        ):
            continue
        with suppress(*CANNOT_DRAW):
            images = draw(_Shown(comparison.old, one.old), _Shown(comparison.new, one.new), one)
            pictures = tuple(picture(caption, image, "JPEG") for caption, image in zip(_CAPTIONS, images))
            if pictures and budget.admits(shown.uri for shown in pictures):
                yield one, pictures
        if budget.is_spent:
            return


def _masks(before: _Shown, after: _Shown, difference: Difference) -> list[Image.Image]:
    old, new = before.item.facts, after.item.facts
    if not isinstance(old, MaskFacts) or not isinstance(new, MaskFacts):
        return []
    if len(old.shape) != len(new.shape) or len(new.shape) < 2 or np.prod(old.shape) > _MOST_PIXELS:
        return []
    plane = plane_through(new, difference.edit.first)
    frame = frame_for(*plane.size)
    pictures, coded = [], []
    for shown, facts in ((before, old), (after, new)):
        received, codes = _received(shown, facts, plane)
        coded.append((received, codes))
        painted = Painted([swatch_of(*one, shown.version.survey) for one in received], codes).picture(frame)
        image = photo(shown.version.store, shown.version.survey, shown.pair.image, plane, facts.file_type)
        pictures.append(Image.blend(flattened(image, frame), painted, _OPACITY) if image else painted)
    (was, old_codes), (now, new_codes) = coded
    are_different = np.array([[not is_alike(a, b) for b in now] for a in was])
    marks = as_layer(at_frame(are_different[old_codes, new_codes], frame), [MARK])
    return [*pictures, flattened(image and image.convert("L"), frame, marks)]


def _received(shown: _Shown, facts: MaskFacts, plane: Plane) -> tuple[list[Received], Array]:
    """Return a plane of a mask in codes. The mask is first brought to the size that the plane refers to."""
    survey = shown.version.survey
    with open_mask(shown.version.store, survey, shown.item.sample, facts) as raster:
        mask = mask_of(raster, survey.config.read_as, survey.value_map)
    pixels = mask.pixels if mask.pixels.shape == plane.shape else resampled(mask.pixels, plane.shape)
    received, codes = mask.coded(pixels[tuple(slice(None) if at is None else at for at in plane.place)])
    if len(received) > _MOST_VALUES:
        raise TooLarge("has too many values to draw")
    return received, codes


def _objects(before: _Shown, after: _Shown, difference: Difference) -> list[Image.Image]:
    labels = list(map(_object_label, (before, after)))
    frame = frame_for(*labels[1].size)
    pictures = []
    for shown, label in zip((before, after), labels):
        image = label.backdrop(shown.pair.image)
        pictures.append(flattened(image, frame, *label.layers(Move(), frame, round(255 * _OPACITY))))
    marks = (label.marks(places, frame) for label, places in zip(labels, difference.edit.places))
    return [*pictures, flattened(image and image.convert("L"), frame, *marks)]


def _object_label(shown: _Shown) -> ObjectLabel:
    facts = shown.item.facts if isinstance(shown.item.facts, ObjectFacts) else _NO_OBJECTS
    return ObjectLabel(
        ObjectReader(shown.version.store, shown.version.survey, [shown.pair]), shown.pair, facts
    )
