"""Turns the changes of labels into ones that also store each class as the config numbers it."""

from collections.abc import Mapping
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import ScanError
from labelguard._fix.classes.translation import LEFT_OUT, Meaning, Translation
from labelguard._fix.planning.applying import count_changed, with_table
from labelguard._fix.planning.changes import Changes, meaning_of
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part
from labelguard._model.change import Change, Loader, NewCategory
from labelguard._model.colors import voc_color
from labelguard._model.config import Config
from labelguard._model.facts import LabelFacts, ObjectFacts
from labelguard._model.value_map import Value, ValueMap, pack, stored_values
from labelguard._survey import Survey
from labelguard._survey.naming import class_ids, class_names, loosely
from labelguard._survey.palettes import palette_color, shown_colors

BY_NAME = "by-name"


class Renumbering:
    """Renumbers the labels that store ids. With `stores_ids`, they get what the loss receives."""

    def __init__(
        self, reading: Interpretation, translation: Translation, *, stores_ids: bool, is_merge: bool
    ) -> None:
        self._reading = reading
        self._translation = translation
        self._is_merge = is_merge
        self._written = translation.target.without_loader_steps() if stores_ids else translation.target
        if self._written.read_as == "color":
            raise ScanError(
                f"the config has `read_as: color`, and `fix` writes ids for the classes of "
                f"{translation.file}. Add --apply-config."
            )
        self._stored: dict[int, int] = {}
        config = reading.config
        self._by_id = {
            own_id: self._new_value(meaning_of(own_id, own_id, config))
            for own_id in (*range(config.n_classes or 0), *config.ignore_index)
        }
        self._palettes: dict[tuple[bytes, bool], bytes] = {}

    def apply(self, changes: Changes) -> None:
        for part in self._reading.parts:
            is_in_doubt = part.group in self._reading.survey.palette_conflicts and not part.true_ids
            for sample, facts in part.group.members:
                meanings = changes.meanings.get(sample.label)
                if meanings is None or is_in_doubt or not self._covers_unlisted_values(part, facts):
                    changes.not_applied.add(sample.label)
                else:
                    self._renumber(changes, sample.label, facts, part, meanings)
        labels = {one.label for one in self._reading.survey.dataset.labeled}
        changes.not_applied |= labels - changes.meanings.keys()

    def _covers_unlisted_values(self, part: Part, facts: LabelFacts) -> bool:
        if facts.complete or part.is_soft:
            return True
        return not facts.omitted and None not in self._by_id.values()

    def _new_value(self, meaning: Meaning) -> Value | None:
        """Return what to store for it, LEFT_OUT, or None if it has no place."""
        place = self._translation.place_of(meaning)
        if place is None or place == LEFT_OUT:
            return place
        if place not in self._stored:
            values = stored_values([place], self._written)
            if not values:
                raise ScanError(
                    f"under this config, no stored value becomes {self._written.class_label(place)}. "
                    "Add --apply-config."
                )
            self._stored[place] = values[0]
        return self._stored[place]

    def _renumber(
        self, changes: Changes, label: str, facts: LabelFacts, part: Part, meanings: Mapping[Value, Meaning]
    ) -> None:
        new_values = {stored: self._new_value(meaning) for stored, meaning in meanings.items()}
        table = _placed(changes, label, new_values)
        change = changes.by_label.get(label)
        if change and change.restoring:
            changes.by_label[label] = replace(self._restored(change, table), palette=self._palette(part))
            return
        if isinstance(facts, ObjectFacts) and any(flaw.rule == "malformed" for flaw in facts.flaws):
            # The ids of malformed rows are not counted, but must move with the rest.
            moves = {old: new for old, new in self._by_id.items() if isinstance(new, int) and old != new}
            table = {**moves, **table}
        palette = self._palette(part)
        change = with_table(change, facts, table, BY_NAME, None if facts.complete else self._loader())
        if change is None and palette != facts.palette:
            change = replace(Change.none(facts), repairs=(BY_NAME,), table=table)
        if change := _with_left_out(change, facts, new_values):
            changes.by_label[label] = replace(change, palette=palette, renumbering={})

    def _restored(self, change: Change, table: Mapping[Value, Value]) -> Change:
        restoring = change.restoring
        assert restoring
        restoring = restoring._replace(values=tuple(int(table[level]) for level in restoring.levels))
        if restoring.far_value is not None:
            far = self._by_id.get(int(self._reading.survey.id_map.apply(restoring.far_value)[0]))
            restoring = restoring._replace(far_value=far if isinstance(far, int) else restoring.values[0])
        occurring = {level: table[level] for level in change.table}
        return replace(change, repairs=(*change.repairs, BY_NAME), table=occurring, restoring=restoring)

    def _loader(self) -> Loader:
        """Return the source's own steps and then the renumbering, for the values that facts do not list."""
        own: ValueMap = self._reading.survey.value_map
        by_id = {old: new for old, new in self._by_id.items() if isinstance(new, int)}
        remap = {} if own.remap_default is not None else dict(by_id)
        remap |= {old: by_id.get(new, new) for old, new in own.remap.items()}
        default = None if own.remap_default is None else by_id.get(own.remap_default)
        return Loader(self._reading.config.read_as, replace_fields(own, remap=remap, remap_default=default))

    def _palette(self, part: Part) -> bytes | None:
        """Return the palette in which each class has the config's color, or else keeps its own."""
        old = part.facts.palette
        if not old or shown_colors(part.group) is None:
            return old
        if (old, part.true_ids) not in self._palettes:
            if self._is_merge:
                colors = [pack(voc_color(index)) for index in range(256)]
            else:
                colors = self._moved_colors(old, has_true_ids=part.true_ids)
            for class_id, color in self._written.colors().items():
                for index in stored_values([class_id], self._written)[:1]:
                    if 0 <= index < 256:
                        colors[index] = pack(color)
            self._palettes[old, part.true_ids] = b"".join(color.to_bytes(3, "big") for color in colors)
        new = self._palettes[old, part.true_ids]
        return old if new.startswith(old) and not any(new[len(old) :]) else new

    def _moved_colors(self, palette: bytes, *, has_true_ids: bool) -> list[int]:
        colors = [palette_color(palette, index) for index in range(256)]
        declared = self._reading.config.colors() if has_true_ids else {}
        for old, new in sorted(self._by_id.items(), reverse=True):
            if isinstance(new, int) and 0 <= new < 256 and 0 <= old < 256:
                colors[new] = pack(declared[old]) if old in declared else palette_color(palette, old)
        return colors


