"""Finds the mapping of classes that explains a change in many labels."""

from collections import Counter, defaultdict

from labelguard._diff.comparison import Comparison
from labelguard._diff.differences import Difference, Move, is_alike, is_bulk
from labelguard._model.value_map import Received, Status

SEVERAL = Received("several", Status.UNKNOWN_CLASS)
"""The target of a class that is gone from a label, and that no one class has replaced."""

_WHOLESALE = 0.9
"""The share of a class in one label that must have become one other class."""
_EXPLAINED = 0.8
"""The share of a label's change that such moves must make up. A mirrored mask has some by chance."""
_FEWEST_CLASSES = 3


def bulk_moves(comparison: Comparison) -> dict[Move, set[Difference]]:
    """Return each move that is no single correction, with the differences that show it."""
    shown_by: dict[Move, set[Difference]] = defaultdict(set)
    for difference in comparison.differences:
        for move in _wholesale_moves(difference):
            shown_by[move].add(difference)
    bulk = {move: found for move, found in shown_by.items() if _is_many(move, found, comparison)}
    # Where every class is rare, a renumbering shows in how many of them it takes whole.
    complete = _complete_moves(comparison) & shown_by.keys()
    if len(complete) >= _FEWEST_CLASSES:
        bulk |= {move: shown_by[move] for move in complete}
    # A rare class takes part in a renumbering too, although few labels hold it.
    affected = set().union(*bulk.values())
    linked = {end for move in bulk for end in move}
    return {
        move: found
        for move, found in shown_by.items()
        if move in bulk or (found <= affected and move[1] != SEVERAL and not linked.isdisjoint(move))
    }


def _complete_moves(comparison: Comparison) -> set[Move]:
    """Return the moves from one class to another that took all of that class in the dataset."""
    return {
        (old, new)
        for (old, new), amount, _ in comparison.transitions
        if old
        and new
        and old.status is Status.CLASS
        and amount >= _WHOLESALE * comparison.old.totals[int(old.value)]
    }


def _is_many(move: Move, found: set[Difference], comparison: Comparison) -> bool:
    """True if these labels are many for a split, or among all that hold the class."""
    source = move[0]
    holders = comparison.old.sizes.total()
    if source and source.status is Status.CLASS and comparison.old.config.traits.per_image:
        holders = comparison.old.survey.totals.files[int(source.value)]
    splits = (one.old.sample.split for one in found if one.old)
    return is_bulk(len(found), holders) or comparison.old.is_bulk(splits)


def _wholesale_moves(difference: Difference) -> list[Move]:
    """Return the moves that took all of a class in one label."""
    if difference.misplacement:
        return []
    edit = difference.edit
    changed = edit.changed_moves
    before: Counter[Received | None] = Counter()
    for (old, _), count in edit.moves.items():
        before[old] += count
    wholesale = [move for move, count in changed.items() if move[0] and count >= _WHOLESALE * before[move[0]]]
    if sum(changed[move] for move in wholesale) >= _EXPLAINED * sum(changed.values()):
        return wholesale
    if difference.image_change:
        return []
    # A class that is gone from the label counts, whatever else has changed in it.
    after = {new for _, new in edit.moves}
    targets = dict(wholesale)
    if any(old is None for old, _ in changed):
        # Objects that made way for others were not simply removed.
        targets = {old: new for old, new in wholesale if new}
    gone = [old for old in before if old and not any(is_alike(old, new) for new in after)]
    return [(old, targets.get(old, SEVERAL)) for old in gone]
