"""Draws a label's objects as a sketch, for comparing them with their image."""

from collections.abc import Mapping, Sequence
from itertools import starmap
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageDraw

from labelguard._formats import outlines_by_image
from labelguard._formats.objects import Outline, Runs, box_around
from labelguard._model.facts import Canvas, OutlineFacts, Sketch, ValueGrid
from labelguard._model.label_formats import LABEL_FORMATS
from labelguard._model.request import Request
from labelguard._model.value_map import Value
from labelguard._rasters.raster import Array
from labelguard._rasters.sketches import REGIONS, sketch_of
from labelguard._rasters.small import SIDE
from labelguard._rasters.value_grid import GRID_SIDE, MOST_VALUES, grid_of


def sketch_outlines(file: BinaryIO, request: Request, *canvases: Canvas) -> OutlineFacts:
    """Return a sketch of the label's objects on each image."""
    names = {canvas.name for canvas in canvases}
    outlines = outlines_by_image(LABEL_FORMATS[request.label_format], file, request, names)
    on_canvases = [(outlines.get(canvas.name, ()), canvas) for canvas in canvases]
    return OutlineFacts(tuple(starmap(_sketch, on_canvases)), tuple(starmap(_grid, on_canvases)))


def _sketch(outlines: Sequence[Outline], canvas: Canvas) -> Sketch | None:
    """Draw the objects that have a shape or, if none has, the boxes."""
    shaped = [outline for outline in outlines if not outline.is_box]
    classes = dict.fromkeys(outline.stored for outline in shaped or outlines)
    regions = {stored: place % (REGIONS - 1) + 1 for place, stored in enumerate(classes)}
    drawing = _drawn(shaped or outlines, regions, canvas, 2 * SIDE)
    return sketch_of((canvas.height, canvas.width), drawing[np.newaxis], boxes=not shaped)


def _grid(outlines: Sequence[Outline], canvas: Canvas) -> ValueGrid:
    """Draw all the objects, the small ones on top."""
    classes = list(dict.fromkeys(outline.stored for outline in outlines))[:MOST_VALUES]
    numbers = {stored: place for place, stored in enumerate(classes, 1)}
    return grid_of(classes, _drawn(sorted(outlines, key=_extent, reverse=True), numbers, canvas, GRID_SIDE))


def _extent(outline: Outline) -> float:
    """Return the area of the box around an object."""
    _, _, width, height = box_around(outline.points or [0, 0])
    return width * height


def _drawn(outlines: Sequence[Outline], numbers: Mapping[Value, int], canvas: Canvas, side: int) -> Array:
    drawing = Image.new("L", (side, side))
    pen = ImageDraw.Draw(drawing)
    for outline in outlines:
        number = numbers.get(outline.stored, 0)
        if outline.runs:
            drawing.paste(number, mask=Image.fromarray(_covered(outline.runs, side)))
            continue
        size = (1, 1) if outline.normalized else (canvas.width, canvas.height)
        for polygon in outline.polygons or [outline.points]:
            # Far outside the image, coordinates would overflow Pillow's integers.
            points = np.nan_to_num(np.reshape(polygon, (-1, 2)) / size).clip(-1, 2) * side - 0.5
            if len(points) > 1:
                pen.polygon(points.round().ravel().tolist(), number)
    return np.asarray(drawing)


def _covered(runs: Runs, side: int) -> Array:
    """Return which cells of the drawing lie in every second run."""
    centers = (np.arange(side) + 0.5) / side
    places = np.floor(centers * runs.width)[:, np.newaxis] * runs.height + np.floor(centers * runs.height)
    ends = np.cumsum(runs.lengths, dtype=np.float64)
    return np.ascontiguousarray(np.searchsorted(ends, places, "right").T % 2 == 1)
