from collections import defaultdict
from collections.abc import Iterator, Mapping

from labelguard._base.wording import counted, listed
from labelguard._diff.comparison import Comparison
from labelguard._diff.differences import Difference, Move
from labelguard._diff.rules.class_map import Explained, redefined_ids
from labelguard._diff.rules.relabeling import SEVERAL, bulk_moves
from labelguard._model.flaws import Flaw
from labelguard._model.value_map import Received, Status
from labelguard._survey.splits import is_most

_MOST_SENTENCES = 4
_Shown = Mapping[Move, set[Difference]]


def compare(comparison: Comparison) -> Iterator[Flaw]:
    moves = bulk_moves(comparison)
    redefined = redefined_ids(comparison)
    explained = {move: found for move, found in moves.items() if _is_explained(move, redefined)}
    others = {move: found for move, found in moves.items() if move not in explained}
    for kind, its_moves in ((Flaw, others), (Explained, explained)):
        sentences = list(_sentences(its_moves, comparison))
        if len(sentences) > _MOST_SENTENCES:
            sentences = [_renumbering(its_moves, comparison)]
        yield from (kind(None, sentence) for sentence in sentences)
    # Labels that are new may well follow the new names, and have no old ones to be compared with.
    kind = Explained if is_most(comparison.summary["removed"], comparison.old.sizes.total()) else Flaw
    yield from (kind(None, sentence) for sentence in _names_alone(moves, comparison))


def _is_explained(move: Move, redefined: set[int]) -> bool:
    """True if the class map changed with it, or if it fills in pixels that had no class."""
    old, new = move
    if old and (old.status > Status.IGNORED or (old.status is Status.IGNORED and new == SEVERAL)):
        return True
    return any(end and end.value in redefined for end in move)


def _sentences(moves: _Shown, comparison: Comparison) -> Iterator[str]:
    """Yield a sentence for each two classes that changed places, and for each target of the other moves."""
    by_target: dict[Received | None, list[Move]] = defaultdict(list)
    told: set[Move] = set()
    for move in sorted(moves, key=lambda move: (-len(moves[move]), repr(move))):
        back = (move[1], move[0])
        if back not in moves or comparison.names(move) != comparison.names(back)[::-1]:
            by_target[move[1]].append(move)
        elif back not in told:
            told.add(move)
            labels = counted(len(moves[move] | moves[back]), comparison.noun)
            yield f"{' and '.join(comparison.names(move))} changed places in {labels}"
    for its_moves in by_target.values():
        labels = counted(len(set().union(*(moves[move] for move in its_moves))), comparison.noun)
        sources = listed([comparison.names(move)[0] for move in its_moves])
        if its_moves[0][1] is None:
            yield f"every object of {sources} was removed from {labels}"
        else:
            yield f"{sources} became {_target(its_moves[0], comparison)} in {labels}"


def _target(move: Move, comparison: Comparison) -> str:
    return "other classes" if move[1] == SEVERAL else comparison.names(move)[1]


def _renumbering(moves: _Shown, comparison: Comparison) -> str:
    """Return one sentence for a mapping of many classes."""
    labels = counted(len(set().union(*moves.values())), comparison.noun)
    ordered = sorted(moves, key=lambda move: (-len(moves[move]), repr(move)))
    pairs = listed([f"{comparison.names(move)[0]} became {_target(move, comparison)}" for move in ordered], 4)
    steps = {
        int(new.value) - int(old.value)
        for old, new in moves
        if old and new and old.status is new.status is Status.CLASS
    }
    if len(steps) == 1:
        step = steps.pop()
        return f"class ids {'rose' if step > 0 else 'fell'} by {abs(step)} in {labels}: {pairs}"
    return f"the classes were mapped to others in {labels}: {pairs}"


def _names_alone(moves: _Shown, comparison: Comparison) -> Iterator[str]:
    """Yield a sentence if the class map gives one class's name to another, and the labels did not follow."""
    old, new = comparison.old, comparison.new
    followed = {source.value for source, _ in moves if source and source.status is Status.CLASS}
    left_behind = [
        f"{i} was {old.config.class_name(i)} and is {new.config.class_name(i)}"
        for i, counterpart in comparison.counterparts.items()
        if counterpart != i
        and i not in followed
        and old.totals[i]
        and new.totals[i]
        and not _moved(i, comparison)
    ]
    if left_behind:
        yield f"ids have other names in the class map, and the labels keep them: {listed(left_behind, 4)}"


def _moved(class_id: int, comparison: Comparison) -> bool:
    """True if most of a class now has another id."""
    amount = sum(one.amount for one in comparison.transitions if one.move[0] == (class_id, Status.CLASS))
    return 2 * amount > comparison.old.totals[class_id]
