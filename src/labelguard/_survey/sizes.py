"""Finds the labels that differ in size from their images."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from labelguard._model.dataset import Sample
from labelguard._model.facts import ImageFacts, LabelFacts, ObjectFacts
from labelguard._model.shapes import Shape, fits
from labelguard._survey import Survey


class Mismatch(NamedTuple):
    sample: Sample
    facts: LabelFacts
    shape: Shape
    """The mask's own, or the one that a label of objects gives this image."""
    image: str
    header: ImageFacts


def mismatches(survey: Survey) -> Iterator[Mismatch]:
    """Yield the first image that each mask does not fit, and each image whose declared size is wrong."""
    headers = survey.headers
    if not headers:
        return
    if survey.config.from_shards:
        headers = {path: _upright(header) for path, header in headers.items()}
    # Many datasets have one size throughout, which shows without a look at each pair.
    shapes = {facts.shape for facts in survey.masks.facts}
    if len(shapes) == 1:
        shapes |= {header.shape for header in headers.values()}
    for sample, facts in survey.masks if len(shapes) > 1 else ():
        for image in sample.images:
            header = headers.get(image)
            if header and facts.shape != header.shape and not _fits(facts.shape, header, facts.file_type):
                yield Mismatch(sample, facts, facts.shape, image, header)
                break
    if survey.config.unit == "object":
        yield from _of_objects(survey, headers)


def _of_objects(survey: Survey, headers: Mapping[str, ImageFacts]) -> Iterator[Mismatch]:
    for sample, objects in survey.object_labels:
        if not objects.shape and not sample.image_names:
            continue
        for image, shape in _declared_sizes(sample, objects):
            header = headers.get(image)
            if header and shape != header.shape and not _fits(shape, header):
                yield Mismatch(sample, objects, shape, image, header)


def _upright(header: ImageFacts) -> ImageFacts:
    """Return the header of the image once its EXIF orientation has been applied."""
    return replace(header, shape=header.upright_shape, orientation=1)


def _declared_sizes(sample: Sample, facts: ObjectFacts) -> list[tuple[str, tuple[int, ...]]]:
    """Return the label's images that are there, each with the size that the label gives it."""
    if facts.shape and sample.images:
        return [(sample.images[0], facts.shape)]
    paths = dict(zip(sample.image_names, sample.images))
    return [(paths[image.name], (image.height, image.width)) for image in facts.images if image.name in paths]


def _fits(shape: tuple[int, ...], header: ImageFacts, file_type: str = "") -> bool:
    """True if a label of this shape fits the image, as stored or as EXIF turns it."""
    turned = shape == header.upright_shape != header.shape
    return turned or fits(shape, file_type, header.shape, header.file_type)
