"""Compares each target of a loader with the image of its sample."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from labelguard._deep.alignment import PairQuestions, align
from labelguard._deep.alignment.comparisons import question_for
from labelguard._measure.cpus import default_jobs
from labelguard._measure.lanes import Lanes
from labelguard._model.alignment import Alignment, Pair
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts, Fit, ImageFacts, PixelFacts, Question, Sketch
from labelguard._model.shapes import fits
from labelguard._rasters.questions import answer_questions
from labelguard._rasters.raster import Array
from labelguard._rasters.small import SIDE
from labelguard._rasters.tensors import as_array
from labelguard._runtime.comparing import KEPT_BANDS, Compared, Comparing, LoadedImage, compare, in_memory

# A loader may never yield the same image again, so this many are kept for the search for a target's image.
_KEPT_IMAGES = 2000
_ARRAY = "NumPy"
_LARGE_BLOCK_BYTES = 16 << 20
_WAITING_BYTES = 32 << 20
"""Images wait until they take this much, and are then compared side by side."""
_LARGEST_WAITING_BYTES = 4 << 20
"""To copy a larger image and send it to a helper takes as long as to compare it."""


class LoadedPairs:
    """Gathers the pairs as the loader yields them."""

    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self._pair_questions: list[PairQuestions] = []
        self._headers: dict[str, ImageFacts] = {}
        self._pixels: dict[str, Facts] = {}
        self._waiting: dict[str, LoadedImage] = {}
        self._waiting_bytes = 0
        self._places: dict[str, int] = {}
        self._band_counts: dict[str, int] = {}
        # One block, which takes memory only as it fills. An array for each picture, even a view, would lie
        # beside the gap that a freed tensor leaves, and keep glibc from using that gap for the next one.
        self._kept = np.empty((_KEPT_IMAGES, KEPT_BANDS, SIDE, SIDE), np.uint8)
        # glibc gives the memory of each comparison back, and takes a third of the time to fetch it again.
        # It keeps more once a large block has been freed.
        np.empty(_LARGE_BLOCK_BYTES, np.uint8)

    def add(self, sample: Sample, sketch: Sketch | None, image: object) -> None:
        """Compare one target with its image, if that is an array of the target's size."""
        path = sample.images[0]
        pixels = _numbers(image)
        questions = []
        if sketch and pixels is not None and fits(sketch.shape, _ARRAY, pixels.shape, _ARRAY):
            header = ImageFacts(pixels.shape, file_type=_ARRAY)
            question = question_for(sketch, _ARRAY, header, upright=False)
            questions.append((path, question))
            self._headers[path] = header
            if sketch.slice_axis is None and len(self._places) < _KEPT_IMAGES:
                self._places[path] = len(self._places)
            self._compare_soon(path, LoadedImage(pixels, question, path in self._places))
        self._pair_questions.append(PairQuestions(Pair(sample, path), questions))

    def _compare_soon(self, path: str, image: LoadedImage) -> None:
        if image.pixels.nbytes > _LARGEST_WAITING_BYTES:
            self._record(path, compare(image))
            return
        # A loader may fill the same array again.
        self._waiting[path] = image._replace(pixels=image.pixels.copy())
        # A tiny image's small picture is larger than the image.
        self._waiting_bytes += max(image.pixels.nbytes, self._kept[0].nbytes)
        if self._waiting_bytes >= _WAITING_BYTES:
            self._compare_waiting()

    def _compare_waiting(self) -> None:
        work = Comparing(list(self._waiting.values()))
        for path, compared in zip(self._waiting, self._lanes.run(work, default_jobs(), lambda _: None)):
            self._record(path, compared)
        self._waiting.clear()
        self._waiting_bytes = 0

    def _record(self, path: str, compared: Compared) -> None:
        self._pixels[path] = compared.facts
        if compared.picture is not None:
            self._band_counts[path] = len(compared.picture)
            self._kept[self._places[path], : len(compared.picture)] = compared.picture

    def alignment(self) -> Alignment:
        self._compare_waiting()
        samples = [one.pair.sample for one in self._pair_questions]
        return align(self._pair_questions, samples, self._headers, self._pixels, self._ask)

    def _ask(self, questions: Mapping[str, Sequence[Question]]) -> dict[str, Facts]:
        return {path: PixelFacts(b"", False, self._fits(path, these)) for path, these in questions.items()}

    def _fits(self, path: str, questions: Sequence[Question]) -> tuple[Fit | None, ...]:
        if path not in self._places:
            return ()
        bands = self._kept[self._places[path], : self._band_counts[path]]
        raster = in_memory(np.moveaxis(bands, 0, -1).squeeze(), len(bands))
        return answer_questions(raster, raster.blocks, questions).fits


def _numbers(image: object) -> Array | None:
    """Return an image as an array without axes of length 1, or None if it is no picture."""
    with suppress(ValueError, TypeError, RuntimeError):
        pixels = as_array(image).squeeze()
        if pixels.ndim >= 2 and pixels.size and pixels.dtype.kind in "biuf":
            return pixels
    return None
