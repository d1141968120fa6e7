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
from labelguard._model.shapes import fits
from labelguard._model.turns import AS_STORED, EXIF_TURNS, Turn
from labelguard._preview.canvas import SIDE, Frame, frame_for
from labelguard._preview.layers import Move, as_layer, at_frame, borders
from labelguard._preview.paint import Repaired, has_classes, paint
from labelguard._preview.photos import applies_exif, photo
from labelguard._preview.planes import Plane, plane_through, slice_of
from labelguard._rasters.detached import open_sample
from labelguard._rasters.raster import Raster
from labelguard._rasters.readers import open_raster
from labelguard._rasters.small import spaced_indices, take
from labelguard._storage import Store
from labelguard._survey import Survey

_SLICES_TO_CHOOSE_FROM = 12
_NEARLY_BLACK = 24


@contextmanager
def open_mask(store: Store, survey: Survey, sample: Sample, facts: LabelFacts) -> Iterator[Raster]:
    """Open a mask in the way that gave its facts."""
    with open_sample(store, sample.label) as file:
        yield open_raster(file, Request.for_labels(survey.config, has_room=True).like(facts.form))


def clear_class(survey: Survey) -> int | None:
    """Return the class to leave unpainted: 0, if it covers most of the masks and so is their background."""
    counts = survey.totals.counts
    if survey.masks and 2 * counts[0] > counts.total():
        return 0
    return None


class MaskLabel:
    """One plane of a mask, in class colors."""

    def __init__(
        self, store: Store, survey: Survey, pair: Pair, facts: LabelFacts, repaired: Repaired | None
    ) -> None:
        self._store = store
        self._survey = survey
        self._facts = facts
        planes = _planes_to_choose_from(facts, pair)
        with open_mask(store, survey, pair.sample, facts) as raster:
            views = take(raster, raster.blocks, [plane.cut for plane in planes])
        parts = map(Plane.flat, planes, views)
        plane, part = max(zip(planes, parts), key=lambda both: np.count_nonzero(both[1][1:] != both[1][:-1]))
        self._plane = plane.squeezed()
        self.size = plane.size
        self.notes = _size_notes(facts, pair, survey)
        if len(self._plane.shape) > 2:
            self.notes.append(f"The slice{plane.caption}.")
        swatches, places = paint(part, raster, survey, repaired)
        if repaired or has_classes(facts.channels, survey):
            self.swatches = set(swatches)
            clear = clear_class(survey)
            is_painted = [clear is None or swatch.class_id != clear for swatch in swatches]
        else:
            self.swatches = set()
            is_painted = [max(swatch.color) >= _NEARLY_BLACK for swatch in swatches]
            self.notes.append("In the mask's own colors, which the legend does not explain.")
        self._colors = list(dict.fromkeys(swatch.color for swatch in swatches))
        numbers = [
            self._colors.index(swatch.color) + 1 if is_shown else 0
            for swatch, is_shown in zip(swatches, is_painted)
        ]
        self._pixels = np.array(numbers, np.min_scalar_type(len(self._colors))).take(places)

    def backdrop(self, path: str, turn: Turn | None) -> Image.Image | None:
        plane = self._plane.after(turn) if turn else self._plane
        return photo(self._store, self._survey, path, plane, self._facts.file_type)

    def in_plane(self, turn: Turn) -> Turn:
        for axis, fixed in enumerate(self._plane.place):
            if fixed is not None:
                return turn.within_slices(axis)
        return turn

    def layers(self, move: Move, proportions: Frame) -> tuple[Image.Image, Image.Image]:
        # A small mask is enlarged only by a whole factor, for the sake of thin outlines: browsers scale.
        longest = min(max(self._pixels.shape), SIDE)
        pixels = at_frame(move.pixels(self._pixels), frame_for(*proportions, SIDE // longest * longest))
        return as_layer(pixels, self._colors), as_layer(pixels * borders(pixels), self._colors)


def _planes_to_choose_from(facts: LabelFacts, pair: Pair) -> list[Plane]:
    """Return the slices that were compared with the image, or else some from all over a volume."""
    if pair.slice_axis is not None:
        return [slice_of(facts.shape, pair.slice_axis, index) for index in pair.slices]
    first = plane_through(facts)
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
