"""Answers how well sketches fit an image: as they are, turned and shifted."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from labelguard._base.blob import Blob
from labelguard._model.facts import Fit, Question
from labelguard._model.shapes import without
from labelguard._model.turns import AS_STORED, EXIF_TURNS, Turn
from labelguard._rasters.edge_maps import EdgeMaps, coarse, image_maps, sketch_maps
from labelguard._rasters.fitting import Edges, Overlay, best_nearby, best_shift
from labelguard._rasters.raster import Array, Block, Raster
from labelguard._rasters.sketches import regions_of
from labelguard._rasters.small import (
    MOST_BANDS,
    SIDE,
    Cut,
    Scales,
    single_index,
    small_picture,
    spaced_indices,
    take,
    turned,
)

_SAMPLES_ALONG_A_SIDE = 3 * SIDE
# A longer axis is taken for a volume's, unless a flat label says otherwise.
_LONGEST_AXIS_OF_BANDS = 16


class _Plane(NamedTuple):
    """One picture within a raster."""

    shown: tuple[int, int]
    """The axes of its rows and its columns."""
    cut: Cut


class _View(NamedTuple):
    """The planes of an image on which a sketch's slices lie."""

    planes: tuple[_Plane, ...]
    orientation: int = 1


class Answers(NamedTuple):
    """What comparing an image with sketches gives."""

    fits: tuple[Fit | None, ...]
    picture: Array
    """The image as stored at a small size, or the middle slice of a volume."""
    scales: Scales
    """Those of that picture."""
    edge_signs: Blob


def answer_questions(raster: Raster, blocks: Iterable[Block], questions: Sequence[Question]) -> Answers:
    """Answer the questions about a raster of two or more axes, with one pass over its blocks."""
    overview = _overview(raster.shape)
    views = [_views(raster.shape, question) for question in questions]
    needed = dict.fromkeys(view for by_turn in views for view in by_turn)
    planes = list(dict.fromkeys([overview, *(plane for view in needed for plane in view.planes)]))
    taken = take(raster, blocks, [plane.cut for plane in planes])
    pictures = {plane: small_picture(pixels, plane.shown, raster) for plane, pixels in zip(planes, taken)}

    # A flat label's own view is also the one in which to search for this image.
    searched = _View((overview,), questions[0].orientation if questions else 1)
    if views and views[0] and questions[0].sketch.slice_axis is None:
        searched = views[0][0]
    scales = {plane: Scales.of(picture) for plane, picture in pictures.items()}
    maps = {view: _maps_of(view, scales) for view in {searched, *needed}}
    edges = {view: Edges(maps[view]) for view in needed}
    fits = tuple(
        _fit(question, by_turn, edges) if by_turn else None for question, by_turn in zip(questions, views)
    )
    edge_signs = Blob(np.packbits(coarse(maps[searched].lines) > 0).tobytes())
    return Answers(fits, pictures[overview], scales[overview], edge_signs)


def _maps_of(view: _View, scales: Mapping[_Plane, Scales]) -> EdgeMaps:
    turn = EXIF_TURNS.get(view.orientation, AS_STORED)
    by_scale = zip(*(scales[plane] for plane in view.planes))
    return image_maps(Scales(*(turned(np.stack(slices, axis=-3), turn) for slices in by_scale)))


def _fit(question: Question, views: Sequence[_View], edges: Mapping[_View, Edges]) -> Fit:
    """Return the fit of a sketch, given the image's view for each of its turns."""
    sketch = question.sketch
    shape, turns = sketch.shape, question.turns
    if sketch.slice_axis is not None:
        shape = without(shape, sketch.slice_axis)
        turns = tuple(turn.within_slices(sketch.slice_axis) for turn in turns)
    borders = Edges(sketch_maps(regions_of(sketch)))
    overlays = {view: Overlay(edges[view], borders) for view in set(views)}
    by_view = {
        view: overlay.scores([turn for its_view, turn in zip(views, turns) if its_view == view])
        for view, overlay in overlays.items()
    }
    scores = tuple(round(by_view[view][turn], 2) for view, turn in zip(views, turns))
    by_shift = overlays[views[0]].scores_by_shift()
    shift, shifted = best_shift(by_shift, shape)
    return Fit(scores, round(best_nearby(by_shift), 2), shift, round(shifted, 2))


def _overview(shape: tuple[int, ...]) -> _Plane:
    """Return the plane of the two longest axes. It does not depend on any label."""
    rows, columns = sorted(sorted(range(len(shape)), key=lambda axis: -shape[axis])[:2])
    middles = {axis: length // 2 for axis, length in enumerate(shape) if length > _LONGEST_AXIS_OF_BANDS}
    return _plane(shape, (rows, columns), middles)


def _plane(shape: tuple[int, ...], shown: tuple[int, int], fixed: dict[int, int]) -> _Plane:
    """Return the plane at the fixed indices. Axes that are neither shown nor fixed hold bands."""
    cut = []
    for axis, length in enumerate(shape):
        if axis in shown:
            cut.append(spaced_indices(length, _SAMPLES_ALONG_A_SIDE))
        elif axis in fixed:
            cut.append(single_index(fixed[axis]))
        else:
            cut.append(spaced_indices(length, MOST_BANDS))
    return _Plane(shown, tuple(cut))


def _views(shape: tuple[int, ...], question: Question) -> list[_View]:
    """Return the view for each turn of a question, or none if the image's axes are not the label's."""
    axes = _label_axes(shape, question)
    if len(axes) != len(question.sketch.shape):
        return []
    if question.sketch.slice_axis is None:
        return [_View((_plane(shape, (axes[0], axes[1]), {}),), question.orientation)] * len(question.turns)
    return [_slices_after(turn, shape, axes, question) for turn in question.turns]


def _label_axes(shape: tuple[int, ...], question: Question) -> list[int]:
    """Return the image's axes in the label's order, without any that holds bands."""
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    if question.reverse_axes:
        axes.reverse()
    wanted = sorted(question.sketch.shape)
    if len(axes) == len(wanted) + 1:
        for rest in (axes[:-1], axes[1:]):
            if sorted(shape[axis] for axis in rest) == wanted:
                return rest
    return axes


def _slices_after(turn: Turn, shape: tuple[int, ...], axes: list[int], question: Question) -> _View:
    """Return the planes of a volume on which the sketch's slices come to lie after a turn."""
    sketch = question.sketch
    slice_axis = sketch.slice_axis or 0
    place = turn.axes.index(slice_axis)
    rows, columns = (axis for axis in axes if axis != axes[place])
    length = shape[axes[place]]
    indices = [(2 * index + 1) * length // (2 * sketch.shape[slice_axis]) for index in sketch.slices]
    if place in turn.flipped:
        indices = [length - 1 - index for index in indices]
    return _View(tuple(_plane(shape, (rows, columns), {axes[place]: index}) for index in indices))
