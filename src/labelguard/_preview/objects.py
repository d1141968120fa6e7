"""The objects of one image as layers over it."""

import io
import threading
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from labelguard._formats import optional, outlines_by_image
from labelguard._formats.objects import Outline, Runs, area_of, sides_of, whole_image
from labelguard._model.alignment import Pair
from labelguard._model.dataset import Sample
from labelguard._model.facts import ObjectFacts
from labelguard._model.request import Request
from labelguard._model.turns import AS_STORED, EXIF_TURNS, Turn
from labelguard._model.value_map import Value
from labelguard._preview.canvas import MARK, RING_RADIUS, Frame, draw_ring, frame_for
from labelguard._preview.layers import Move, as_layer, borders
from labelguard._preview.paint import Repaired, swatch_of
from labelguard._preview.photos import photo, photo_in
from labelguard._rasters.raster import Array
from labelguard._storage import Storage
from labelguard._survey import Survey

# More would cover the picture.
_MAX_OUTLINES = 500
_DEFAULT_SIZE = (3, 4)
"""The height and width of the picture, where nothing gives the image's."""
_MAX_NAME_LENGTH = 24
_FONT_SIZE = 15
_NAME_HEIGHT = 20
_DOT_RADIUS = 4
# A layer's first colors are the grays of the names. The next is that of offenders, and the classes follow.
_GRAYS = [(level, level, level) for level in range(0, 256, 17)]
_WHITE = len(_GRAYS)
_RED = _WHITE + 1

_Contents = tuple[Mapping[str, Sequence[Outline]], Image.Image | None]
"""A label's objects by the name of their image, and the image that it holds itself if it has no other."""


class ObjectReader:
    """Reads the objects of some pairs. A label of many images is read once for all of them."""

    def __init__(self, store: Storage, survey: Survey, pairs: Sequence[Pair]) -> None:
        self.store = store
        self.survey = survey
        self._pairs = pairs
        self._known: dict[str, _Contents] = {}
        self._lock = threading.Lock()

    def contents(self, sample: Sample) -> _Contents:
        with self._lock:
            if sample.label not in self._known:
                self._known[sample.label] = self._read(sample)
            return self._known[sample.label]

    def _read(self, sample: Sample) -> _Contents:
        if sample.class_name:
            return {"": [whole_image(sample.class_name)]}, None
        if not sample.label:
            return {}, None
        config = self.survey.config
        names = {pair.image_name for pair in self._pairs if pair.sample.label == sample.label}
        embedded = None
        with self.store.open(sample.label) as file:
            outlines = outlines_by_image(
                config.traits, file, Request.for_labels(config, has_room=True), names
            )
            if not sample.images and (read_embedded := optional(config.traits, "embedded_image")):
                file.seek(0)
                embedded = photo_in(io.BytesIO(read_embedded(file) or b""), config.max_pixels)
        return outlines, embedded


