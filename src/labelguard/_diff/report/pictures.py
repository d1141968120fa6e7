"""Pictures of the largest changes: a sample before and after, and where the two differ."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from PIL import Image

from labelguard._diff.comparison import Comparison
from labelguard._diff.differences import Difference, Item, Received, is_alike
from labelguard._diff.received import mask_of
from labelguard._model.alignment import Pair
from labelguard._model.facts import MaskFacts, ObjectFacts
from labelguard._model.request import Request, TooLarge
from labelguard._model.results import Picture
from labelguard._model.value_map import Value
from labelguard._preview.budget import CANNOT_DRAW, Budget
from labelguard._preview.canvas import MARK, frame_for, picture
from labelguard._preview.layers import Frame, Move
from labelguard._preview.masks import at_frame, open_mask, plane_of_highest_value
from labelguard._preview.objects import Contents, ObjectLabel, read_contents
from labelguard._preview.paint import swatch_of
from labelguard._preview.photos import photo
from labelguard._preview.planes import Plane, plane_through
from labelguard._rasters.raster import Array, resampled
from labelguard._storage import Store
from labelguard._survey import Survey

_MOST_CHANGES = 12
_MOST_BYTES = 4 << 20
_MOST_PIXELS = 1 << 27
_MOST_VALUES = 1024
_BLANK = (225, 225, 225)
_OPACITY = 0.6
_CAPTIONS = ("Before", "After", "The difference")


class _Shown(NamedTuple):
    """One version of a sample."""

    store: Store
    survey: Survey
    item: Item


def draw_changes(comparison: Comparison, old: Store, new: Store) -> list[tuple[int, tuple[Picture, ...]]]:
    """Return the pictures of the largest changes, each with its position among the differences."""
    budget = Budget(_MOST_BYTES)
    drawn: list[tuple[int, tuple[Picture, ...]]] = []
    for position in comparison.largest_first:
        difference = comparison.differences[position]
        if len(drawn) == _MOST_CHANGES or budget.is_spent:
            break
        if not (difference.old and difference.new and difference.is_changed):
            continue
        before = _Shown(old, comparison.old.survey, difference.old)
        after = _Shown(new, comparison.new.survey, difference.new)
        draw = _masks if comparison.new.config.unit == "pixel" else _objects
        with suppress(*CANNOT_DRAW):
            images = draw(before, after, difference)
            pictures = tuple(picture(caption, image, "JPEG") for caption, image in zip(_CAPTIONS, images))
            if pictures and budget.admits(one.uri for one in pictures):
                drawn.append((position, pictures))
    return drawn


def _backdrop(image: Image.Image | None, frame: Frame) -> Image.Image:
    if image is None:
        return Image.new("RGB", frame[::-1], _BLANK)
    return image.convert("RGB").resize(frame[::-1])


class _Slice(NamedTuple):
    """One plane of a mask, as the loss gets it."""

    received: list[Received]
    codes: Array
    photo: Image.Image | None


def _masks(before: _Shown, after: _Shown, difference: Difference) -> list[Image.Image]:
    old, new = before.item.facts, after.item.facts
    if not isinstance(old, MaskFacts) or not isinstance(new, MaskFacts):
        return []
    if len(old.shape) != len(new.shape) or len(new.shape) < 2 or np.prod(old.shape) > _MOST_PIXELS:
        return []
    plane = plane_of_highest_value(new)
    if difference.edit.first:
        plane = plane_through(new.shape, new.file_type, difference.edit.first)
    was, now = _slice(before, old, plane), _slice(after, new, plane)
    frame = frame_for(*plane.size)
    are_different = np.array([[not is_alike(a, b) for b in now.received] for a in was.received])
    differs = are_different[was.codes, now.codes]
    marked = np.array(_backdrop(now.photo, frame).convert("L").convert("RGB"))
    marked[at_frame(differs, frame)] = MARK
    return [_painted(was, before.survey, frame), _painted(now, after.survey, frame), Image.fromarray(marked)]


def _slice(shown: _Shown, facts: MaskFacts, plane: Plane) -> _Slice:
    """Return a plane of a mask, which is first brought to the size that the plane refers to."""
    store, survey, item = shown
    with open_mask(store, survey, item.sample, facts) as raster:
        mask = mask_of(raster, Request.for_labels(survey.config).like(facts.form), survey.value_map)
    pixels = mask.pixels if mask.pixels.shape == plane.shape else resampled(mask.pixels, plane.shape)
    received, codes = mask.coded(pixels[tuple(slice(None) if at is None else at for at in plane.place)])
    if len(received) > _MOST_VALUES:
        raise TooLarge("has too many values to draw")
    image = photo(store, survey, item.images[0], plane, facts.file_type) if item.images else None
    return _Slice(received, codes, image)


def _painted(part: _Slice, survey: Survey, frame: Frame) -> Image.Image:
    colors = np.array([swatch_of(*received, survey).color for received in part.received], np.uint8)
    painted = Image.fromarray(colors[resampled(part.codes, frame)])
    if part.photo is None:
        return painted
    return Image.blend(_backdrop(part.photo, frame), painted, _OPACITY)


def _objects(before: _Shown, after: _Shown, difference: Difference) -> list[Image.Image]:
    old, new = _ObjectsOnImage(before), _ObjectsOnImage(after)
    frame = frame_for(*new.label(None).size)
    was, now = old.backdrop(frame), new.backdrop(frame)
    marked = now.convert("L").convert("RGB")
    old.draw(was, frame)
    new.draw(now, frame)
    for version, places in zip((old, new), difference.edit.places):
        version.draw(marked, frame, places)
    return [was, now, marked]


class _ObjectsOnImage:
    def __init__(self, shown: _Shown) -> None:
        self._shown = shown
        item = shown.item
        self._image = item.images[0] if item.images else ""
        self._facts = ObjectFacts((), "text", 1, "text", (), b"")
        self._contents = Contents({}, None)
        if isinstance(item.facts, ObjectFacts):
            self._facts = item.facts
            self._contents = read_contents(shown.store, shown.survey, item.sample, {item.image_name})

    def label(self, places: frozenset[Value] | None) -> ObjectLabel:
        """Return the objects at these lines or ids or, for None, all."""
        store, survey, item = self._shown
        outlines = self._contents.outlines.get(item.image_name, ())
        chosen = [outline for outline in outlines if places is None or outline.place in places]
        contents = Contents({item.image_name: chosen}, self._contents.embedded)
        return ObjectLabel(
            store, survey, Pair(item.sample, self._image, item.image_name), self._facts, contents
        )

    def backdrop(self, frame: Frame) -> Image.Image:
        return _backdrop(self.label(None).backdrop(self._image, None), frame)

    def draw(self, image: Image.Image, frame: Frame, places: frozenset[Value] | None = None) -> None:
        areas, lines = self.label(places).layers(Move(), frame)
        image.paste(areas, mask=areas.getchannel("A").point(lambda alpha: alpha // 2))
        image.paste(lines, mask=lines)
