"""Asks whether the names follow, where `--map` gives a class the id that another has left."""

from collections.abc import Collection, Iterator

from labelguard._fix.classes.translation import as_name
from labelguard._fix.map_pairs import pairs_in
from labelguard._fix.plan import Doubt, Plan
from labelguard._fix.planning.mapping import NEW_ORDER
from labelguard._fix.planning.merges import MappedClass, class_of
from labelguard._model.choices import Choice
from labelguard._model.config import Config

_Move = tuple[int, int]


def doubts_on_shifted_names(plan: Plan, mapped: Collection[MappedClass]) -> Iterator[Doubt]:
    """Yield a doubt if a number in `--map` may renumber a class, and not only move its labels to another."""
    config = plan.config
    if not plan.task.maps or not _keeps_names_at_their_ids(plan):
        return
    numbered = _classes_given_by_number(plan)
    trained = set(config.trained_classes())
    settled = ((old, new) for old, new, is_settled in mapped if is_settled and old is not None)
    moves = {move for move in settled if trained.issuperset(move)}
    filled = {one.new for one in mapped}
    shifts = [
        (old, new)
        for old, new in sorted(moves)
        if new in numbered.values() and (new, new) not in moves
        # Ids that change places are a correction, unless a class is given its number by name.
        if old not in filled or old in plan.mapped.classes
    ]
    if not shifts:
        return
    old, new = shifts[0]
    message = (
        f"--map gives `{config.class_name(old)}` the id {new}, which is called `{config.class_name(new)}`."
    )
    maps = {key: as_name(config.class_name(class_id)) for key, class_id in numbered.items()}
    renamed = Choice("If the labels take those names", maps)
    names = _following_names(moves, config)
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
        old, new = pair.old.strip(), pair.new.strip()
        class_id = class_of(int(new), plan.survey) if new.isdecimal() and new != old else None
        if class_id is not None and class_id in trained and class_id in plan.config.names():
            found[old] = class_id
    return found


def _following_names(moves: Collection[_Move], config: Config) -> list[str]:
    """Return for each new id the name of its first class, or none if some id has no labels."""
    firsts = {new: old for old, new in sorted(moves, reverse=True)}
    if firsts.keys() != set(range(len(firsts))):
        return []
    return [config.class_name(firsts[new]) for new in sorted(firsts)]
