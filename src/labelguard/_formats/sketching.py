"""Draws a label's objects as a sketch, for comparing them with their image."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageDraw

from labelguard._formats import outlines_by_image
from labelguard._formats.objects import Outline, Runs
from labelguard._model.facts import Canvas, OutlineFacts, Sketch
from labelguard._model.label_formats import LABEL_FORMATS
from labelguard._model.request import Request
from labelguard._rasters.raster import Array
from labelguard._rasters.sketches import REGIONS, sketch_of
from labelguard._rasters.small import SIDE

_DRAWN_SIDE = 2 * SIDE


def sketch_outlines(file: BinaryIO, request: Request, *canvases: Canvas) -> OutlineFacts:
    """Return a sketch of the label's objects on each image."""
    names = {canvas.name for canvas in canvases}
    outlines = outlines_by_image(LABEL_FORMATS[request.label_format], file, request, names)
    return OutlineFacts(tuple(_sketch(outlines.get(canvas.name, ()), canvas) for canvas in canvases))


def _sketch(outlines: Sequence[Outline], canvas: Canvas) -> Sketch | None:
    """Draw the objects that have a shape or, if none has, the boxes."""
    shaped = [outline for outline in outlines if not outline.is_box]
    drawing = Image.new("L", (_DRAWN_SIDE, _DRAWN_SIDE))
    pen = ImageDraw.Draw(drawing)
    regions: dict[object, int] = {}
    for outline in shaped or outlines:
        region = regions.setdefault(outline.stored, len(regions) % (REGIONS - 1) + 1)
        if outline.runs:
            drawing.paste(region, mask=Image.fromarray(_covered(outline.runs)))
            continue
        size = (1, 1) if outline.normalized else (canvas.width, canvas.height)
        for polygon in outline.polygons or [outline.points]:
            # Far outside the image, coordinates would overflow Pillow's integers.
            points = np.nan_to_num(np.reshape(polygon, (-1, 2)) / size).clip(-1, 2) * _DRAWN_SIDE - 0.5
            if len(points) > 1:
                pen.polygon(points.round().ravel().tolist(), region)
    return sketch_of((canvas.height, canvas.width), np.asarray(drawing)[np.newaxis], boxes=not shaped)


def _covered(runs: Runs) -> Array:
    """Return which cells of the drawing lie in every second run."""
    centers = (np.arange(_DRAWN_SIDE) + 0.5) / _DRAWN_SIDE
    places = np.floor(centers * runs.width)[:, np.newaxis] * runs.height + np.floor(centers * runs.height)
    ends = np.cumsum(runs.lengths, dtype=np.float64)
    return np.ascontiguousarray(np.searchsorted(ends, places, "right").T % 2 == 1)
