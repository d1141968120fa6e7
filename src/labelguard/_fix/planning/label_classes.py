"""What each value of one label means after the other repairs, and what to store in it for another class."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from labelguard._fix.classes.renumbering import category_id
from labelguard._fix.classes.translation import LEFT_OUT, Meaning, Translation
from labelguard._fix.planning.changes import Changes, meaning_of
from labelguard._fix.planning.merges import class_of
from labelguard._model.change import Change, UserMap
from labelguard._model.config import Config
from labelguard._model.facts import Facts, LabelFacts, ObjectFacts
from labelguard._model.fix_task import FixTask
from labelguard._model.value_map import Value, color_table, stands_for, stored_values
from labelguard._survey import Survey
from labelguard._survey.naming import class_ids


class CannotRelabel(Exception):
    """Its text is a sentence that says why, and what to do."""


@dataclass(frozen=True)
class Context:
    """What the other repairs have made of a dataset."""

    survey: Survey
    task: FixTask
    changes: Changes
    translation: Translation | None
    mapped: UserMap

    @cached_property
    def written(self) -> Config:
        """The config that new values are read under."""
        config = self.translation.target if self.translation else self.survey.config
        return config.without_loader_steps() if self.task.apply_config else config

    @cached_property
    def classes_by_id(self) -> list[Meaning]:
        """The source's classes, each with the value that stands for it there."""
        config = self.survey.config
        values = [next(iter(stored_values([i], config)), i) for i in range(config.n_classes or 0)]
        classes = (meaning_of(value, class_id, config) for class_id, value in enumerate(values))
        return [one for one in classes if one.class_id is not None]

    @cached_property
    def mapped_classes(self) -> set[int]:
        """The classes that `--map` has changed already, so that their ids now have two meanings."""
        if self.translation:
            return set()
        declared = color_table(self.survey.config)
        moves = [(class_of(old, self.survey), new) for old, new in self.mapped.values.items()]
        moves += [(declared.get(color), new) for color, new in self.mapped.colors.items()]
        pairs = [(old, class_of(new, self.survey)) for old, new in moves if old is not None]
        return {one for pair in pairs if pair[0] != pair[1] for one in pair if one is not None}


class LabelClasses:
    def __init__(self, context: Context, label: str, facts: Facts) -> None:
        self.context = context
        self.config = config = context.survey.config
        has_meanings = label in context.changes.meanings or config.traits.classes_by != "id"
        if not isinstance(facts, LabelFacts):
            raise CannotRelabel("it cannot be read.")
        self.facts = facts
        self.change: Change | None = context.changes.by_label.get(label)
        if not has_meanings or not (facts.complete or (self.change and self.change.restoring)):
            raise CannotRelabel("its values are no classes yet. Settle what `fix` says about them first.")
        self._own_list = self._categories() if config.traits.classes_by == "category" else {}
        self.held = self._held(label)
        """What each stored value is in the source, once it is repaired."""

    def _held(self, label: str) -> dict[Value, Meaning]:
        if self.config.traits.classes_by == "id":
            return dict(self.context.changes.meanings[label])
        table = self.change.table if self.change else {}
        if self.config.traits.classes_by == "name":
            return {stored: self._of_name(table.get(stored, stored)) for stored in self.facts.stored}
        held = {}
        is_renumbered = self.context.translation or (self.change and self.change.renumbering)
        for stored in self.facts.stored:
            merged_into = None if is_renumbered else self._own_list.get(table.get(stored, stored))
            held[stored] = merged_into or self._own_list.get(stored, Meaning(stored))
        return held

    def _of_name(self, name: Value) -> Meaning:
        return Meaning(name, str(name), class_of(name, self.context.survey))

    def _categories(self) -> dict[Value, Meaning]:
        assert isinstance(self.facts, ObjectFacts)
        ids = class_ids(self.facts, self.config) | dict(self.change.renumbering if self.change else {})
        return {
            one.id: Meaning(
                one.id,
                one.name,
                ids[one.id] if self.context.translation else stands_for(ids[one.id], self.config),
            )
            for one in self.facts.categories
        }

    @cached_property
    def choices(self) -> list[Meaning]:
        """The classes that the label can be given."""
        if self.config.traits.classes_by == "category":
            return list(self._own_list.values())
        if self.config.traits.classes_by == "name":
            names = map(self._of_name, self.context.survey.ids_by_stored)
            return [one for one in names if one.class_id is not None]
        return self.context.classes_by_id

    def with_id(self, class_id: Value) -> Meaning | None:
        return next((one for one in self.choices if one.class_id == class_id), None)

    def stored_as(self, value: Value) -> Meaning | None:
        """Return the one class, or the ignored value, that this stored value is in the dataset."""
        if value in self.held:
            return self.held[value]
        if self.config.traits.classes_by != "id":
            return self._own_list.get(value)
        tables = self.context.changes.shared_meanings()
        if meanings := [table[value] for table in tables if value in table]:
            return the_only(meanings)
        received = stands_for(value, self.config)
        return None if received is None else meaning_of(value, received, self.config)

    def value_for(self, meaning: Meaning) -> Value | None:
        """Return what to store for a class of the source, or None if its objects are to be left out."""
        written, translation = self.context.written, self.context.translation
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
