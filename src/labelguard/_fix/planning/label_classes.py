"""What each value of one label means after the other repairs, and what to store in it for another class."""

from collections.abc import Iterable
from functools import cached_property

from labelguard._fix.classes.renumbering import category_id
from labelguard._fix.classes.translation import LEFT_OUT, Meaning, meaning_of
from labelguard._fix.output import Output
from labelguard._fix.plan import Plan
from labelguard._fix.planning.merges import class_of
from labelguard._model.facts import LabelFacts, ObjectFacts
from labelguard._model.value_map import Value, stands_for, stored_values
from labelguard._survey.naming import class_ids


class CannotRelabel(Exception):
    """Its text is a sentence that says why, and what to do."""


class LabelClasses:
    def __init__(self, plan: Plan, output: Output) -> None:
        self.plan = plan
        self.config = config = plan.config
        if not isinstance(output.facts, LabelFacts):
            raise CannotRelabel("it cannot be read.")
        self.facts = output.facts
        self.change = output.change
        has_meanings = output.meanings is not None or config.traits.classes_by != "id"
        if not has_meanings or not (self.facts.complete or (self.change and self.change.restoring)):
            raise CannotRelabel("its values are no classes yet. Settle what `fix` says about them first.")
        self._own_list = self._categories() if config.traits.classes_by == "category" else {}
        self.held = (output.meanings or {}) if config.traits.classes_by == "id" else self._held_by_name()
        """What each stored value is in the source, once it is repaired."""

    def _held_by_name(self) -> dict[Value, Meaning]:
        table = self.change.table if self.change else {}
        if self.config.traits.classes_by == "name":
            return {stored: self._of_name(table.get(stored, stored)) for stored in self.facts.stored}
        held = {}
        is_renumbered = self.plan.translation or (self.change and self.change.renumbering)
        for stored in self.facts.stored:
            merged_into = None if is_renumbered else self._own_list.get(table.get(stored, stored))
            held[stored] = merged_into or self._own_list.get(stored, Meaning(stored))
        return held

    def _of_name(self, name: Value) -> Meaning:
        return Meaning(name, str(name), class_of(name, self.plan.survey))

    def _categories(self) -> dict[Value, Meaning]:
        assert isinstance(self.facts, ObjectFacts)
        numbers = class_ids(self.facts, self.config) | dict(self.change.renumbering if self.change else {})
        ids = {
            old: new if self.plan.translation else stands_for(new, self.config)
            for old, new in numbers.items()
        }
        return {one.id: Meaning(one.id, one.name, ids[one.id]) for one in self.facts.categories}

    @cached_property
    def choices(self) -> list[Meaning]:
        """The classes that the label can be given."""
        if self.config.traits.classes_by == "category":
            return list(self._own_list.values())
        if self.config.traits.classes_by == "name":
            names = map(self._of_name, self.plan.survey.ids_by_stored)
            return [one for one in names if one.class_id is not None]
        return self.plan.classes_by_id

    def with_id(self, class_id: Value) -> Meaning | None:
        return next((one for one in self.choices if one.class_id == class_id), None)

    def stored_as(self, value: Value) -> Meaning | None:
        """Return the one class, or the ignored value, that this stored value is in the dataset."""
        if value in self.held:
            return self.held[value]
        if self.config.traits.classes_by != "id":
            return self._own_list.get(value)
        if meanings := [meaning for stored, meaning in self.plan.meanings if stored == value]:
            return the_only(meanings)
        received = stands_for(value, self.config)
        return None if received is None else meaning_of(value, received, self.config)

    def value_for(self, meaning: Meaning) -> Value | None:
        """Return what to store for a class of the source, or None if its objects are to be left out."""
        written, translation = self.plan.storing_config, self.plan.translation
        place = meaning.class_id if meaning.class_id is not None else next(iter(written.ignore_index), None)
        if translation:
            translated = translation.place_of(meaning)
            if translated == LEFT_OUT:
                return None
            if translated is None:
                raise CannotRelabel(f"{meaning} has no place among the classes of {written.origin}.")
            place = translated
        if written.traits.classes_by == "name" or place is None:
            return meaning.value
        if written.traits.classes_by == "category":
            moved = self.change.moves if self.change else {}
            return category_id(place, written) if translation else moved.get(meaning.value, meaning.value)
        if written.read_as == "color":
            raise CannotRelabel("its classes are colors, and `fix` writes ids. Add --apply-config.")
        values = stored_values([place], written)
        if not values:
            raise CannotRelabel(f"under this config, no stored value becomes {meaning}. Add --apply-config.")
        own = {one.value for one in self.held.values()}
        return min(values, key=lambda value: (value not in own, value not in written.remap))


def is_same_class(one: Meaning, other: Meaning) -> bool:
    if one.class_id is not None or other.class_id is not None:
        return one.class_id == other.class_id
    return (one.is_ignored and other.is_ignored) or one == other


def the_only(meanings: Iterable[Meaning]) -> Meaning | None:
    """Return the first, if there are any and all are one class."""
    found = list(meanings)
    return found[0] if found and all(is_same_class(found[0], one) for one in found) else None
