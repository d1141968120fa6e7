"""Decides for each pair whether it fits, misfits, or cannot be judged.

A low score alone accuses no label, since many borders cannot be seen. Something else must fit far better.
"""

from collections.abc import Iterator, Sequence
from statistics import median

from labelguard._model.alignment import Misfit, Remedy
from labelguard._model.turns import EXIF_TURNS
from labelguard._pipeline.alignment.comparisons import CLEAR, Ask, Comparison, Scene
from labelguard._pipeline.alignment.partners import Search
from labelguard._pipeline.alignment.pooling import FEWEST, Remedies, common_shift, common_turn, fits_as_a_set

_LEAST_GAIN_OF_A_TURN = 3.5
# A shift is the best of some 1,600, so chance does more for it.
_LEAST_GAIN_OF_A_SHIFT = 5.5
_TIE_SHARE = 0.15
_TIE = 1.0
_DETAILED = 24
_SHARE_OF_A_FIT = 0.4


def decide(comparisons: Sequence[Comparison], scenes: Sequence[Scene], ask: Ask) -> None:
    """Enter the verdict in the pair of each comparison. `scenes` has all images, also unlabeled ones."""
    if not comparisons:
        return
    search = Search(comparisons, scenes, ask)
    of_sets = _remedies_of_sets(comparisons)
    placed: dict[Comparison, Remedy] = {}
    for members in _grouped(comparisons, by_folder=False):
        if not any(comparison in of_sets for comparison in members):
            placed |= search.common_offset(members)
    of_sets |= {comparison: (remedy,) for comparison, remedy in placed.items()}
    images = search.true_images(placed)
    for comparison in comparisons:
        pair = comparison.pair
        remedies = of_sets.get(comparison) or _remedies(comparison, images.get(comparison, []))
        if remedies:
            pair.misfit = Misfit(remedies, _is_exif(comparison, remedies[0]), comparison in of_sets)
        rivals = [*comparison.fit.scores, comparison.fit.shifted]
        pair.judged = bool(remedies) or comparison.own >= max(CLEAR, *rivals)
    _mark_reused(comparisons)


def _grouped(comparisons: Sequence[Comparison], *, by_folder: bool) -> Iterator[list[Comparison]]:
    """Yield the comparisons of each split, or of each folder within a split, that has enough to pool."""
    groups: dict[tuple[str | None, str], list[Comparison]] = {}
    for comparison in comparisons:
        folder = comparison.pair.folder if by_folder else ""
        groups.setdefault((comparison.pair.sample.split, folder), []).append(comparison)
    return (members for members in groups.values() if len(members) >= FEWEST)


def _remedies_of_sets(comparisons: Sequence[Comparison]) -> Remedies:
    """Return the remedies that explain a whole folder, split or dataset."""
    sets = [
        *_grouped(comparisons, by_folder=True),
        *_grouped(comparisons, by_folder=False),
        list(comparisons),
    ]
    found: Remedies = {}
    sound: set[Comparison] = set()
    for members in dict.fromkeys(map(tuple, sets)):
        if not sound.isdisjoint(members):
            continue
        if remedies := common_turn(members) or common_shift(members):
            found |= {one: these for one, these in remedies.items() if len(found.get(one, ())) != 1}
        elif fits_as_a_set(members):
            sound.update(members)
    return found


def _remedies(comparison: Comparison, images: Sequence[Remedy]) -> tuple[Remedy, ...]:
    """Return what fits one label far better than its own image does, with anything that comes close."""
    if comparison.sketch.boxes:
        return ()
    turns = comparison.turned()
    shift = Remedy(comparison.fit.shifted, shift=comparison.fit.shift)
    best_turn = max(remedy.score for remedy in turns)
    is_turned = best_turn >= CLEAR and comparison.gain(best_turn) >= _LEAST_GAIN_OF_A_TURN
    if not (images or is_turned or comparison.gain(shift.score) >= _LEAST_GAIN_OF_A_SHIFT):
        return ()
    ranked = sorted([*images, *turns, shift], key=lambda remedy: -remedy.score)
    least = ranked[0].score - max(_TIE, _TIE_SHARE * ranked[0].score)
    return tuple(remedy for remedy in ranked if remedy.score >= least)


def _is_exif(comparison: Comparison, remedy: Remedy) -> bool:
    """True if the label would fit as it is, were the image's EXIF orientation treated the other way."""
    turn = EXIF_TURNS.get(comparison.scene.header.orientation)
    if turn is None:
        return False
    was_applied = comparison.question.orientation != 1
    return remedy.turn == (turn if was_applied else turn.inverse())


def _mark_reused(comparisons: Sequence[Comparison]) -> None:
    """Mark the copies of a detailed mask that do not fit their images.

    Copies that do fit are sound, as for one scene under several exposures.
    """
    copies: dict[bytes, list[Comparison]] = {}
    for comparison in comparisons:
        if comparison.sketch.detail >= _DETAILED and not comparison.sketch.boxes:
            copies.setdefault(comparison.sketch.regions, []).append(comparison)
    usual = median(comparison.own for comparison in comparisons)
    for same in (same for same in copies.values() if len(same) > 1):
        best, second, *_ = sorted(same, key=lambda comparison: -comparison.own)
        expected = max(best.own, usual)
        for comparison in same:
            other = second if comparison is best else best
            if expected >= 2 * CLEAR and comparison.own < _SHARE_OF_A_FIT * expected:
                comparison.pair.reuses = other.scene.path
