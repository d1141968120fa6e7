"""Detection labels drawn on their images, with the offending object in red."""

import io
from collections.abc import Mapping, Sequence

from PIL import Image, ImageDraw

from labelguard._formats import optional
from labelguard._formats.objects import Outline
from labelguard._model.colors import Color, class_color
from labelguard._model.dataset import Sample
from labelguard._model.facts import ROW_FLAG_BITS, NamedImage, ObjectFacts
from labelguard._model.request import Request
from labelguard._model.results import Finding, Picture
from labelguard._model.value_map import Status, Value
from labelguard._preview.canvas import MARK, SIDE, fitted, photo, photo_in, picture
from labelguard._rasters.readers.pillow import TURNS
from labelguard._storage import Store
from labelguard._survey import Survey

_BLANK = (225, 225, 225)
_DEFAULT_SIZE = (3, 4)
"""The height and width of the blank picture, where nothing gives the image's."""
_RING_RADIUS = 12
_MAX_NAME_LENGTH = 24
# More would cover the picture.
_MAX_OUTLINES = 500


def draw_boxes(
    store: Store, survey: Survey, sample: Sample, facts: ObjectFacts, findings: Sequence[Finding | None]
) -> list[tuple[Picture, ...]]:
    """Return the pictures for each finding. A label of many images is read once for all of them."""
    traits = survey.config.traits
    if traits.per_image:
        height, width = facts.shape or (0, 0)
        entries: list[NamedImage | None] = [NamedImage("", height, width) for _ in findings]
        paths = dict(zip([""], sample.images))
    else:
        entries = [_image_of(facts, finding, number) for number, finding in enumerate(findings)]
        paths = dict(zip(sample.image_names, sample.images))
    outlines, embedded = _read(store, survey, sample, {entry.name for entry in entries if entry})
    decoded = dict(zip(facts.stored, facts.decoded or facts.stored))
    drawn: list[tuple[Picture, ...]] = []
    for entry, finding in zip(entries, findings):
        if entry is None or not outlines.get(entry.name):
            drawn.append(())
            continue
        caption, image, size = _backdrop(store, survey, entry, paths.get(entry.name), embedded)
        place = _place_of(finding)
        # The offender comes last, so that it lies on top.
        ordered = sorted(outlines[entry.name], key=lambda outline: outline.place == place)
        if len(ordered) > _MAX_OUTLINES:
            caption += f" ({_MAX_OUTLINES} of {len(ordered):,} objects)"
        for outline in ordered[-_MAX_OUTLINES:]:
            _draw(image, outline, size, survey, decoded, offends=outline.place == place)
        drawn.append((picture(caption, image, "JPEG"),))
    return drawn


def _place_of(finding: Finding | None) -> Value | None:
    """Return the annotation id or the line that a finding points at."""
    if finding is None:
        return None
    if finding.annotation_id is None:
        return finding.line
    return finding.annotation_id


def _read(
    store: Store, survey: Survey, sample: Sample, names: set[str]
) -> tuple[dict[str, list[Outline]], bytes | None]:
    """Return the label's outlines on these images, and the image that it holds itself."""
    traits = survey.config.traits
    outlines = {}
    embedded = None
    with store.open(sample.label) as file:
        if read_outlines := optional(traits, "outlines"):
            outlines = read_outlines(file, Request.for_labels(survey.config, has_room=True), names)
        if not sample.images and (read_embedded := optional(traits, "embedded_image")):
            file.seek(0)
            embedded = read_embedded(file)
    return outlines, embedded


def _image_of(facts: ObjectFacts, finding: Finding | None, number: int) -> NamedImage | None:
    """Return the image that a finding is on or, without a finding, the sound image of this number."""
    if finding is None:
        flagged = {flaw.image for flaw in facts.flaws}
        marks = (mark >> ROW_FLAG_BITS for _, _, mark in facts.objects())
        good = [image for image in dict.fromkeys(marks) if image and image not in flagged]
        if number >= len(good):
            return None
        return facts.images[good[number] - 1]
    for _, place, mark in facts.objects():
        if place == finding.annotation_id:
            image = mark >> ROW_FLAG_BITS
            if not image:
                return None
            return facts.images[image - 1]
    return None


def _backdrop(
    store: Store, survey: Survey, entry: NamedImage, path: str | None, embedded: bytes | None
) -> tuple[str, Image.Image, tuple[int, int]]:
    """Return a caption, the picture to draw on, and the height and width that coordinates refer to."""
    size = (entry.height, entry.width)
    max_pixels = survey.config.max_pixels
    header = survey.headers.get(path or "")
    if path and header and (image := photo(store, path, max_pixels)):
        # Annotation tools show a photo turned upright.
        if header.orientation in TURNS:
            image = image.transpose(TURNS[header.orientation])
        if min(size) > 0:
            return path, image, size
        height, width = header.shape[:2]
        # Orientations 5 to 8 swap width and height.
        if header.orientation >= 5:
            height, width = width, height
        return path, image, (height, width)
    if min(size) <= 0:
        size = _DEFAULT_SIZE
    if embedded and (image := photo_in(io.BytesIO(embedded), max_pixels)):
        return "The image inside the label", image, size
    height, width = (max(1, SIDE * side // max(size)) for side in size)
    return (
        path or f"{entry.name or 'The image'} is not here",
        fitted(Image.new("RGB", (width, height), _BLANK)),
        size,
    )


def _draw(
    image: Image.Image,
    outline: Outline,
    size: tuple[int, int],
    survey: Survey,
    decoded: Mapping[Value, Value],
    *,
    offends: bool,
) -> None:
    """Draw one object and its class name. `size` is the height and width that pixel coordinates refer to."""
    height, width = size
    if outline.normalized:
        height = width = 1
    xs = [min(max(x / width, 0), 1) * (image.width - 1) for x in outline.points[0::2]]
    ys = [min(max(y / height, 0), 1) * (image.height - 1) for y in outline.points[1::2]]
    name, color = _name_and_color(outline.stored, survey, decoded)
    pen = ImageDraw.Draw(image)
    points = [*zip(xs, ys), (xs[0], ys[0])]
    if offends:
        pen.line(points, MARK, width=4)
        extent = max(max(xs) - min(xs), max(ys) - min(ys))
        if extent < _RING_RADIUS:
            ring = (xs[0] - _RING_RADIUS, ys[0] - _RING_RADIUS, xs[0] + _RING_RADIUS, ys[0] + _RING_RADIUS)
            pen.ellipse(ring, outline=MARK, width=3)
    else:
        pen.line(points, color, width=2)
    # Pillow's built-in font has only ASCII characters.
    name = name[:_MAX_NAME_LENGTH].encode("ascii", "replace").decode()
    corner = (min(xs) + 2, max(0, min(ys) - 12))
    pen.rectangle(pen.textbbox(corner, name), (0, 0, 0))
    pen.text(corner, name, (255, 255, 255))


def _name_and_color(stored: Value, survey: Survey, decoded: Mapping[Value, Value]) -> tuple[str, Color]:
    """Return the name and color of an object's class, or its stored value and red if that is no class."""
    value, status = survey.value_map.apply(decoded.get(stored, stored))
    if status is not Status.CLASS:
        return str(stored), MARK
    return survey.config.class_name(int(value)), class_color(int(value), survey.config.colors())
