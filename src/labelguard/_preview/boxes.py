"""Detection labels drawn on their images, with the offending object in red."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw

from labelguard._formats import optional
from labelguard._formats.objects import Outline
from labelguard._model.colors import class_color
from labelguard._model.dataset import Sample
from labelguard._model.facts import ROW_FLAG_BITS, NamedImage, ObjectFacts
from labelguard._model.request import Request
from labelguard._model.results import Finding, Picture
from labelguard._model.value_map import Status
from labelguard._preview.canvas import MARK, SIDE, fitted, photo, photo_in, picture
from labelguard._rasters.readers.pillow import TURNS
from labelguard._storage import Store
from labelguard._survey import Survey

_BLANK = (225, 225, 225)
_RING_RADIUS = 12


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
    drawn: list[tuple[Picture, ...]] = []
    for entry, finding in zip(entries, findings):
        if entry is None or not outlines.get(entry.name):
            drawn.append(())
            continue
        caption, image, size = _backdrop(store, survey, entry, paths.get(entry.name), embedded)
        place = None
        if finding:
            place = finding.line if finding.annotation_id is None else finding.annotation_id
        # The offender comes last, so that it lies on top.
        for outline in sorted(outlines[entry.name], key=lambda outline: outline.place == place):
            _draw(
                image,
                outline,
                (1, 1) if outline.normalized else size,
                survey,
                facts,
                offends=outline.place == place,
            )
        drawn.append((picture(caption, image, "JPEG"),))
    return drawn


def _read(
    store: Store, survey: Survey, sample: Sample, names: set[str]
) -> tuple[dict[str, list[Outline]], bytes | None]:
    """Return the label's outlines on these images, and the image that it holds itself."""
    traits = survey.config.traits
    outlines, embedded = {}, None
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
        return facts.images[good[number] - 1] if number < len(good) else None
    for _, place, mark in facts.objects():
        if place == finding.annotation_id:
            image = mark >> ROW_FLAG_BITS
            return facts.images[image - 1] if image else None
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
        height, width = header.shape[:2] if header.orientation < 5 else header.shape[1::-1]
        return path, image, size if min(size) > 0 else (height, width)
    if min(size) <= 0:
        size = (3, 4)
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
    unit: tuple[int, int],
    survey: Survey,
    facts: ObjectFacts,
    *,
    offends: bool,
) -> None:
    config, pen = survey.config, ImageDraw.Draw(image)
    xs = [min(max(x / unit[1], 0), 1) * (image.width - 1) for x in outline.points[0::2]]
    ys = [min(max(y / unit[0], 0), 1) * (image.height - 1) for y in outline.points[1::2]]
    decoded = dict(zip(facts.stored, facts.decoded or facts.stored)).get(outline.stored, outline.stored)
    value, status = survey.value_map.apply(decoded)
    legal = status is Status.CLASS
    color = class_color(int(value), config.colors()) if legal and not offends else MARK
    pen.line([*zip(xs, ys), (xs[0], ys[0])], color, 4 if offends else 2)
    if offends and max(max(xs) - min(xs), max(ys) - min(ys)) < _RING_RADIUS:
        pen.ellipse(
            (xs[0] - _RING_RADIUS, ys[0] - _RING_RADIUS, xs[0] + _RING_RADIUS, ys[0] + _RING_RADIUS),
            None,
            MARK,
            3,
        )
    # Pillow's built-in font has only these characters.
    name = (
        (config.class_name(int(value)) if legal else str(outline.stored))[:24]
        .encode("ascii", "replace")
        .decode()
    )
    corner = (min(xs) + 2, max(0, min(ys) - 12))
    pen.rectangle(pen.textbbox(corner, name), (0, 0, 0))
    pen.text(corner, name, (255, 255, 255))
