"""The objects of one image as layers over it."""

import io
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from labelguard._formats import optional, outlines_by_image
from labelguard._formats.objects import Outline, Runs, whole_image
from labelguard._model.alignment import Pair
from labelguard._model.config import Color
from labelguard._model.dataset import Sample
from labelguard._model.facts import ObjectFacts
from labelguard._model.request import Request
from labelguard._model.results import Swatch
from labelguard._model.turns import AS_STORED, EXIF_TURNS, Turn
from labelguard._model.value_map import Value
from labelguard._preview.layers import Frame, Move, borders
from labelguard._preview.paint import Received, swatch_of
from labelguard._preview.photos import photo, photo_in
from labelguard._rasters.raster import Array
from labelguard._storage import Store
from labelguard._survey import Survey

# More would cover the picture.
MAX_OUTLINES = 500
INSIDE_THE_LABEL = "The image inside the label"

_DEFAULT_SIZE = (3, 4)
"""The height and width of the picture, where nothing gives the image's."""
_MAX_NAME_LENGTH = 24
_FONT_SIZE = 15
_NAME_HEIGHT = 20
_DOT_RADIUS = 4


class Contents(NamedTuple):
    """What a label file holds to draw."""

    outlines: Mapping[str, Sequence[Outline]]
    """By the name that the label gives their image, which is empty in a label of one image."""
    embedded: Image.Image | None
    """The image that the label holds itself, if it has no other."""


def read_contents(store: Store, survey: Survey, sample: Sample, names: Collection[str]) -> Contents:
    if sample.class_name:
        return Contents({"": [whole_image(sample.class_name)]}, None)
    traits = survey.config.traits
    embedded = None
    with store.open(sample.label) as file:
        outlines = outlines_by_image(traits, file, Request.for_labels(survey.config, has_room=True), names)
        if not sample.images and (read_embedded := optional(traits, "embedded_image")):
            file.seek(0)
            embedded = photo_in(io.BytesIO(read_embedded(file) or b""), survey.config.max_pixels)
    return Contents(outlines, embedded)


def coordinate_size(survey: Survey, facts: ObjectFacts, name: str, path: str) -> Frame:
    """Return the height and width that coordinates refer to: as declared, or else the upright image's."""
    shape = facts.shape
    if name:
        shape = next(((image.height, image.width) for image in facts.images if image.name == name), ())
    header = survey.headers.get(path)
    if (not shape or min(shape) <= 0) and header:
        shape = EXIF_TURNS.get(header.orientation, AS_STORED).shape_after(header.shape)
    if not shape or min(shape) <= 0:
        return _DEFAULT_SIZE
    return shape[0], shape[1]


def image_names_by_place(facts: ObjectFacts) -> dict[object, str]:
    """Return the name of the image that each object is on, in a label of many images."""
    return {place: name for name, objects in facts.by_image().items() for _, place in objects}


def swatches_by_value(
    facts: ObjectFacts, outlines: Sequence[Outline], survey: Survey, repaired: Received | None = None
) -> dict[Value, Swatch]:
    """Return the swatch of each value that these outlines store."""
    decoded = dict(zip(facts.stored, facts.decoded or facts.stored))
    swatches = {}
    for stored in {outline.stored for outline in outlines}:
        received = (repaired or {}).get(stored) or survey.value_map.apply(decoded.get(stored, stored))
        swatches[stored] = swatch_of(*received, survey)
    return swatches


def write_name(image: Image.Image, stored: Value, swatch: Swatch, left: float, top: float) -> None:
    """Write an object's class above its corner, or its stored value if that is no class."""
    name = str(stored) if swatch.class_id is None else swatch.name
    # Pillow's built-in font has only ASCII characters.
    name = name[:_MAX_NAME_LENGTH].encode("ascii", "replace").decode()
    font = ImageFont.load_default(_FONT_SIZE)
    tag = Image.new("L", (round(font.getlength(name)) + 2, _NAME_HEIGHT))
    ImageDraw.Draw(tag).text((1, 0), name, 255, font)
    x = max(0, min(round(left), image.width - tag.width))
    y = max(0, min(round(top), image.height) - tag.height)
    # Few grays leave room for the classes in a palette.
    image.paste(ImageOps.posterize(tag, 4), (x, y))