def _placed(changes: Changes, label: str, new_values: Mapping[Value, Value | None]) -> dict[Value, Value]:
    """Record which of a label's values have a place, and return the table to write."""
    placeless = {stored for stored, new in new_values.items() if new is None}
    changes.mended_values[label] = new_values.keys() - placeless
    if placeless:
        changes.mended.discard(label)
    else:
        changes.mended.add(label)
    return {stored: new if isinstance(new, int) else stored for stored, new in new_values.items()}


def _with_left_out(
    change: Change | None, facts: LabelFacts, new_values: Mapping[Value, Value | None]
) -> Change | None:
    left_out = frozenset(stored for stored, new in new_values.items() if new == LEFT_OUT)
    return (change or Change.none(facts)).without(left_out, BY_NAME) if left_out else change


def category_meanings(facts: ObjectFacts, config: Config) -> dict[Value, Meaning]:
    """Return what each category id that a label declares or uses is, by the label's own list."""
    ids = class_ids(facts, config)
    meanings = {stored: Meaning(stored) for stored in facts.stored}
    return meanings | {one.id: Meaning(one.id, one.name, ids[one.id]) for one in facts.categories}


def category_id(class_id: int, config: Config) -> int:
    """Return the category id that a class is written with. COCO's own count from 1."""
    return class_id if config.category_ids == "raw" else class_id + 1


def file_of_other_categories(survey: Survey) -> str | None:
    """Return a label whose own list of classes differs from that of a config which does not renumber."""
    config = survey.config
    if config.names_found or not config.names() or config.remap:
        return None
    for sample, facts in survey.object_labels:
        for class_id, name in class_names(facts, config).items():
            if loosely(name) != loosely(config.class_name(class_id)):
                return sample.label
    return None


def renumber_categories(survey: Survey, translation: Translation) -> Changes:
    """Return the changes that give each label the config's classes for its own list of them."""
    target = translation.target
    changes = Changes()
    for sample, facts in survey.object_labels:
        if not facts.categories:
            continue
        meanings = category_meanings(facts, target)
        changes.meanings[sample.label] = {stored: meanings[stored] for stored in facts.stored}
        places = {old: translation.place_of(meaning) for old, meaning in meanings.items()}
        new_values: dict[Value, Value | None] = {}
        for stored in facts.stored:
            place = places[stored]
            new_values[stored] = category_id(place, target) if isinstance(place, int) else place
        table = _placed(changes, sample.label, new_values)
        # Of several old entries, the one that is no parent and has objects gives its keypoints and the like.
        ranked = sorted(facts.categories, key=lambda one: (not one.is_parent, one.id in facts.stored))
        old_ids = {places[one.id]: one.id for one in ranked}
        categories = tuple(
            NewCategory(category_id(i, target), target.class_name(i), old_ids.get(i))
            for i in range(target.n_classes or 0)
        )
        change = Change((BY_NAME,), table, facts, count_changed(facts, table), {}, categories=categories)
        changes.by_label[sample.label] = _with_left_out(change, facts, new_values) or change
    return changes
