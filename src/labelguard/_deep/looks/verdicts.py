"""Puts the review together: the ranking, and the few findings that the evidence settles."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from labelguard._deep.looks.evidence import LEAST_AREA, Evidence
from labelguard._deep.looks.examples import Example, Targets
from labelguard._deep.looks.features import Backbone
from labelguard._deep.looks.reasons import Reason, Wording
from labelguard._deep.looks.study import Study, fit_scores
from labelguard._deep.looks.suspects import Suspect, are_confirmed
from labelguard._deep.looks.swaps import is_minority, settle
from labelguard._deep.looks.threads import Threads
from labelguard._deep.remedy_words import describe_remedy
from labelguard._measure.cpus import default_jobs
from labelguard._measure.meter import Options
from labelguard._model.alignment import Pair
from labelguard._model.config import Config
from labelguard._model.review import DOUBT_OF_A_FINDING, MOST_RANKED, Doubtful, Review, Suspicion, Swap
from labelguard._rasters.cells import is_gray
from labelguard._rasters.raster import Array

FEWEST = 20
_NOTABLE_DOUBT = 0.3
_SHARE_OF_A_LARGE_CLASS = 0.02
_NO_REASON = Reason(Suspicion.NONE, Suspicion.NONE.value)
_FITS_NOTHING = "its borders lie on no edge of the image, which shows its classes elsewhere"


def review(
    examples: Sequence[Example],
    pairs: Sequence[Pair],
    config: Config,
    backbone: Backbone | None,
    options: Options,
) -> Review:
    """Return the review. A label that is misaligned is ranked as that, and its look is not judged."""
    misplaced = [_as_doubtful(pair) for pair in pairs if pair.misfit or pair.reuses]
    examples = [one for one in examples if not (one.pair and (one.pair.misfit or one.pair.reuses))]
    targets = Targets(examples, config.unit)
    if len(examples) < FEWEST:
        note = (
            f"too few samples to learn what the classes look like: that takes {FEWEST} labels with "
            f"classes and flat images, and there {'is' if len(examples) == 1 else 'are'} {len(examples)}"
        )
        return Review(misplaced[:MOST_RANKED], note=note)
    if len(targets.class_ids) - targets.rest_is_void < 2:
        note = "the look of the classes was not compared, because the labels hold fewer than two"
        return Review(misplaced[:MOST_RANKED], note=note)
    study = Study(examples, targets, backbone, Threads(options.jobs or default_jobs()), options.progress)
    tally = _Tally(examples, targets, study, config)
    for positions, evidence in study.evidence():
        tally.add(positions, evidence)
    return tally.review(misplaced)


def _as_doubtful(pair: Pair) -> Doubtful:
    reason = f"it is a copy of the label of {pair.reuses}"
    if pair.misfit:
        reason = f"it does not fit its image, and fits {describe_remedy(pair.misfit.remedies[0])}"
    return Doubtful(sample=pair.sample, image=pair.image, doubt=1, suspicion=Suspicion.MISFIT, reason=reason)


class _Tally:
    """Keeps a few numbers for each example, so that memory does not grow with the classes."""

    def __init__(self, examples: Sequence[Example], targets: Targets, study: Study, config: Config) -> None:
        self._examples = examples
        self._targets = targets
        self._study = study
        self._config = config
        self._doubts = np.zeros(len(examples))
        self._fits_nothing = np.zeros(len(examples), bool)
        self._is_confirmed = np.zeros(len(examples), bool)
        self._suspects: list[Suspect] = []
        self._wording = Wording(targets, config.class_in_words, study.areas)
        self._reasons: dict[int, Reason] = {}
        """For the examples that are notably doubtful, and may be ranked."""
        self._together: dict[str | None, Array] = {}
        """For each split, how many labels have each two classes."""

    def add(self, positions: Array, evidence: Evidence) -> None:
        norms, usual = self._study.norms, self._study.usual_looks
        fits = fit_scores([self._examples[i] for i in positions])
        signs = norms.signs(evidence, fits)
        self._doubts[positions] = signs.doubts()
        if self._config.unit == "pixel":
            self._fits_nothing[positions] = norms.fit_nothing(evidence, fits)
        turns = usual.turns(evidence)
        self._is_confirmed[positions] = are_confirmed(turns)
        self._suspects += usual.suspects(evidence, turns, positions)
        present = (evidence.area >= LEAST_AREA).astype(np.float32)
        splits = [self._examples[i].sample.split for i in positions]
        for split in dict.fromkeys(splits):
            own = present[[one == split for one in splits]]
            self._together[split] = self._together.get(split, 0) + own.T @ own

        sizes = norms.sizes(evidence.area)
        is_by_size = 0.5 * signs.size > np.max([signs.surplus, signs.lack, signs.mismatch], axis=0)
        least = max(np.sort(self._doubts)[-MOST_RANKED:][0], _NOTABLE_DOUBT / DOUBT_OF_A_FINDING)
        needs_reason = (self._doubts[positions] >= least) | self._fits_nothing[positions]
        for row in np.flatnonzero(needs_reason).tolist():
            reason = self._wording.of_spot(evidence, row)
            if self._fits_nothing[positions[row]]:
                reason = Reason(Suspicion.MISFIT, _FITS_NOTHING, reason.cells)
            elif is_by_size[row]:
                column = int(np.abs(sizes[row]).argmax())
                area = evidence.area[row, column]
                reason = self._wording.of_size(column, area, is_larger=sizes[row, column] > 0)
            self._reasons[int(positions[row])] = reason

    def review(self, misplaced: Sequence[Doubtful]) -> Review:
        convicted = settle(self._suspects)
        swapped = {one.example for one in convicted}
        unfitting = [i for i in np.flatnonzero(self._fits_nothing).tolist() if i not in swapped]
        doubts = self._doubts * DOUBT_OF_A_FINDING
        accused = [*swapped, *unfitting]
        doubts[accused] = DOUBT_OF_A_FINDING + self._doubts[accused] * (1 - DOUBT_OF_A_FINDING)
        leaning = [*(one for one in self._suspects if one.leans and one.would_mend), *convicted]
        reasons = self._reasons | {one.example: self._wording.of_swap(*one.pair) for one in leaning}

        def doubtful(i: int, reason: Reason) -> Doubtful:
            example, doubt = self._examples[i], round(float(doubts[i]), 3)
            return Doubtful(sample=example.sample, image=example.image, doubt=doubt, **reason._asdict())

        order = np.argsort(-doubts, kind="stable")[:MOST_RANKED].tolist()
        confirmed = (self._examples[i].sample for i in np.flatnonzero(self._is_confirmed).tolist())
        return Review(
            [*misplaced, *(doubtful(i, reasons.get(i, _NO_REASON)) for i in order)][:MOST_RANKED],
            self._swaps(convicted),
            [doubtful(i, self._reasons[i]) for i in unfitting],
            frozenset(sample.label for sample in confirmed if not sample.image_names),
            self._note(),
        )

    def _swaps(self, convicted: Sequence[Suspect]) -> list[Swap]:
        objections = {pair: self._objection(pair, convicted) for pair in {one.pair for one in convicted}}
        swaps = []
        for one in convicted:
            example = self._examples[one.example]
            first, second = (self._targets.class_ids[column] for column in one.pair)
            swaps.append(Swap(example.sample, example.image, (first, second), objections[one.pair]))
        return sorted(swaps, key=lambda swap: bool(swap.objection))

    def _objection(self, pair: tuple[int, int], convicted: Sequence[Suspect]) -> str:
        leaning = (one for one in self._suspects if one.pair == pair and one.leans)
        splits = Counter(self._examples[one.example].sample.split for one in leaning)
        if not is_minority(splits, {split: counts[pair] for split, counts in self._together.items()}):
            return "They are many, or most of a split, so the other labels may be the swapped ones."
        members = [one for one in convicted if one.pair == pair]
        by_look_alone = (self._examples[one.example] for one in members if not one.lies_swapped)
        if sum(is_gray(bytes(example.cells)) for example in by_look_alone) > len(members) / 2:
            return "A sound label on the negative of a gray image would look the same."
        return ""

    def _note(self) -> str:
        """Name two large classes between which no swap can be seen."""
        wording, areas = self._wording, self._study.areas
        large = np.flatnonzero(areas >= _SHARE_OF_A_LARGE_CLASS * areas.sum()).tolist()
        for first, second in combinations(large, 2):
            if self._study.usual_looks.look_alike(first, second):
                return (
                    f"{wording.name(first)} and {wording.name(second)} were not checked for swaps: they look "
                    "alike, or about half of the labels have them swapped"
                )
        return ""
