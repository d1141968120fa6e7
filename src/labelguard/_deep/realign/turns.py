"""Plans the flips and turns: those of single labels, and those that explain a whole set."""

from collections.abc import Collection, Iterator

from labelguard._deep.realign.obstacles import Obstacles
from labelguard._deep.realignment import Realignment, Undo
from labelguard._deep.remedy_words import as_fits
from labelguard._model.alignment import Pair, Remedy
from labelguard._model.turns import Turn
from labelguard._survey import Survey

MIXED_SET = (
    "The label cannot be judged alone, and no one turn is settled for all of its set, "
    "so --faint follow has none to follow."
)

_Set = tuple[str | None, ...]
"""A split and a folder, a split, or nothing for the whole dataset."""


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
    orphans = [Pair(sample, "") for sample in survey.dataset.labeled if not sample.images]
    verdicts = _verdicts_on_sets(survey, decided)
    for pair in (*survey.alignment.pairs, *orphans):
        if pair.sample.label in decided or pair.sample.label not in obstacles.facts:
            continue
        if turn := _turn_of(pair):
            yield pair, pair, turn
        elif not pair.judged:
            narrowest = next((key for key in _sets_of(pair) if key in verdicts), None)
            verdict = None if narrowest is None else verdicts[narrowest]
            if verdict and not obstacles.is_unaffected(pair.sample, verdict[1]):
                # A label that was compared, and was not given the set's turn, does not follow it unseen.
                yield pair, verdict[0] if pair.score is None else None, verdict[1]


def _turn_of(pair: Pair) -> Turn | None:
    if pair.misfit and pair.misfit.remedy:
        return pair.misfit.remedy.turn
    return None


def _sets_of(pair: Pair) -> tuple[_Set, ...]:
    """Return the sets that a pair is in, the narrowest first."""
    return (pair.sample.split, pair.folder), (pair.sample.split,), ()


def _verdicts_on_sets(
    survey: Survey, decided: Collection[str]
) -> dict[_Set, tuple[Pair | None, Turn] | None]:
    """Return for each set with scored pairs the turn that explains it, with one of its pairs if all agree."""
    members: dict[_Set, list[Pair]] = {}
    for pair in survey.alignment.pairs:
        if pair.score is not None:
            for key in _sets_of(pair):
                members.setdefault(key, []).append(pair)
    verdicts: dict[_Set, tuple[Pair | None, Turn] | None] = {}
    for key, pairs in members.items():
        turns = [
            turn
            for pair in pairs
            if pair.sample.label not in decided
            if pair.misfit and pair.misfit.with_set and (turn := _turn_of(pair))
        ]
        verdicts[key] = None
        if turns:
            is_unanimous = turns.count(turns[0]) == len(pairs)
            verdicts[key] = pairs[0] if is_unanimous else None, turns[0]
    return verdicts
