"""A mask as layers over its image."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image

from labelguard._base.wording import dimensions
from labelguard._model.alignment import Pair
from labelguard._model.dataset import Sample
from labelguard._model.facts import LabelFacts
from labelguard._model.request import Request
from labelguard._model.results import Swatch
from labelguard._model.shapes import fits, optional_axis
from labelguard._model.turns import AS_STORED, EXIF_TURNS, Turn
from labelguard._preview.layers import Frame, Move, as_layer, as_numbers, borders
from labelguard._preview.paint import Painted, Received, has_classes, paint, stored_colors
from labelguard._preview.photos import applies_exif, photo
from labelguard._preview.planes import Plane, plane_through, slice_of
from labelguard._rasters.detached import open_sample
from labelguard._rasters.raster import Array, Raster
from labelguard._rasters.readers import open_raster
from labelguard._rasters.small import spaced_indices, take
from labelguard._storage import Store
from labelguard._survey import Survey

_SLICES_TO_CHOOSE_FROM = 12
# A compressed mask has thousands of colors, and would be all outlines.
_MOST_STORED_COLORS = 32
_NEARLY_BLACK = 24


@contextmanager
def open_mask(store: Store, survey: Survey, sample: Sample, facts: LabelFacts) -> Iterator[Raster]:
    """Open a mask in the way that gave its facts."""
    with open_sample(store, sample.label) as file:
        yield open_raster(file, Request.for_labels(survey.config, has_room=True).like(facts.form))


def plane_of_highest_value(facts: LabelFacts) -> Plane:
    """Return a slice that shows something, where the middle one may be empty."""
    point = tuple(length // 2 for length in facts.shape)
    if facts.stored:
        point = facts.unravel(facts.firsts[-1])
    return plane_through(facts.shape, facts.file_type, point)


def clear_class(survey: Survey) -> int | None:
    """Return the class to leave unpainted: 0, if it covers most of the masks and so is their background."""
    counts = survey.totals.counts
    if survey.masks and 2 * counts[0] > counts.total():
        return 0
    return None


class MaskLabel:
    """One plane of a mask, in class colors."""

    def __init__(
        self, store: Store, survey: Survey, pair: Pair, facts: LabelFacts, received: Received | None
    ) -> None:
        self._store = store
        self._survey = survey
        self._facts = facts
        planes = _planes_to_choose_from(facts, pair)
        with open_mask(store, survey, pair.sample, facts) as raster:
            views = take(raster, raster.blocks, [plane.cut for plane in planes])
        parts = [
            view.reshape(*plane.of(view.shape), *optional_axis(raster.channels))
            for plane, view in zip(planes, views)
        ]
        plane, part = max(zip(planes, parts), key=lambda both: np.count_nonzero(both[1][1:] != both[1][:-1]))
        self._plane = plane.squeezed()
        self.size = plane.size
        self.swatches: set[Swatch] = set()
        self.notes = _size_notes(facts, pair, survey)
        if len(self._plane.shape) > 2:
            self.notes.append(f"The slice{plane.caption}.")
        if received or has_classes(facts.channels, survey):
            self._pixels = self._in_class_colors(paint(part, raster, survey, received))
        else:
            self._pixels = _in_stored_colors(part)
            self.notes.append("In the mask's own colors, which the legend does not explain.")

    def _in_class_colors(self, painted: Painted) -> Array:
        swatches, places = painted
        self.swatches.update(swatches)
        rgba = np.array([(*swatch.color, 255) for swatch in swatches])
        if (clear := clear_class(self._survey)) is not None:
            rgba[[swatch.class_id == clear for swatch in swatches]] = 0
        return np.asarray(as_numbers(rgba)[places])

    def backdrop(self, path: str, turn: Turn | None) -> Image.Image | None:
        plane = self._plane.after(turn) if turn else self._plane
        return photo(self._store, self._survey, path, plane, self._facts.file_type)

    def in_plane(self, turn: Turn) -> Turn:
        for axis, fixed in enumerate(self._plane.place):
            if fixed is not None:
                return turn.within_slices(axis)
        return turn

    def layers(self, move: Move, frame: Frame) -> tuple[Image.Image, Image.Image]:
        pixels = at_frame(move.pixels(self._pixels), frame)
        return as_layer(pixels), as_layer(pixels * borders(pixels))


def _planes_to_choose_from(facts: LabelFacts, pair: Pair) -> list[Plane]:
    """Return the slices that were compared with the image, or else some from all over a volume."""
    if pair.slice_axis is not None:
        return [slice_of(facts.shape, pair.slice_axis, index) for index in pair.slices]
    first = plane_of_highest_value(facts)
    planes = [first]
    for axis, fixed in enumerate(first.place):
        if fixed is not None:
            for index in spaced_indices(facts.shape[axis], _SLICES_TO_CHOOSE_FROM):
                planes.append(Plane(first.shape, (*first.place[:axis], index, *first.place[axis + 1 :])))
    return list(dict.fromkeys(planes))


def _size_notes(facts: LabelFacts, pair: Pair, survey: Survey) -> list[str]:
    """Say so if the mask has another size than its image, which the picture hides."""
    header = survey.headers.get(pair.image)
    if header is None:
        return []
    shape = header.shape
    if applies_exif(survey) and len(shape) == 2:
        shape = EXIF_TURNS.get(header.orientation, AS_STORED).shape_after(shape)
    if fits(facts.shape, facts.file_type, shape, header.file_type):
        return []
    return [f"The mask is {dimensions(facts.shape)}, stretched here over an image of {dimensions(shape)}."]


def _in_stored_colors(part: Array) -> Array:
    """Return a mask's own colors as numbers, with black left clear."""
    image = Image.fromarray(stored_colors(part))
    if image.getcolors(2 * _MOST_STORED_COLORS) is None:
        image = image.quantize(_MOST_STORED_COLORS, Image.Quantize.FASTOCTREE)
    rgba = np.array(image.convert("RGBA"))
    rgba[rgba[..., :3].max(axis=2) < _NEARLY_BLACK] = 0
    return as_numbers(rgba)


def at_frame(pixels: Array, frame: Frame) -> Array:
    """Return the pixels at the frame's size. A painted pixel wins over a clear one, so thin lines survive."""
    for axis, length in enumerate(frame):
        starts = np.arange(length) * pixels.shape[axis] // length
        if length > pixels.shape[axis]:
            starts = (2 * np.arange(length) + 1) * pixels.shape[axis] // (2 * length)
        pixels = np.maximum.reduceat(pixels, starts, axis)
    return pixels
