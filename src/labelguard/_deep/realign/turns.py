"""Plans the flips and turns: those of single labels, and those that explain a whole set."""

from collections.abc import Collection, Iterator, Sequence

from labelguard._deep.realign.obstacles import Obstacles
from labelguard._deep.realignment import Realignment, Undo
from labelguard._deep.remedy_words import as_fits
from labelguard._model.alignment import Pair, PairSet, Remedy
from labelguard._model.turns import Turn
from labelguard._survey import Survey

MIXED_SET = (
    "The label cannot be judged alone, and no one turn is settled for all of its set, "
    "so --faint follow has none to follow."
)


def plan_turns(
    survey: Survey, obstacles: Obstacles, decided: Collection[str], settled: Collection[str]
) -> Realignment:
    """Return the turns of the labels that are not `decided` already. Those not `settled` may be sound."""
    undone = {}
    faint = set()
    declined = {}
    for pair, shown_by, turn in _pairs_to_turn(survey, obstacles, decided):
        label = pair.sample.label
        if shown_by is None:
            declined[label] = MIXED_SET
        elif reason := obstacles.to_turn(pair.sample, turn):
            declined[label] = reason
        elif label in settled or not obstacles.fits_as_stored(pair.sample):
            undone[label] = Undo(as_fits(Remedy(0, turn), shown_by), turn)
        elif not obstacles.is_unaffected(pair.sample, turn):
            faint.add(label)
    return Realignment(undone, declined, faint=frozenset(faint))


def _pairs_to_turn(
    survey: Survey, obstacles: Obstacles, decided: Collection[str]
) -> Iterator[tuple[Pair, Pair | None, Turn]]:
    """Yield each pair to turn, a pair that shows the turn, and the turn. A mixed set has no such pair."""
    scored: dict[PairSet, list[Pair]] = {}
    for pair in survey.alignment.pairs:
        for key in pair.sets if pair.score is not None else ():
            scored.setdefault(key, []).append(pair)
    turns_of_sets = {key: _turn_of_set(pairs, decided) for key, pairs in scored.items()}
    orphans = [Pair(sample, "") for sample in survey.dataset.labeled if not sample.images]
    for pair in (*survey.alignment.pairs, *orphans):
        if pair.sample.label in decided or pair.sample.label not in obstacles.facts:
            continue
        if turn := _turn_of(pair):
            yield pair, pair, turn
        elif not pair.judged:
            shown_by, turn = next((turns_of_sets[key] for key in pair.sets if key in scored), (None, None))
            if turn and not obstacles.is_unaffected(pair.sample, turn):
                # A label that was compared, and was not given the set's turn, does not follow it unseen.
                yield pair, shown_by if pair.score is None else None, turn


def _turn_of(pair: Pair) -> Turn | None:
    if pair.misfit and pair.misfit.remedy:
        return pair.misfit.remedy.turn
    return None


def _turn_of_set(pairs: Sequence[Pair], decided: Collection[str]) -> tuple[Pair | None, Turn | None]:
    """Return one of the pairs if all of them have the turn that explains their set, and that turn."""
    with_set = (pair for pair in pairs if pair.misfit and pair.misfit.with_set)
    turns = [turn for pair in with_set if pair.sample.label not in decided and (turn := _turn_of(pair))]
    if not turns:
        return None, None
    return pairs[0] if turns.count(turns[0]) == len(pairs) else None, turns[0]
