"""Compares sketches with images that lie in memory, in this process or in helpers."""

import pickle
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelguard._measure.helper import Helper, HelperDied
from labelguard._measure.lanes import Work
from labelguard._model.facts import PixelFacts, Question
from labelguard._rasters.questions import answer_questions
from labelguard._rasters.raster import Array, Raster, slabs

KEPT_BANDS = 3


class LoadedImage(NamedTuple):
    """An image, and the question about its target."""

    pixels: Array
    question: Question
    is_kept: bool


class Compared(NamedTuple):
    """The answer about one image."""

    facts: PixelFacts
    picture: Array | None
    """If the image is kept: its first bands at a small size, as bytes."""


def in_memory(pixels: Array, channels: int = 1) -> Raster:
    """Return an array as a raster. Several channels lie along its last axis."""
    shape = pixels.shape if channels == 1 else pixels.shape[:-1]
    return Raster(shape, pixels.dtype.name, "array", slabs(pixels, (0,) * len(shape)), channels)


def compare(image: LoadedImage) -> Compared:
    raster = in_memory(image.pixels)
    answers = answer_questions(raster, raster.blocks, [image.question])
    picture = answers.picture[:KEPT_BANDS].clip(0, 255).astype(np.uint8) if image.is_kept else None
    return Compared(PixelFacts(b"", False, answers.fits, answers.edge_signs), picture)


class Comparing(Work[Compared]):
    """The comparisons of some images, for lanes to share."""

    def __init__(self, images: Sequence[LoadedImage]) -> None:
        self._images = images
        self.total = len(images)
        self.task = compare_batch

    def here(self, span: range) -> list[Compared]:
        return [compare(self._images[i]) for i in span]

    def in_helper(self, helper: Helper, span: range) -> list[Compared]:
        try:
            reply = helper.ask(compare_batch, pickle.dumps(self._images[span.start : span.stop]))
        except HelperDied:
            return self.here(span)
        results: list[Compared] = pickle.loads(reply)
        return results


def compare_batch(message: bytes) -> bytes:
    return pickle.dumps([compare(image) for image in pickle.loads(message)])
