"""Compares labels with their images, for files and for a loader's samples alike."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from labelguard._deep.alignment.comparisons import Ask, Comparison, Scene, answers_in
from labelguard._deep.alignment.verdicts import decide
from labelguard._model.alignment import Alignment, Pair
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts, ImageFacts, PixelFacts, Question


class PairQuestions(NamedTuple):
    """A pair, and the question about each of its images. A label without borders has none."""

    pair: Pair
    questions: Sequence[tuple[str, Question]]


def align(
    pair_questions: Sequence[PairQuestions],
    samples: Sequence[Sample],
    headers: Mapping[str, ImageFacts],
    pixels: Mapping[str, Facts],
    ask: Ask,
) -> Alignment:
    """Return the verdicts. `pixels` answers the questions, in the order of `by_image`."""
    scenes = {}
    for sample in samples:
        for image in sample.images:
            facts = pixels.get(image)
            if type(facts) is PixelFacts and facts.edge_signs:
                scenes[image] = Scene(image, headers[image], facts.edge_signs, sample.split)
    answers = answers_in(pixels)
    comparisons = []
    for pair, questions in pair_questions:
        found = [
            Comparison(pair, scenes[image], question, fit)
            for image, question in questions
            if image in scenes and (fit := next(answers[image]))
        ]
        if found:
            # Of a sample's modalities or dates, only some may show what was labeled.
            clearest = max(found, key=lambda comparison: max(comparison.own, *comparison.fit.scores))
            pair.image, pair.score = clearest.scene.path, clearest.own
            pair.slice_axis, pair.slices = clearest.sketch.slice_axis, clearest.sketch.slices
            comparisons.append(clearest)
    spare = (sample.images[0] for sample in samples if not sample.label)
    candidates = dict.fromkeys([*(one.pair.image for one in pair_questions), *spare])
    decide(comparisons, [scenes[image] for image in candidates if image in scenes], ask)
    return Alignment([one.pair for one in pair_questions])
