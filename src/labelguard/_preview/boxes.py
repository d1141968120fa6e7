"""Detection labels drawn on their images, with the offending object in red."""

from collections.abc import Sequence
from importlib import import_module

from PIL import Image, ImageDraw

from labelguard._formats.objects import Outline
from labelguard._measure.files import MEASUREMENTS
from labelguard._model.colors import class_color
from labelguard._model.dataset import Sample
from labelguard._model.facts import ROW_FLAG_BITS, ObjectFacts
from labelguard._model.request import Request
from labelguard._model.results import Finding, Picture
from labelguard._model.value_map import Status
from labelguard._preview.canvas import MARK, SIDE, fitted, photo, picture
from labelguard._rasters.readers.pillow import TURNS
from labelguard._storage import Store
from labelguard._survey import Survey

_BLANK = (225, 225, 225)
_RING_RADIUS = 12


def draw_boxes(
    store: Store, survey: Survey, sample: Sample, facts: ObjectFacts, findings: Sequence[Finding | None]
) -> list[tuple[Picture, ...]]:
    """One entry for each finding. A COCO file is read once for all of them."""
    entries = [_image_entry(facts, finding, number) for number, finding in enumerate(findings)]
    request = Request.for_labels(survey.config, has_room=True)
    with store.open(sample.label) as file:
        reader = import_module(f"labelguard.{MEASUREMENTS[request.kind][0]}")
        outlines = reader.outlines(file, request, {entry[0] for entry in entries if entry})
    drawn: list[tuple[Picture, ...]] = []
    for entry, finding in zip(entries, findings):
        if entry is None or not outlines[entry[0]]:
            drawn.append(())
            continue
        name, size = entry[0], entry[1:]
        path = (
            survey.dataset.linked.get(sample.label, {}).get(name) if name else next(iter(sample.images), None)
        )
        image, size = _backdrop(store, survey, path, size)
        unit = (1, 1) if facts.file_type == "YOLO" else size
        place = finding and (finding.line if finding.annotation_id is None else finding.annotation_id)
        for outline in sorted(outlines[name], key=lambda outline: outline.place == place):
            _draw(image, outline, unit, survey, facts, offends=outline.place == place)
        drawn.append((picture(path or f"{name or 'The image'} is not here", image, "JPEG"),))
    return drawn


def _image_entry(facts: ObjectFacts, finding: Finding | None, number: int) -> tuple[str, int, int] | None:
    """The image's name in the file, and the size that the file gives it."""
    if facts.file_type != "COCO":
        height, width = facts.shape or (0, 0)
        return "", height, width
    if finding is None:
        flagged = {flaw.image for flaw in facts.flaws}
        marks = (mark >> ROW_FLAG_BITS for _, _, mark in facts.objects())
        good = [image for image in dict.fromkeys(marks) if image and image not in flagged]
        return facts.images[good[number] - 1] if number < len(good) else None
    image = next(
        (mark >> ROW_FLAG_BITS for _, place, mark in facts.objects() if place == finding.annotation_id), 0
    )
    return facts.images[image - 1] if image else None


def _backdrop(
    store: Store, survey: Survey, path: str | None, size: tuple[int, int]
) -> tuple[Image.Image, tuple[int, int]]:
    header = survey.headers.get(path or "")
    image = photo(store, path, survey.config.max_pixels) if path and header else None
    if image is None or header is None:
        size = size if min(size) > 0 else (3, 4)
        return fitted(
            Image.new(
                "RGB", (max(1, SIDE * size[1] // max(size)), max(1, SIDE * size[0] // max(size))), _BLANK
            )
        ), size
    # Annotation tools show a photo turned upright.
    if header.orientation in TURNS:
        image = image.transpose(TURNS[header.orientation])
    height, width = header.shape[:2] if header.orientation < 5 else header.shape[1::-1]
    return image, size if min(size) > 0 else (height, width)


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
