"""Asks whether the names follow, where `--map` gives a class the id that another has left."""

from collections.abc import Collection, Iterator

from labelguard._fix.classes.translation import as_name
from labelguard._fix.plan import Doubt, Plan
from labelguard._fix.planning.mapping import NEW_ORDER, pairs_in
from labelguard._fix.planning.merges import class_of, moves_of_held_classes
from labelguard._meaning.interpretation import Interpretation
from labelguard._model.choices import Choice
from labelguard._model.config import Config

_Move = tuple[int, int]


def doubts_on_shifted_names(plan: Plan, reading: Interpretation) -> Iterator[Doubt]:
    """Yield a doubt if a number in `--map` may renumber a class, and not only move its labels to another."""
    config = plan.config
    if not plan.task.maps or not _keeps_names_at_their_ids(plan):
        return
    numbered = _classes_given_by_number(plan)
    moves = moves_of_held_classes(plan, reading)
    shift = next((move for move in _shifts(plan, reading, moves) if move[1] in numbered.values()), None)
    if shift is None:
        return
    old, new = shift
    message = (
        f"--map gives `{config.class_name(old)}` the id {new}, which is called `{config.class_name(new)}`."
    )
    maps = {key: as_name(config.class_name(class_id)) for key, class_id in numbered.items()}
    renamed = Choice("If the labels take those names", maps)
    names = _following_names({move for move in moves if move[1] not in config.ignore_index}, config)
    if names and max(numbered.values()) < len(names):
        maps = {key: as_name(names[class_id]) for key, class_id in numbered.items()}
        kept = Choice("If the names go with their labels", maps, settings={"classes": names})
        yield Doubt(message, [kept, renamed])
    else:
        yield Doubt(message, [renamed], advice=f"Or, if the names go with their labels, {NEW_ORDER}")


def _keeps_names_at_their_ids(plan: Plan) -> bool:
    config = plan.config
    if plan.translation or config.traits.classes_by == "name":
        return False
    # With another count, the names of the dataset's own list follow their labels.
    lists = plan.survey.dataset.class_lists.values() if config.names_found else ()
    return all(len(names) == config.n_classes for names in lists)


def _classes_given_by_number(plan: Plan) -> dict[str, int]:
    """Return the class that each OLD becomes, where NEW is a number and the class has a name."""
    trained = plan.config.trained_classes()
    found = {}
    for pair in pairs_in(plan.task.maps):
        new = pair.new.strip()
        class_id = class_of(int(new), plan.survey) if new.isdecimal() else None
        if class_id is not None and class_id in trained and class_id in plan.config.names():
            found[pair.old.strip()] = class_id
    return found


def _shifts(plan: Plan, reading: Interpretation, moves: Collection[_Move]) -> Iterator[_Move]:
    """Yield the moves into a class that keeps no labels of its own, unless they look like a correction.

    Ids that change places are one, and so are those that move down to make room for an illegal one.
    """
    mapped = plan.mapped
    held = {old for old, _ in moves} | reading.held_classes.intersection(mapped.classes)
    held.update(one for old in mapped.left_out if (one := class_of(old, plan.survey)) is not None)
    filled = {new for _, new in moves} - {*plan.config.ignore_index}
    illegal = {old for old in mapped.values if class_of(old, plan.survey) is None}
    makes_room = len(filled) == len(held) and not illegal.isdisjoint(reading.used_maps)
    for old, new in sorted(moves):
        is_renumbered = old in mapped.classes or not (old in filled or makes_room)
        if is_renumbered and (new, new) not in moves:
            yield old, new


def _following_names(moves: Collection[_Move], config: Config) -> list[str]:
    """Return for each new id the name of its first class, or none if some id has no labels."""
    firsts = {new: old for old, new in sorted(moves, reverse=True)}
    if firsts.keys() != set(range(len(firsts))):
        return []
    return [config.class_name(firsts[new]) for new in sorted(firsts)]
