"""A mask in class colors, with its offending pixels marked so that a single one is easy to see."""

import math

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from labelguard._base.wording import position
from labelguard._model.colors import Color, class_color
from labelguard._model.dataset import Sample
from labelguard._model.facts import LabelFacts
from labelguard._model.request import Request
from labelguard._model.results import Finding, Picture
from labelguard._model.shapes import can_be_color
from labelguard._model.value_map import Status, Value
from labelguard._preview import canvas
from labelguard._preview.canvas import MARK, Plane, fitted, in_plane, picture
from labelguard._rasters.decoders import decoder_for
from labelguard._rasters.detached import open_sample
from labelguard._rasters.histogram import packed_colors, plain_values
from labelguard._rasters.raster import Array, Raster
from labelguard._rasters.readers import open_raster
from labelguard._storage import Store
from labelguard._survey import Survey

_IGNORED = (0, 0, 0)
_ZOOM_RADIUS = 10
_ZOOM_FACTOR = 9
_RING_RADIUS = 14
_BAND_PIXELS = 1 << 20


def draw_mask(
    store: Store, survey: Survey, sample: Sample, facts: LabelFacts, finding: Finding | None
) -> tuple[Picture, ...]:
    """Return pictures of the image, the mask and its offending pixels. Some masks cannot be drawn."""
    config = survey.config
    if not _is_drawable(facts):
        return ()
    point = None
    if finding and finding.values:
        point = finding.values[0].first
    plane = _plane_to_show(facts, point)
    with open_sample(store, sample.label) as file:
        request = Request.for_labels(config, has_room=True).like(facts.form)
        colors, offending, zoom = _read(open_raster(file, request), survey, plane, point)

    where = _slice_caption(plane)
    pictures = []
    if sample.images and (image := canvas.photo(store, sample.images[0], config.max_pixels, facts, plane)):
        pictures.append(picture("Image" + where, image, "JPEG"))
    mask = fitted(Image.fromarray(colors))
    if facts.channels > 1 and config.read_as == "raw":
        pictures.append(picture(f"Mask{where} as stored", mask))
    else:
        pictures.append(picture(f"Mask{where} in class colors; ignored is black", mask))
    if point:
        row, column = in_plane(point, plane)
        scale = mask.width / in_plane(facts.shape, plane)[1]
        pictures.append(
            picture("Offending pixels", _marked(mask, offending, (column + 0.5) * scale, (row + 0.5) * scale))
        )
        close = Image.fromarray(zoom.repeat(_ZOOM_FACTOR, 0).repeat(_ZOOM_FACTOR, 1))
        pictures.append(picture(f"Around {position(point)}", close))
    return tuple(pictures)


def _is_drawable(facts: LabelFacts) -> bool:
    """True if the mask has a plane to show, with one channel or with channels that are colors."""
    in_color = can_be_color(facts.channels, facts.dtype) and not (facts.form.one_hot or facts.form.doubtful)
    return len(facts.shape) >= 2 and (facts.channels <= 1 or in_color)


def _plane_to_show(facts: LabelFacts, point: tuple[int, ...] | None) -> Plane:
    if not point and facts.stored:
        # In a sound volume, a slice with the highest class shows more than one from the middle.
        point = facts.unravel(facts.firsts[-1])
    return canvas.plane_through(facts.shape, facts.file_type, point)


def _slice_caption(plane: Plane) -> str:
    """Return words such as ` at [:, :, 12]` for a slice of a volume, and nothing for a flat mask."""
    if len(plane) == 2:
        return ""
    indexes = [":" if index is None else str(index) for index in plane]
    return f" at [{', '.join(indexes)}]"


def _read(
    raster: Raster, survey: Survey, plane: Plane, point: tuple[int, ...] | None
) -> tuple[Array, Array, Array]:
    """Return the colors and the offending pixels at a reduced size, and a close-up around the point."""
    height, width = in_plane(raster.shape, plane)
    step = canvas.step_for(height, width)
    colors = np.zeros((math.ceil(height / step), math.ceil(width / step), 3), np.uint8)
    offending = np.zeros(colors.shape[:2], bool)
    offsets = np.arange(-_ZOOM_RADIUS, _ZOOM_RADIUS + 1)
    zoom = np.full((len(offsets), len(offsets), 3), 255, np.uint8)
    center_row, center_column = in_plane(point or raster.shape, plane)
    for top, left, part in canvas.sections(raster, plane):
        if (sampled := part[-top % step :: step, -left % step :: step]).size:
            row, column = math.ceil(top / step), math.ceil(left / step)
            canvas.paste_sampled(colors, _paint(sampled, raster, survey)[0], row, column, 1)
        if not point:
            continue
        _mark_offending(offending, part, (top, left), step, raster, survey)
        rows = offsets + center_row - top
        columns = offsets + center_column - left
        row_inside = (rows >= 0) & (rows < part.shape[0])
        column_inside = (columns >= 0) & (columns < part.shape[1])
        if (around := part[np.ix_(rows[row_inside], columns[column_inside])]).size:
            zoom[np.ix_(row_inside, column_inside)] = _paint(around, raster, survey)[0]
    return colors, offending, zoom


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
        wrong = _paint(band[rows, columns][None], raster, survey)[1][0]
        offending[(rows[wrong] + start + top) // step, (columns[wrong] + left) // step] = True


def _paint(part: Array, raster: Raster, survey: Survey) -> tuple[Array, Array]:
    """Return the color of each pixel of the part, and whether the pixel offends."""
    config = survey.config
    if raster.channels > 1 and config.read_as == "raw":
        if raster.channels > 2:
            shown = part[..., :3]
        else:
            shown = part[..., [0, 0, 0]]
        # Ids saved as gray would look black.
        return shown * np.uint8(255 // max(1, int(shown.max()))), np.zeros(part.shape[:2], bool)
    decode = decoder_for(
        config.read_as, raster.file_type, raster.dtype, raster.channels, raster.palette, raster.gamma
    )
    declared = config.colors()

    def appearance(stored: Value) -> tuple[Color, bool]:
        if decode:
            stored = decode(stored)
        value, status = survey.value_map.apply(stored)
        if status is Status.CLASS:
            return class_color(int(value), declared), False
        if status is Status.IGNORED:
            return _IGNORED, False
        return MARK, True

    if raster.channels > 1:
        ids = packed_colors(part)
    elif part.dtype == bool:
        # A true byte may be any number but 0.
        ids = part.view(np.uint8) != 0
    else:
        ids = part
    values, places = np.unique(ids.ravel(), return_inverse=True)
    colors, wrong = zip(*map(appearance, plain_values(values)))
    places = places.reshape(ids.shape)
    return np.array(colors, np.uint8)[places], np.array(wrong)[places]


def _marked(mask: Image.Image, offending: Array, x: float, y: float) -> Image.Image:
    """Return the mask faded to gray, with its offending pixels in red and a ring around (x, y)."""
    marks = Image.fromarray(offending.astype(np.uint8) * 255).resize(mask.size, Image.Resampling.BOX)
    marks = marks.point(lambda level: 255 if level else 0).filter(ImageFilter.MaxFilter(3))
    faded = mask.convert("L").point(lambda level: 165 + level // 3).convert("RGB")
    faded.paste(MARK, mask=marks)
    ring = (x - _RING_RADIUS, y - _RING_RADIUS, x + _RING_RADIUS, y + _RING_RADIUS)
    ImageDraw.Draw(faded).ellipse(ring, outline=(0, 0, 0), width=3)
    return faded
