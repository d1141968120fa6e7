"""A mask in class colors, with its offending pixels marked so that a single one is easy to see."""

import math
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from labelguard._base.wording import position
from labelguard._model.dataset import Sample
from labelguard._model.facts import LabelFacts
from labelguard._model.results import Finding, Picture
from labelguard._preview.canvas import MARK, SIDE, fitted, picture
from labelguard._preview.masks import open_mask, plane_of_highest_value
from labelguard._preview.paint import has_classes, is_drawable, paint, stored_colors
from labelguard._preview.photos import photo
from labelguard._preview.planes import Plane, plane_through
from labelguard._rasters.raster import Array, Raster
from labelguard._storage import Store
from labelguard._survey import Survey

_ZOOM_RADIUS = 10
_ZOOM_FACTOR = 9
_RING_RADIUS = 14
_BAND_PIXELS = 1 << 20


def draw_bad_pixels(
    store: Store, survey: Survey, sample: Sample, facts: LabelFacts, finding: Finding
) -> tuple[Picture, ...]:
    """Return pictures of the image, the mask and its offending pixels. Some masks cannot be drawn."""
    if not is_drawable(facts):
        return ()
    point = finding.values[0].first if finding.values else None
    plane = plane_of_highest_value(facts)
    if point:
        plane = plane_through(facts.shape, facts.file_type, point)
    with open_mask(store, survey, sample, facts) as raster:
        colors, offending, zoom = _read(raster, survey, plane, point)

    pictures = []
    if sample.images and (image := photo(store, survey, sample.images[0], plane, facts.file_type)):
        pictures.append(picture("Image" + plane.caption, image, "JPEG"))
    mask = fitted(Image.fromarray(colors))
    if has_classes(facts.channels, survey):
        pictures.append(picture(f"Mask{plane.caption} in class colors; ignored is black", mask))
    else:
        pictures.append(picture(f"Mask{plane.caption} as stored", mask))
    if point:
        row, column = plane.of(point)
        scale = mask.width / plane.size[1]
        pictures.append(
            picture("Offending pixels", _marked(mask, offending, (column + 0.5) * scale, (row + 0.5) * scale))
        )
        close = Image.fromarray(zoom.repeat(_ZOOM_FACTOR, 0).repeat(_ZOOM_FACTOR, 1))
        pictures.append(picture(f"Around {position(point)}", close))
    return tuple(pictures)


def _read(
    raster: Raster, survey: Survey, plane: Plane, point: tuple[int, ...] | None
) -> tuple[Array, Array, Array]:
    """Return the colors and the offending pixels at a reduced size, and a close-up around the point."""
    height, width = plane.size
    step = math.ceil(max(height, width) / (2 * SIDE))
    colors = np.zeros((math.ceil(height / step), math.ceil(width / step), 3), np.uint8)
    offending = np.zeros(colors.shape[:2], bool)
    offsets = np.arange(-_ZOOM_RADIUS, _ZOOM_RADIUS + 1)
    zoom = np.full((len(offsets), len(offsets), 3), 255, np.uint8)
    center_row, center_column = plane.of(point or raster.shape)
    for top, left, part in _sections(raster, plane):
        if (sampled := part[-top % step :: step, -left % step :: step]).size:
            below = colors[math.ceil(top / step) :, math.ceil(left / step) :]
            below[: sampled.shape[0], : sampled.shape[1]] = _colors(sampled, raster, survey)
        if not point:
            continue
        if has_classes(raster.channels, survey):
            _mark_offending(offending, part, (top, left), step, raster, survey)
        rows = offsets + center_row - top
        columns = offsets + center_column - left
        row_inside = (rows >= 0) & (rows < part.shape[0])
        column_inside = (columns >= 0) & (columns < part.shape[1])
        if (around := part[np.ix_(rows[row_inside], columns[column_inside])]).size:
            zoom[np.ix_(row_inside, column_inside)] = _colors(around, raster, survey)
    return colors, offending, zoom


def _sections(raster: Raster, plane: Plane) -> Iterator[tuple[int, int, Array]]:
    """Yield the parts of the plane, each after its top row and its left column."""
    for origin, block in raster.blocks:
        index: list[slice | int] = []
        for fixed, start in zip(plane.place, origin):
            if fixed is None:
                index.append(slice(None))
            else:
                index.append(fixed - start)
        if all(isinstance(at, slice) or 0 <= at < length for at, length in zip(index, block.shape)):
            yield *plane.of(origin), block[tuple(index)]


def _colors(part: Array, raster: Raster, survey: Survey) -> Array:
    if has_classes(raster.channels, survey):
        return paint(part, raster, survey).colors
    return stored_colors(part)


def _mark_offending(
    offending: Array, part: Array, corner: tuple[int, int], step: int, raster: Raster, survey: Survey
) -> None:
    """Mark each cell of the reduced view in which a pixel of the part offends.

    Sampling would lose single pixels. So every run of equal pixels is judged, cut at the cells' borders.
    """
    top, left = corner
    band_height = max(1, _BAND_PIXELS // part.shape[1])
    for start in range(0, len(part), band_height):
        band = part[start : start + band_height]
        starts_run = np.ones(band.shape[:2], bool)
        starts_run[:, 1:] = np.atleast_3d(band[:, 1:] != band[:, :-1]).any(axis=2)
        starts_run[:, -left % step :: step] = True
        rows, columns = np.divmod(np.flatnonzero(starts_run), band.shape[1])
        wrong = paint(band[rows, columns][None], raster, survey).offending[0]
        offending[(rows[wrong] + start + top) // step, (columns[wrong] + left) // step] = True


def _marked(mask: Image.Image, offending: Array, x: float, y: float) -> Image.Image:
    """Return the mask faded to gray, with its offending pixels in red and a ring around (x, y)."""
    marks = Image.fromarray(offending.astype(np.uint8) * 255).resize(mask.size, Image.Resampling.BOX)
    marks = marks.point(lambda level: 255 if level else 0).filter(ImageFilter.MaxFilter(3))
    faded = mask.convert("L").point(lambda level: 165 + level // 3).convert("RGB")
    faded.paste(MARK, mask=marks)
    ring = (x - _RING_RADIUS, y - _RING_RADIUS, x + _RING_RADIUS, y + _RING_RADIUS)
    ImageDraw.Draw(faded).ellipse(ring, outline=(0, 0, 0), width=3)
    return faded
