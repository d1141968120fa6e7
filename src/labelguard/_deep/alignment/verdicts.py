"""Decides for each pair whether it fits, misfits, or cannot be judged.

A low score alone accuses no label, since many borders cannot be seen. Something else must fit far better.
"""

from collections.abc import Sequence

from labelguard._deep.alignment.comparisons import CLEAR, LEAST_SCORE_OF_A_TURN, Ask, Comparison, Scene
from labelguard._deep.alignment.partners import Search
from labelguard._deep.alignment.pooling import pooled, remedies_of_sets
from labelguard._deep.alignment.reuse import mark_reused
from labelguard._deep.alignment.runs import misfits_in_runs
from labelguard._deep.alignment.thresholds import Thresholds, thresholds_for
from labelguard._model.alignment import Misfit, Remedy
from labelguard._model.turns import EXIF_TURNS

_LEAST_SHARE_OF_THE_USUAL = 0.7
# Any label fits somewhere when it may slide, so a shift is named only if it is well ahead.
_WEIGHT_OF_A_SHIFT = 0.7
# Below these scores, a label that belongs to another image may fit its own by chance.
_SETTLING_SCORE = 6.0
_SETTLING_SHIFT = 7.5
_TIE_SHARE = 0.15
_TIE = 1.0


def decide(comparisons: Sequence[Comparison], scenes: Sequence[Scene], ask: Ask) -> None:
    """Enter the verdict in the pair of each comparison. `scenes` has all images, also unlabeled ones."""
    if not comparisons:
        return
    search = Search(comparisons, scenes, ask)
    folders, splits, dataset = pooled(comparisons)
    of_sets, of_most = remedies_of_sets([*folders, *splits, *dataset])
    placed: dict[Comparison, Remedy] = {}
    for members in splits:
        if of_sets.keys().isdisjoint(members):
            placed |= search.common_offset(members)
    of_sets |= {comparison: (remedy,) for comparison, remedy in placed.items()}
    thresholds = thresholds_for(comparisons)
    moves = search.moves(placed, thresholds)
    of_runs: dict[Comparison, Misfit] = {}
    for members in splits:
        of_runs |= misfits_in_runs([one for one in members if one not in of_sets], moves, search)
    for comparison in comparisons:
        pair = comparison.pair
        remedies = of_sets.get(comparison) or _remedies(comparison, moves.get(comparison, {}), thresholds)
        if remedies:
            best = remedies[0]
            with_set = comparison in of_sets
            is_weak = not with_set and best.score < (_SETTLING_SHIFT if best.shift else _SETTLING_SCORE)
            pair.misfit = Misfit(remedies, _is_exif(comparison, best), with_set, is_weak)
        is_explained = comparison in of_sets or (pair.misfit and pair.misfit.remedy)
        if comparison in of_most and not is_explained:
            pair.misfit = Misfit((of_most[comparison],), is_weak=True, with_most=True)
        if comparison in of_runs:
            pair.misfit = _with_run(pair.misfit, of_runs[comparison])
        rivals = [*comparison.fit.scores, comparison.fit.shifted]
        pair.judged = pair.misfit is not None or comparison.own >= max(CLEAR, *rivals)
    mark_reused(comparisons, thresholds.usual)


def _with_run(alone: Misfit | None, in_run: Misfit) -> Misfit:
    """Return the run's verdict on a label, unless the label alone settles another remedy."""
    if alone and alone.remedy and alone.remedy.image != in_run.remedies[0].image:
        return alone
    return in_run


def _remedies(
    comparison: Comparison, moves: dict[Remedy, bool], thresholds: Thresholds
) -> tuple[Remedy, ...]:
    """Return what fits one label far better than its own image does, with anything that comes close.

    `moves` has the other images that were tried, and for each whether it is evidence enough.
    """
    if comparison.sketch.boxes:
        return ()
    accuses = dict(moves)
    for turn in comparison.turned():
        is_gain = comparison.gain(turn.score) >= thresholds.turn
        accuses[turn] = is_gain and turn.score >= LEAST_SCORE_OF_A_TURN
    shift = Remedy(comparison.fit.shifted, shift=comparison.fit.shift)
    is_usual = shift.score >= max(CLEAR, min(_LEAST_SHARE_OF_THE_USUAL * thresholds.usual, _SETTLING_SHIFT))
    accuses[shift] = is_usual and comparison.gain(shift.score) >= thresholds.shift
    if not any(accuses.values()):
        return ()
    best = max(_weight(remedy) for remedy, is_enough in accuses.items() if is_enough)
    close = (remedy for remedy in accuses if _weight(remedy) >= best - max(_TIE, _TIE_SHARE * best))
    return tuple(sorted(close, key=_weight, reverse=True))


def _weight(remedy: Remedy) -> float:
    return remedy.score * _WEIGHT_OF_A_SHIFT if remedy.shift else remedy.score


def _is_exif(comparison: Comparison, remedy: Remedy) -> bool:
    """True if the label would fit as it is, were the image's EXIF orientation treated the other way."""
    turn = EXIF_TURNS.get(comparison.scene.header.orientation)
    if turn is None:
        return False
    was_applied = comparison.question.orientation != 1
    return remedy.turn == (turn if was_applied else turn.inverse())
