"""Searches for the image that a label really belongs to.

Coarse edge maps pick the candidates, and only those are decoded again. At most _MOST_SEARCHED labels are
looked for, so the search is linear in the number of images.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from labelguard._base.text import natural_order
from labelguard._deep.alignment.comparisons import CLEAR, Ask, Comparison, Scene, answers_in, by_image
from labelguard._deep.alignment.pooling import FEWEST, explains_all, is_systematic
from labelguard._deep.alignment.thresholds import Thresholds
from labelguard._model.alignment import Remedy
from labelguard._model.facts import Question
from labelguard._model.shapes import readings
from labelguard._rasters.edge_maps import coarse, sketch_lines
from labelguard._rasters.raster import Array
from labelguard._rasters.sketches import detail_of, regions_of

_MOST_SEARCHED = 1000
_SCENES_AT_ONCE = 1024
_CANDIDATES = 3
_SHARE_OF_A_USUAL_SCORE = 0.75
_LEAST_COARSE_SCORE = 4.0
_LEAST_COARSE_LEAD = 2.0
_LEAST_GAIN_OF_EACH_HALF = 1.0
_LEAST_GAIN_OF_A_LINK = 6.0
_LEAST_DETAIL = 16
_LONGEST_OFFSET = 10
_SAMPLED_FOR_AN_OFFSET = 40
_SIGNS_OF_A_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)).reshape(256, 8) * np.float32(2) - 1

Trial = tuple[Comparison, Scene]
Moves = dict[Comparison, dict[Remedy, bool]]
"""For each label, the other images that were tried, and whether there is evidence from both sides."""


class Search:
    """The labels and images of a dataset, with the scores of labels on images other than their own."""

    def __init__(self, comparisons: Sequence[Comparison], scenes: Sequence[Scene], ask: Ask) -> None:
        self._comparisons = comparisons
        self._scenes = sorted(scenes, key=lambda scene: (scene.split or "", natural_order(scene.path)))
        self._places = {scene.path: place for place, scene in enumerate(self._scenes)}
        self._owners = {comparison.scene.path: comparison for comparison in comparisons}
        self._ask = ask

    def common_offset(self, members: Sequence[Comparison]) -> dict[Comparison, Remedy]:
        """Return each label's image, if all of them belong to the one a fixed number of places away."""
        sample = members[:: len(members) // _SAMPLED_FOR_AN_OFFSET + 1]
        gains: dict[int, list[float]] = {}
        for comparison in sample:
            near = dict(self._neighbors(comparison))
            scores = _edge_signs([comparison.scene, *near.values()]) @ _coarse_lines(comparison)
            for offset, score in zip(near, scores[1:]):
                gains.setdefault(offset, []).append(float(score - scores[0]))
        offsets = [offset for offset, found in gains.items() if is_systematic(found)]
        if not offsets:
            return {}
        best = max(offsets, key=lambda offset: sum(gains[offset]))
        remedies = self.at_offset(members, best)
        return remedies if len(remedies) >= FEWEST and explains_all(remedies) else {}

    def at_offset(self, members: Sequence[Comparison], offset: int) -> dict[Comparison, Remedy]:
        """Compare each label with the image so many places away, if any, in the order of the images."""
        ordered = sorted(members, key=lambda one: self._places[one.scene.path])
        trials = [(one, scene) for one in ordered for away, scene in self._neighbors(one) if away == offset]
        return {one: remedy for (one, _), remedy in zip(trials, self._score_trials(trials))}

    def _neighbors(self, comparison: Comparison) -> Iterator[tuple[int, Scene]]:
        """Yield the images that come shortly before and after a label's own, each after its offset."""
        place = self._places[comparison.scene.path]
        for other in range(max(0, place - _LONGEST_OFFSET), place + _LONGEST_OFFSET + 1):
            if other != place and other < len(self._scenes):
                scene = self._scenes[other]
                if scene.split == comparison.scene.split and _has_matching_size(scene, comparison):
                    yield other - place, scene

    def moves(self, placed: dict[Comparison, Remedy], thresholds: Thresholds) -> Moves:
        """Try the labels that fit poorly on the images that their labels fit poorly.

        `placed` has the labels whose image is known already.
        """
        usual = np.percentile([comparison.own for comparison in self._comparisons], 75)
        limit = max(CLEAR, _SHARE_OF_A_USUAL_SCORE * float(usual))
        fitting = {one.scene.path for one in self._comparisons if one.own >= limit and one not in placed}
        taken = fitting | {remedy.image for remedy in placed.values()}
        free = [scene for scene in self._scenes if scene.path not in taken]
        suspects = [one for one in self._comparisons if one.scene.path not in fitting and one not in placed]
        suspects = sorted((one for one in suspects if not one.sketch.boxes), key=lambda one: one.own)
        trials = dict.fromkeys(_candidates(suspects[:_MOST_SEARCHED], free))
        for comparison, scene in list(trials):
            owner = self._owners.get(scene.path)
            if owner and _has_matching_size(comparison.scene, owner):
                trials[owner, comparison.scene] = None
        # Among look-alikes whose numbering is off, two neighbors can pass for a swap. The rival is the
        # image on the other side, even if its own label seems to fit it.
        for comparison, scene in list(trials):
            near = dict(self._neighbors(comparison))
            if opposite := near.get(self._places[comparison.scene.path] - self._places[scene.path]):
                trials[comparison, opposite] = None
        remedies = self._score_trials(list(trials))
        moves = {(one, scene.path): remedy for (one, scene), remedy in zip(trials, remedies)}
        return self._with_evidence(moves, placed, thresholds)

    def _with_evidence(
        self,
        moves: dict[tuple[Comparison, str], Remedy],
        placed: dict[Comparison, Remedy],
        thresholds: Thresholds,
    ) -> Moves:
        """Say of each move whether it is half of a swap, or a link in a chain of clear ones."""
        links = {move: remedy for move, remedy in moves.items() if self._is_clear(*move, remedy.score)}
        leaving = {one.scene.path for one, _ in links} | {one.scene.path for one in placed}
        wanted = {image for _, image in links} | {remedy.image for remedy in placed.values()}
        found: Moves = {}
        for (comparison, image), remedy in moves.items():
            in_chain = (comparison, image) in links and (image in leaving or comparison.scene.path in wanted)
            owner = self._owners.get(image)
            in_swap = False
            if owner and (back := moves.get((owner, comparison.scene.path))):
                gains = comparison.gain(remedy.score), owner.gain(back.score)
                in_swap = sum(gains) >= thresholds.swap and min(gains) >= _LEAST_GAIN_OF_EACH_HALF
            found.setdefault(comparison, {})[remedy] = in_chain or in_swap
        return found

    def _is_clear(self, comparison: Comparison, image: str, score: float) -> bool:
        """True if a label with some detail fits an image far better than either fits its own partner."""
        gains = [one.gain(score) for one in (comparison, self._owners.get(image)) if one]
        return min(gains) >= _LEAST_GAIN_OF_A_LINK and detail_of(comparison.sketch) >= _LEAST_DETAIL

    def _score_trials(self, trials: Sequence[Trial]) -> list[Remedy]:
        """Compare labels with other images, as they are."""
        questions = by_image((scene.path, self._question(one, scene)) for one, scene in trials)
        answers = answers_in(self._ask(questions) if questions else {})
        return [
            Remedy(
                fit.scores[0] if (fit := next(answers[scene.path], None)) else 0,
                image=scene.path,
                offset=self._places[scene.path] - self._places[one.scene.path],
            )
            for one, scene in trials
        ]

    def _question(self, comparison: Comparison, scene: Scene) -> Question:
        owner = self._owners.get(scene.path)
        orientation = owner.question.orientation if owner else 1
        return replace(comparison.question, turns=comparison.question.turns[:1], orientation=orientation)


def _candidates(suspects: Sequence[Comparison], scenes: Sequence[Scene]) -> Iterator[Trial]:
    """Yield for each label the few images whose coarse edges it fits best, if better than its own."""
    if not suspects or not scenes:
        return
    lines = np.stack([_coarse_lines(comparison) for comparison in suspects])
    own = (lines * _edge_signs([comparison.scene for comparison in suspects])).sum(axis=1)
    least = np.maximum(own + _LEAST_COARSE_LEAD, _LEAST_COARSE_SCORE)
    best: list[list[tuple[float, int]]] = [[] for _ in suspects]
    for start in range(0, len(scenes), _SCENES_AT_ONCE):
        scores = lines @ _edge_signs(scenes[start : start + _SCENES_AT_ONCE]).T
        for row in np.flatnonzero(scores.max(axis=1) >= least).tolist():
            # Some of the best may have another size.
            leaders = np.argsort(-scores[row])[: 4 * _CANDIDATES].tolist()
            best[row] += [
                (scores[row, column], start + column)
                for column in leaders
                if scores[row, column] >= least[row]
                and _has_matching_size(scenes[start + column], suspects[row])
            ]
            best[row] = sorted(best[row], reverse=True)[:_CANDIDATES]
    for comparison, leading in zip(suspects, best):
        yield from ((comparison, scenes[index]) for _, index in leading)


def _has_matching_size(scene: Scene, comparison: Comparison) -> bool:
    """True if an image has the size of a label, or of that label's own image."""
    header = scene.header
    if header.shape == comparison.scene.header.shape:
        return True
    return comparison.sketch.shape in readings(header.shape, header.file_type, header.file_type)


def _coarse_lines(comparison: Comparison) -> Array:
    """Return a label's coarse lines, scaled so that they score about 1 on random signs."""
    regions = regions_of(comparison.sketch)
    middle = len(regions) // 2
    lines = coarse(sketch_lines(regions[middle : middle + 1]))
    return np.asarray(lines / (np.linalg.norm(lines) or 1), np.float32)


def _edge_signs(scenes: Sequence[Scene]) -> Array:
    """Return the images' coarse edges as rows of 1 and -1."""
    packed = np.frombuffer(b"".join(bytes(scene.edge_signs) for scene in scenes), np.uint8)
    return _SIGNS_OF_A_BYTE.take(packed, axis=0).reshape(len(scenes), -1)
