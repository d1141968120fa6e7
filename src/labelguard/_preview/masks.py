"""A mask in class colors, with its offending pixels marked so that a single one is easy to see."""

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
_ZOOM_RADIUS, _ZOOM_FACTOR = 10, 9
_RING_RADIUS = 14


def draw_mask(
    store: Store, survey: Survey, sample: Sample, facts: LabelFacts, finding: Finding | None
) -> tuple[Picture, ...]:
    config = survey.config
    in_color = can_be_color(facts.channels, facts.dtype) and not (facts.form.one_hot or facts.form.doubtful)
    if len(facts.shape) < 2 or (facts.channels > 1 and not in_color):
        return ()
    point = finding.values[0].first if finding and finding.values else None
    # In a sound volume, a slice with the highest class shows more than one from the middle.
    telling = facts.unravel(facts.firsts[-1]) if facts.stored else None
    plane = canvas.plane_through(facts.shape, facts.file_type, point or telling)
    with open_sample(store, sample.label) as file:
        request = Request.for_labels(config, has_room=True).like(facts.form)
        colors, faults, zoom = _read(open_raster(file, request), survey, plane, point)

    where = "" if len(plane) == 2 else " at [" + ", ".join(":" if i is None else str(i) for i in plane) + "]"
    pictures = []
    if sample.images and (image := canvas.photo(store, sample.images[0], config.max_pixels, facts, plane)):
        pictures.append(picture("Image" + where, image, "JPEG"))
    mask = fitted(Image.fromarray(colors))
    as_stored = facts.channels > 1 and config.read_as == "raw"
    pictures.append(
        picture(f"Mask{where} " + ("as stored" if as_stored else "in class colors; ignored is black"), mask)
    )
    if point:
        row, column = in_plane(point, plane)
        scale = mask.width / in_plane(facts.shape, plane)[1]
        pictures.append(
            picture("Offending pixels", _marked(mask, faults, (column + 0.5) * scale, (row + 0.5) * scale))
        )
        close = Image.fromarray(zoom.repeat(_ZOOM_FACTOR, 0).repeat(_ZOOM_FACTOR, 1))
        pictures.append(picture(f"Around {position(point)}", close))
    return tuple(pictures)


def _read(
    raster: Raster, survey: Survey, plane: Plane, point: tuple[int, ...] | None
) -> tuple[Array, Array, Array]:
    """The colors and the faults at a reduced size, and the colors around the point at full size."""
    height, width = in_plane(raster.shape, plane)
    step = canvas.step_for(height, width)
    colors = np.zeros((-(-height // step), -(-width // step), 3), np.uint8)
    faults = np.zeros(colors.shape[:2], bool)
    zoom = np.full((2 * _ZOOM_RADIUS + 1,) * 2 + (3,), 255, np.uint8)
    around = [
        np.arange(-_ZOOM_RADIUS, _ZOOM_RADIUS + 1) + center
        for center in in_plane(point or raster.shape, plane)
    ]
    for top, left, part in canvas.sections(raster, plane):
        painted, wrong = _paint(part, raster, survey)
        canvas.paste_sampled(colors, painted, top, left, step)
        # Sampling would lose single pixels.
        rows, columns = np.nonzero(wrong)
        faults[(rows + top) // step, (columns + left) // step] = True
        rows, columns = around[0] - top, around[1] - left
        inside = (rows >= 0) & (rows < len(part)), (columns >= 0) & (columns < part.shape[1])
        zoom[np.ix_(*inside)] = painted[np.ix_(rows[inside[0]], columns[inside[1]])]
    return colors, faults, zoom


def _paint(part: Array, raster: Raster, survey: Survey) -> tuple[Array, Array]:
    config = survey.config
    if raster.channels > 1 and config.read_as == "raw":
        shown = part[..., :3] if raster.channels > 2 else part[..., [0, 0, 0]]
        # Ids saved as gray would look black.
        return shown * np.uint8(255 // max(1, int(shown.max()))), np.zeros(part.shape[:2], bool)
    decode = decoder_for(config.read_as, raster.file_type, raster.dtype, raster.channels, raster.palette)
    declared = config.colors()

    def appearance(stored: Value) -> tuple[Color, bool]:
        value, status = survey.value_map.apply(decode(stored) if decode else stored)
        if status is Status.CLASS:
            return class_color(int(value), declared), False
        return (_IGNORED, False) if status is Status.IGNORED else (MARK, True)

    ids = (
        packed_colors(part)
        if raster.channels > 1
        else part.view(np.uint8) != 0
        if part.dtype == bool
        else part
    )
    values, places = np.unique(ids.ravel(), return_inverse=True)
    colors, wrong = zip(*map(appearance, plain_values(values)))
    places = places.reshape(ids.shape)
    return np.array(colors, np.uint8)[places], np.array(wrong)[places]


def _marked(mask: Image.Image, faults: Array, x: float, y: float) -> Image.Image:
    marks = Image.fromarray(faults.astype(np.uint8) * 255).resize(mask.size, Image.Resampling.BOX)
    marks = marks.point(lambda level: 255 * bool(level)).filter(ImageFilter.MaxFilter(3))
    faded = mask.convert("L").point(lambda level: 165 + level // 3).convert("RGB")
    faded.paste(MARK, mask=marks)
    ring = (x - _RING_RADIUS, y - _RING_RADIUS, x + _RING_RADIUS, y + _RING_RADIUS)
    ImageDraw.Draw(faded).ellipse(ring, outline=(0, 0, 0), width=3)
    return faded
