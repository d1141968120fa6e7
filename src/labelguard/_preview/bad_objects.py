"""Detection labels drawn on their images, with the offending object in red."""

from collections.abc import Sequence

from PIL import Image, ImageDraw

from labelguard._formats.objects import Outline
from labelguard._model.dataset import Sample
from labelguard._model.facts import ObjectFacts
from labelguard._model.results import Finding, Picture, Swatch, place_of
from labelguard._preview.canvas import MARK, frame_for, picture
from labelguard._preview.layers import Frame
from labelguard._preview.objects import (
    INSIDE_THE_LABEL,
    MAX_OUTLINES,
    coordinate_size,
    draw_keypoints,
    image_names_by_place,
    read_contents,
    swatches_by_value,
    write_name,
)
from labelguard._preview.photos import photo
from labelguard._storage import Store
from labelguard._survey import Survey

_BLANK = (225, 225, 225)
_RING_RADIUS = 12


def draw_bad_objects(
    store: Store, survey: Survey, sample: Sample, facts: ObjectFacts, findings: Sequence[Finding]
) -> list[tuple[Picture, ...]]:
    """Return the pictures for each finding. A label of many images is read once for all of them."""
    names: list[str | None] = ["" for _ in findings]
    if not survey.config.traits.per_image:
        by_place = image_names_by_place(facts)
        names = [by_place.get(place_of(finding)) for finding in findings]
    paths = dict(zip(sample.image_names or [""], sample.images))
    outlines, embedded = read_contents(store, survey, sample, {name for name in names if name is not None})
    drawn: list[tuple[Picture, ...]] = []
    for name, finding in zip(names, findings):
        if name is None or not outlines.get(name):
            drawn.append(())
            continue
        path = paths.get(name, "")
        size = coordinate_size(survey, facts, name, path)
        caption = path or f"{name or 'The image'} is not here"
        image = photo(store, survey, path) or Image.new("RGB", frame_for(*size)[::-1], _BLANK)
        if embedded:
            caption, image = INSIDE_THE_LABEL, embedded.copy()
        place = place_of(finding)
        # The offender comes last, so that it lies on top.
        ordered = sorted(outlines[name], key=lambda outline: outline.is_at(place))
        if len(ordered) > MAX_OUTLINES:
            caption += f" ({MAX_OUTLINES} of {len(ordered):,} objects)"
        shown = ordered[-MAX_OUTLINES:]
        swatches = swatches_by_value(facts, shown, survey)
        for outline in shown:
            _draw(image, outline, size, swatches[outline.stored], offends=outline.is_at(place))
        drawn.append((picture(caption, image, "JPEG"),))
    return drawn


def _draw(image: Image.Image, outline: Outline, size: Frame, swatch: Swatch, *, offends: bool) -> None:
    """Draw one object and its class name. `size` is the height and width that pixel coordinates refer to."""
    height, width = size
    if outline.normalized:
        height = width = 1

    def placed(numbers: Sequence[float]) -> tuple[list[float], list[float]]:
        return (
            [min(max(x / width, 0), 1) * (image.width - 1) for x in numbers[0::2]],
            [min(max(y / height, 0), 1) * (image.height - 1) for y in numbers[1::2]],
        )

    xs, ys = placed(outline.points)
    pen = ImageDraw.Draw(image)
    points = [*zip(xs, ys), (xs[0], ys[0])]
    if offends:
        pen.line(points, MARK, width=4)
        extent = max(max(xs) - min(xs), max(ys) - min(ys))
        if extent < _RING_RADIUS:
            ring = (xs[0] - _RING_RADIUS, ys[0] - _RING_RADIUS, xs[0] + _RING_RADIUS, ys[0] + _RING_RADIUS)
            pen.ellipse(ring, outline=MARK, width=3)
    else:
        pen.line(points, swatch.color, width=2)
    draw_keypoints(pen, zip(*placed(outline.keypoints)), MARK if offends else swatch.color)
    write_name(image, outline.stored, swatch, min(xs), min(ys))
