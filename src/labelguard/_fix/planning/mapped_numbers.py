"""Finds the numbers in `--map` that have two readings, because there are two numberings."""

from collections.abc import Callable, Iterator, Mapping

from labelguard._base.errors import ScanError
from labelguard._base.wording import listed
from labelguard._fix.classes.translation import (
    AS_ID,
    AS_NAME,
    LEFT_OUT,
    Meaning,
    Translation,
    as_name,
    meaning_of,
)
from labelguard._fix.map_pairs import MapPair, pairs_in
from labelguard._fix.plan import Doubt, Plan
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import ordered
from labelguard._model.change import UserMap
from labelguard._model.choices import Choice
from labelguard._model.value_map import Value
from labelguard._survey.naming import loosely


def refuse_unclear_numbers(plan: Plan) -> None:
    """Raise ScanError for a number that is one class as it is stored, and another otherwise."""
    if not plan.task.maps or plan.config.traits.classes_by == "name":
        return
    own, translation = _own_names(plan), plan.translation
    # A map that takes in an illegal id speaks of ids.
    held = {value for group in plan.survey.groups for value in group.stored}
    is_of_ids = any(old in held and str(old) not in own for old in plan.mapped.values)
    for pair in pairs_in(plan.task.maps):
        old, new = pair.old.strip(), pair.new.strip()
        for side in () if is_of_ids else (old,) if translation else (old, new):
            if side.isdecimal() and side in own.values() and own.get(side) != side:
                raise pair.refusal(f"{side} is a class's name too. Write {AS_NAME}{side} or {AS_ID}{side}.")
        if translation and old.isdecimal() and own.get(new):
            _refuse_id_of_both(MapPair(old, new), own, translation)


def _refuse_id_of_both(pair: MapPair, own: Mapping[str, str], translation: Translation) -> None:
    """Raise ScanError if NEW leads to one class as an id of the source, and to another as the config's."""
    place = translation.by_value[int(pair.old)]
    other_place = translation.place_of(Meaning(int(pair.new), own[pair.new]))
    if place == LEFT_OUT or other_place in (None, LEFT_OUT, place):
        return
    written = translation.target.class_name(int(place))
    if loosely(written) != loosely(own.get(pair.old, "")):
        raise pair.refusal(
            f"{pair.new} is `{own[pair.new]}` in {translation.file}, and `{written}` in "
            f"{translation.target.origin}. Give NEW as a class name."
        )


def _own_names(plan: Plan) -> dict[str, str]:
    """Return the source's name for each id that it may store."""
    config = plan.config
    if config.traits.classes_by == "category":
        return {str(one.id): one.name for _, facts in plan.survey.object_labels for one in facts.categories}
    # Another count sets the names aside, and the user still knows the classes by them.
    if not config.names() and config.trainer:
        return {str(class_id): name for class_id, name in enumerate(config.trainer.names)}
    return {str(one.value): config.names().get(one.class_id or 0, "") for one in plan.classes_by_id}


def doubts_on_other_ids(
    plan: Plan, reading: Interpretation, unmapped: Interpretation, read: Callable[[UserMap], Interpretation]
) -> Iterator[Doubt]:
    """Yield a doubt if `--map` takes away the very id that shows the others to be misnumbered."""
    if plan.config.traits.classes_by != "id" or not any(part.mapped for part in reading.parts):
        return
    untouched = {value for part in reading.sound for value in part.unexplained} - {*plan.config.ignore_index}
    repair = unmapped.renumbering or (_repair_without_strays(plan, read) if untouched else {})
    moves = {old: repair[old] for old in ordered(untouched) if repair.get(old, old) != old}
    if not moves:
        return
    changes = listed([f"{old} to {new}" for old, new in moves.items()], 8)
    message = (
        f"The ids seem misnumbered, and `fix` would change {changes}. But --map changes the id that shows "
        "it, and does not say what becomes of these."
    )
    tables = {"If they are misnumbered": moves, "If they are right": {old: int(old) for old in moves}}
    choices = [Choice(words, maps) for words, table in tables.items() if (maps := as_maps(table, plan))]
    advice = "Or give OLD as a class name, which leaves the repair in force." if plan.config.names() else ""
    yield Doubt(message, choices, advice=advice)


def _repair_without_strays(plan: Plan, read: Callable[[UserMap], Interpretation]) -> Mapping[Value, int]:
    """Return the renumbering that shows once only the values beyond the ids are mapped."""
    ids = range((plan.config.n_classes or 0) + 1)
    strays = {old: new for old, new in plan.mapped.values.items() if old not in ids}
    if len(strays) in (0, len(plan.mapped.values)):
        return {}
    return read(plan.mapped._replace(values=strays)).renumbering


def as_maps(class_ids: Mapping[Value, int], plan: Plan) -> Mapping[Value, Value]:
    """Return the pairs of `--map` that give stored ids these classes of the source, if there are any."""
    if not plan.translation:
        names = plan.config.names()
        return {old: as_name(names[i]) if i in names else i for old, i in class_ids.items()}
    maps: dict[Value, Value] = {}
    for old, class_id in class_ids.items():
        meaning = meaning_of(old, class_id, plan.config)
        place = plan.translation.place_of(meaning)
        # In a merge, a number would hold for the other datasets too.
        if place is None or plan.origin.is_merge:
            return {}
        target = plan.translation.target
        is_class = place != LEFT_OUT and place not in target.ignore_index
        maps[old] = as_name(target.class_name(int(place))) if is_class else LEFT_OUT
    return maps


def refuse_numbers_of_two_classes(plan: Plan, reading: Interpretation) -> None:
    """Raise ScanError if a repair gives a number of the translation to the labels of another class."""
    if not plan.translation or plan.config.traits.classes_by != "id":
        return
    for old, new in reading.renumbering.items():
        is_held = any(old in part.values and old not in part.mapped for part in reading.parts)
        is_stored = new in reading.renumbering or any(new in part.mapped for part in reading.parts)
        if is_held and old != new and new in plan.translation.by_value and is_stored:
            raise ScanError(
                f"--map names {new}, which is one class as it is stored, and another once {old} is repaired "
                f"to {new}. Give OLD as a class name of {plan.translation.file}."
            )


def refuse_unclear_merges(plan: Plan, count: int | None, repair: Mapping[Value, int]) -> None:
    """Raise ScanError if `--map` gives one of `count` classes an id that a repair gives to another."""
    final, asked = dict(plan.final_classes), plan.mapped.values
    repairs_others = any(repair.get(old, old) != old for old in final.keys() - asked.keys())
    for old, new in () if plan.translation else asked.items():
        # Pairs that only move ids among themselves are clear, unless the repair moves others in between.
        is_clear = new in asked and (not repairs_others or repair.get(old) == new)
        is_moved = not is_clear and final.get(new) not in (None, final.get(old))
        if is_moved and old in final and old in range(count or 0):
            raise ScanError(
                f"--map {old}={new} has two readings, since a repair renumbers the stored ids. Give every "
                "stored id its final one in --map, or give class names."
            )