class ObjectLabel:
    """The objects of one image. Boxes are outlined, and other shapes are filled too."""

    def __init__(
        self, reader: ObjectReader, pair: Pair, facts: ObjectFacts, repaired: Repaired | None = None
    ) -> None:
        self._reader = reader
        survey = reader.survey
        by_image, self._embedded = reader.contents(pair.sample)
        self.outlines = by_image.get(pair.image_name, ())
        self.size = _coordinate_size(survey, facts, pair)
        decoded = dict(zip(facts.stored, facts.decoded or facts.stored))
        self._swatches = {}
        for stored in dict.fromkeys(outline.stored for outline in self.outlines):
            received = (repaired or {}).get(stored) or survey.value_map.apply(decoded.get(stored, stored))
            self._swatches[stored] = swatch_of(*received, survey)
        self.swatches = set(self._swatches.values())
        self._colors = [*_GRAYS, MARK, *(swatch.color for swatch in self._swatches.values())]
        self.notes = []
        if not self.outlines:
            self.notes.append("No objects.")
        if len(self.outlines) > _MAX_OUTLINES:
            self.notes.append(f"{_MAX_OUTLINES} of {len(self.outlines):,} objects.")
        if self._embedded:
            self.notes.append("The image inside the label.")

    def backdrop(self, path: str, turn: Turn | None = None) -> Image.Image | None:
        return self._embedded or photo(self._reader.store, self._reader.survey, path)

    def in_plane(self, turn: Turn) -> Turn:
        return turn

    def layers(self, move: Move, proportions: Frame, opacity: int = 255) -> tuple[Image.Image, Image.Image]:
        frame = frame_for(*proportions)
        areas, lines = (Image.new("I", frame[::-1]) for _ in range(2))
        area_pen, line_pen = ImageDraw.Draw(areas), ImageDraw.Draw(lines)
        colors = {stored: number for number, stored in enumerate(self._swatches, _RED + 1)}
        # Small objects are drawn last, so that a wall does not hide its windows.
        shown = sorted(self.outlines[:_MAX_OUTLINES], key=lambda one: -area_of(sides_of(one.points)))
        for outline in shown:
            color = colors[outline.stored]
            if outline.runs:
                covered = move.pixels(_covered(outline.runs, move.turn.shape_after(frame)))
                areas.paste(color, mask=Image.fromarray(covered))
                lines.paste(color, mask=Image.fromarray(borders(covered)))
                continue
            is_box = outline.is_box
            for polygon in outline.polygons or [outline.points]:
                points = self._placed(outline, polygon, move, frame).ravel().tolist()
                line_pen.line(points + points[:2], color, width=3)
                if not is_box and len(points) > 2:
                    area_pen.polygon(points, color)
        for outline in shown:
            if outline.keypoints:
                _draw_dots(
                    lines, self._placed(outline, outline.keypoints, move, frame), colors[outline.stored]
                )
        # A name on every object would hide the image, so the largest of each class gets one.
        for outline in {one.stored: one for one in reversed(shown)}.values():
            self._write_name(lines, outline, self._placed(outline, outline.points, move, frame))
        return as_layer(np.asarray(areas), self._colors, opacity), as_layer(np.asarray(lines), self._colors)

    def marks(self, places: Collection[Value], frame: Frame) -> Image.Image:
        """Return a layer with the objects at these lines or ids in red. What lies outside is on its edge."""
        layer = Image.new("I", frame[::-1])
        marked = [one for one in self.outlines if one.place in places or one.box_place in places]
        for outline in marked[:_MAX_OUTLINES]:
            points, keypoints = (
                self._placed(outline, numbers, Move(), frame).clip(0, np.subtract(layer.size, 1))
                for numbers in (outline.points, outline.keypoints)
            )
            ImageDraw.Draw(layer).line([*points.flat, *points[0]], _RED, width=6)
            if np.ptp(points, axis=0).max() < RING_RADIUS:
                draw_ring(layer, points[0, 0], points[0, 1], _RED)
            _draw_dots(layer, keypoints, _RED)
            self._write_name(layer, outline, points)
        return as_layer(np.asarray(layer), self._colors)

    def _placed(self, outline: Outline, polygon: Sequence[float], move: Move, frame: Frame) -> Array:
        """Return the x and y of each point in the picture."""
        size = (1, 1) if outline.normalized else self.size
        fractions = np.nan_to_num(np.reshape(polygon, (-1, 2))[:, ::-1] / np.array(size, float))
        # Far outside the image, coordinates would overflow Pillow's integers.
        points = move.points(fractions.clip(-1, 2)) * frame - 0.5
        return np.asarray(points[:, ::-1].round())

    def _write_name(self, layer: Image.Image, outline: Outline, points: Array) -> None:
        """Write an object's class above its corner, or its stored value if that is no class."""
        swatch = self._swatches[outline.stored]
        tag = _name_tag(str(outline.stored) if swatch.class_id is None else swatch.name)
        left, top = map(int, points.min(axis=0))
        layer.paste(
            tag, (max(0, min(left, layer.width - tag.width)), max(0, min(top, layer.height) - tag.height))
        )


def _coordinate_size(survey: Survey, facts: ObjectFacts, pair: Pair) -> Frame:
    """Return the height and width that coordinates refer to: as declared, or else the upright image's."""
    shape = facts.shape
    if pair.image_name:
        shape = next(((one.height, one.width) for one in facts.images if one.name == pair.image_name), ())
    header = survey.headers.get(pair.image)
    if (not shape or min(shape) <= 0) and header:
        shape = EXIF_TURNS.get(header.orientation, AS_STORED).shape_after(header.shape)
    if not shape or min(shape) <= 0:
        return _DEFAULT_SIZE
    return shape[0], shape[1]


@lru_cache(_MAX_OUTLINES)
def _name_tag(name: str) -> Image.Image:
    """Return a name in white on black, as numbers of a layer's grays."""
    # Pillow's built-in font has only ASCII characters.
    name = name[:_MAX_NAME_LENGTH].encode("ascii", "replace").decode()
    font = ImageFont.load_default(_FONT_SIZE)
    tag = Image.new("L", (round(font.getlength(name)) + 2, _NAME_HEIGHT))
    ImageDraw.Draw(tag).text((1, 0), name, 255, font)
    return tag.point(lambda level: 1 + level * len(_GRAYS) // 256)


def _draw_dots(layer: Image.Image, points: Array, color: int) -> None:
    pen = ImageDraw.Draw(layer)
    for x, y in points.tolist():
        pen.ellipse((x - _DOT_RADIUS, y - _DOT_RADIUS, x + _DOT_RADIUS, y + _DOT_RADIUS), color, _WHITE)


def _covered(runs: Runs, frame: tuple[int, ...]) -> Array:
    """Return which pixels of a picture lie in every second run."""
    rows, columns = (
        np.floor((np.arange(length) + 0.5) / length * side)
        for length, side in zip(frame, (runs.height, runs.width))
    )
    places = columns[:, np.newaxis] * runs.height + rows
    return np.asarray(np.searchsorted(np.cumsum(runs.lengths, dtype=np.float64), places, "right").T % 2 == 1)