def draw_keypoints(pen: ImageDraw.ImageDraw, points: Iterable[Sequence[float]], color: Color) -> None:
    for x, y in points:
        pen.ellipse((x - _DOT_RADIUS, y - _DOT_RADIUS, x + _DOT_RADIUS, y + _DOT_RADIUS), color, "white")


class ObjectLabel:
    """The objects of one image. Boxes are outlined, and other shapes are filled too."""

    def __init__(
        self,
        store: Store,
        survey: Survey,
        pair: Pair,
        facts: ObjectFacts,
        contents: Contents,
        received: Received | None = None,
    ) -> None:
        self._store = store
        self._survey = survey
        self._embedded = contents.embedded
        outlines = contents.outlines.get(pair.image_name, ())
        # Small objects are drawn last, so that a wall does not hide its windows.
        self._outlines = sorted(outlines[:MAX_OUTLINES], key=_extent, reverse=True)
        self._by_value = swatches_by_value(facts, self._outlines, survey, received)
        self.size = coordinate_size(survey, facts, pair.image_name, pair.image)
        self.swatches = set(self._by_value.values())
        self.notes = []
        if not outlines:
            self.notes.append("No objects.")
        if len(outlines) > MAX_OUTLINES:
            self.notes.append(f"{MAX_OUTLINES} of {len(outlines):,} objects.")
        if contents.embedded:
            self.notes.append(f"{INSIDE_THE_LABEL}.")

    def backdrop(self, path: str, turn: Turn | None) -> Image.Image | None:
        return self._embedded or photo(self._store, self._survey, path)

    def in_plane(self, turn: Turn) -> Turn:
        return turn

    def layers(self, move: Move, frame: Frame) -> tuple[Image.Image, Image.Image]:
        areas, lines = (Image.new("RGBA", frame[::-1]) for _ in range(2))
        area_pen, line_pen = ImageDraw.Draw(areas), ImageDraw.Draw(lines)
        corners: dict[Value, Array] = {}
        for outline in self._outlines:
            color = self._by_value[outline.stored].color
            corners.setdefault(outline.stored, self._placed(outline, outline.points, move, frame).min(axis=0))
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
        for outline in self._outlines:
            if outline.keypoints:
                points = self._placed(outline, outline.keypoints, move, frame).tolist()
                draw_keypoints(line_pen, points, self._by_value[outline.stored].color)
        # A name on every object would hide the image, so the first of each class gets one.
        for stored, (left, top) in corners.items():
            write_name(lines, stored, self._by_value[stored], left, top)
        return areas, lines

    def _placed(self, outline: Outline, polygon: Sequence[float], move: Move, frame: Frame) -> Array:
        """Return the x and y of each point in the picture."""
        size = (1, 1) if outline.normalized else self.size
        fractions = np.nan_to_num(np.reshape(polygon, (-1, 2))[:, ::-1] / np.array(size, float))
        # Far outside the image, coordinates would overflow Pillow's integers.
        points = move.points(fractions.clip(-1, 2)) * frame - 0.5
        return np.asarray(points[:, ::-1].round())


def _extent(outline: Outline) -> float:
    """Return the area of an object's box."""
    xs, ys = outline.points[0::2], outline.points[1::2]
    return (max(xs) - min(xs)) * (max(ys) - min(ys))


def _covered(runs: Runs, frame: tuple[int, ...]) -> Array:
    """Return which pixels of a picture lie in every second run."""
    rows, columns = (
        np.floor((np.arange(length) + 0.5) / length * side)
        for length, side in zip(frame, (runs.height, runs.width))
    )
    places = columns[:, np.newaxis] * runs.height + rows
    return np.asarray(np.searchsorted(np.cumsum(runs.lengths, dtype=np.float64), places, "right").T % 2 == 1)
