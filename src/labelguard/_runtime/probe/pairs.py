"""Compares each target of a loader with the image of its sample."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from labelguard._deep.alignment import PairQuestions, align
from labelguard._deep.alignment.comparisons import question_for
from labelguard._model.alignment import Alignment, Pair
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts, Fit, ImageFacts, PixelFacts, Question, Sketch
from labelguard._model.shapes import fits
from labelguard._rasters.questions import answer_questions
from labelguard._rasters.raster import Array
from labelguard._rasters.tensors import as_array
from labelguard._runtime.probe.targets import in_memory

# A loader may never yield the same image again, so this many are kept for the search for a target's image.
_KEPT_IMAGES = 2000
_KEPT_BANDS = 3
_ARRAY = "NumPy"
_LARGE_BLOCK_BYTES = 16 << 20


class LoadedPairs:
    """Gathers the pairs as the loader yields them."""

    def __init__(self) -> None:
        self._pair_questions: list[PairQuestions] = []
        self._headers: dict[str, ImageFacts] = {}
        self._pixels: dict[str, Facts] = {}
        self._kept: dict[str, Array] = {}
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
            raster = in_memory(pixels)
            answers = answer_questions(raster, raster.blocks, [question])
            questions.append((path, question))
            self._headers[path] = header
            self._pixels[path] = PixelFacts(b"", False, answers.fits, answers.edge_signs)
            if sketch.slice_axis is None and len(self._kept) < _KEPT_IMAGES:
                self._kept[path] = answers.picture[:_KEPT_BANDS].clip(0, 255).astype(np.uint8)
        self._pair_questions.append(PairQuestions(Pair(sample, path), questions))

    def alignment(self) -> Alignment:
        samples = [one.pair.sample for one in self._pair_questions]
        return align(self._pair_questions, samples, self._headers, self._pixels, self._ask)

    def _ask(self, questions: Mapping[str, Sequence[Question]]) -> dict[str, Facts]:
        return {path: PixelFacts(b"", False, self._fits(path, these)) for path, these in questions.items()}

    def _fits(self, path: str, questions: Sequence[Question]) -> tuple[Fit | None, ...]:
        if path not in self._kept:
            return ()
        bands = self._kept[path]
        raster = in_memory(np.moveaxis(bands, 0, -1).squeeze(), len(bands))
        return answer_questions(raster, raster.blocks, questions).fits


def _numbers(image: object) -> Array | None:
    """Return an image as an array without axes of length 1, or None if it is no picture."""
    with suppress(ValueError, TypeError, RuntimeError):
        pixels = as_array(image).squeeze()
        if pixels.ndim >= 2 and pixels.size and pixels.dtype.kind in "biuf":
            return pixels
    return None
