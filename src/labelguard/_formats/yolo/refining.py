"""Reads again the labels with a box of less than a pixel, which only the size of their image shows."""

from collections import defaultdict

from msgspec.structs import replace

from labelguard._formats import Measured
from labelguard._formats.objects import PIXEL
from labelguard._model.facts import ImageFacts, ObjectFacts


def refine(measured: Measured) -> None:
    by_shape: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for position, (sample, facts) in enumerate(zip(measured.samples, measured.facts)):
        header = measured.images.get(sample.images[0]) if sample.images else None
        if type(header) is ImageFacts and type(facts) is ObjectFacts and len(header.shape) == 2:
            shape = header.upright_shape
            if facts.least_sides[0] * shape[0] < PIXEL or facts.least_sides[1] * shape[1] < PIXEL:
                by_shape[shape].append(position)
    for shape, positions in by_shape.items():
        measured.read_again(positions, replace(measured.request, image_shape=shape))
