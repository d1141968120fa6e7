"""Turns the changes of labels into ones that also store each class as the config numbers it."""

from collections.abc import Mapping
from functools import cache

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import ScanError
from labelguard._fix.classes.translation import LEFT_OUT, Meaning, Translation, meaning_of
from labelguard._fix.output import Output
from labelguard._fix.palettes import recolored, voc_palette
from labelguard._fix.plan import Plan
from labelguard._fix.planning.values import has_doubtful_palette, keeps_values
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part
from labelguard._model.change import Loader, NewCategory
from labelguard._model.config import Config
from labelguard._model.value_map import Value, pack, stored_values
from labelguard._survey import Survey
from labelguard._survey.naming import class_ids, class_names, loosely
from labelguard._survey.palettes import palette_color, shown_colors

BY_NAME = "by-name"


class Renumbering:
    """Renumbers the labels that store ids."""

    def __init__(self, plan: Plan, reading: Interpretation, translation: Translation) -> None:
        self._plan = plan
        self._reading = reading
        self._translation = translation
        written = plan.storing_config
        if written.read_as == "color":
            raise ScanError(
                f"the config has `read_as: color`, and `fix` writes ids for the classes of "
                f"{translation.file}. Add --apply-config."
            )
        self._stored_values = cache(lambda class_id: stored_values([class_id], written))
        own_ids = (*range(reading.n_classes), *plan.config.ignore_index)
        new_values = {i: self._new_value(meaning_of(i, i, plan.config)) for i in own_ids}
        self._places_all = None not in new_values.values()
        self._moves = {old: new for old, new in new_values.items() if isinstance(new, int)}

    def value_for(self, value: Value) -> Value | None:
        """Return what to store for a value of the source, LEFT_OUT, or None if it has no place."""
        received = self._plan.survey.id_map.apply(value)[0]
        return self._new_value(meaning_of(value, received, self._plan.config))

    def _new_value(self, meaning: Meaning) -> Value | None:
        place = self._translation.place_of(meaning)
        if place is None or place == LEFT_OUT:
            return place
        if not (values := self._stored_values(place)):
            name = self._plan.storing_config.class_label(place)
            raise ScanError(f"under this config, no stored value becomes {name}. Add --apply-config.")
        return values[0]

    def apply(self) -> None:
        for output in self._plan.outputs:
            output.is_unconvertible = output.meanings is None
        for part in self._reading.parts:
            self._renumber(part)

    def _renumber(self, part: Part) -> None:
        loader = None if part.facts.complete or part.is_soft else self._loader()
        is_in_doubt = has_doubtful_palette(part, self._reading) or (loader and not self._places_all)
        outputs = []
        for sample, facts in part.group.members:
            output = self._plan.by_label[sample.label]
            if is_in_doubt or (loader and facts.omitted):
                output.is_unconvertible = True
            elif not output.is_unconvertible:
                outputs.append(output)
        if not outputs:
            return
        new_values = {key: self._new_value(one) for key, one in (outputs[0].meanings or {}).items()}
        table, left_out = _note_places(outputs, new_values)
        palette = self._palette(part)
        is_needed = left_out or palette != part.facts.palette or not keeps_values(part, table)
        for output in outputs:
            if is_needed:
                output.store(table, BY_NAME, left_out)
            if output.change:
                output.alter(palette=palette, loader=loader, renumbering={})

    def _loader(self) -> Loader:
        """Return the source's own steps and then the renumbering, for the values that facts do not list."""
        own, moves = self._plan.survey.value_map, self._moves
        remap = {} if own.remap_default is not None else dict(moves)
        remap |= {old: moves.get(new, new) for old, new in own.remap.items()}
        default = None if own.remap_default is None else moves.get(own.remap_default)
        return Loader(self._plan.config.read_as, replace_fields(own, remap=remap, remap_default=default))

    def _palette(self, part: Part) -> bytes | None:
        """Return the palette in which each class has the config's color, or else keeps its own."""
        old = part.facts.palette
        if self._plan.storing_config.read_as != "raw":
            # Such a loader would get the colors' brightness, and not the ids.
            return None
        if not old or shown_colors(part.group) is None:
            return old
        is_merge = self._plan.origin.is_merge
        own = self._plan.config.colors() if part.true_ids else {}
        colors = {}
        for own_id, new_id in [] if is_merge else sorted(self._moves.items(), reverse=True):
            if 0 <= own_id < 256:
                colors[new_id] = pack(own[own_id]) if own_id in own else palette_color(old, own_id)
        for class_id, color in self._plan.storing_config.colors().items():
            colors |= dict.fromkeys(self._stored_values(class_id)[:1], pack(color))
        new = recolored(voc_palette() if is_merge else old, colors)
        return old if new.startswith(old) and not any(new[len(old) :]) else new


def _note_places(
    outputs: list[Output], new_values: Mapping[Value, Value | None]
) -> tuple[dict[Value, Value], list[Value]]:
    """Record which of the labels' values have a place. Return the table to write, and what to leave out."""
    placed = {stored for stored, new in new_values.items() if new is not None}
    for output in outputs:
        output.mended_values, output.is_mended = placed, len(placed) == len(new_values)
    table = {stored: new if isinstance(new, int) else stored for stored, new in new_values.items()}
    return table, [stored for stored, new in new_values.items() if new == LEFT_OUT]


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


def needs_names(file: str, reason: str) -> ScanError:
    """Return the refusal to guess what the classes of a file are called once they have other ids."""
    return ScanError(
        f"the classes of {file} would get other ids, and their names cannot follow: {reason}. List the "
        "new classes in their order in a file such as new.yaml, as `classes: [first, second]`, and give "
        "--config new.yaml in place of --n-classes. Classes are then matched by name, so only those that "
        "go or merge need --map."
    )


def refuse_to_shift_categories(plan: Plan) -> None:
    """Raise ScanError if `--map` renumbers categories, whose objects would so get each other's names."""
    config, mapped = plan.config, plan.mapped
    moves = {old: new for old, new in mapped.values.items() if old != new}
    if plan.translation or not moves or config.traits.classes_by != "category":
        return
    labels = plan.survey.object_labels
    staying = {value for _, facts in labels for value in facts.stored} - moves.keys() - mapped.left_out
    for sample, facts in labels:
        names: dict[Value, str] = {one.id: one.name for one in facts.categories}
        count = max(class_ids(facts, config).values(), default=0) + 1
        is_recounted = config.names_found and config.n_classes != count
        _refuse_merge_without_a_name(moves, names, sample.label)
        for old, new in moves.items():
            # A category that is mapped onto a new id moves there, and takes its name along.
            is_gone = moves.get(new, new) not in names or (config.names_found and new in mapped.left_out)
            if old in names and new in names and new not in staying and (is_recounted or is_gone):
                reason = f"--map {old}={new} would call `{names[old]}` `{names[new]}`"
                raise needs_names(sample.label, reason)


def _refuse_merge_without_a_name(moves: Mapping[Value, Value], names: Mapping[Value, str], file: str) -> None:
    firsts: dict[Value, Value] = {}
    for old, new in moves.items():
        if old in names and new not in names and (first := firsts.setdefault(new, old)) != old:
            raise needs_names(file, f"`{names[first]}` and `{names[old]}` would both name the new id {new}")


def renumber_categories(plan: Plan, translation: Translation) -> None:
    """Give each label the config's classes for its own list of them."""
    target = translation.target
    for sample, facts in plan.survey.object_labels:
        if not facts.categories:
            continue
        ids = class_ids(facts, target)
        declared: dict[Value, Meaning] = {
            one.id: Meaning(one.id, one.name, ids[one.id]) for one in facts.categories
        }
        output = plan.by_label[sample.label]
        output.meanings = {stored: declared.get(stored, Meaning(stored)) for stored in facts.stored}
        new_values: dict[Value, Value | None] = {}
        for stored, meaning in output.meanings.items():
            place = translation.place_of(meaning)
            new_values[stored] = category_id(place, target) if isinstance(place, int) else place
        table, left_out = _note_places([output], new_values)
        output.store(table, BY_NAME, left_out)
        # Of several old entries, the one that is no parent and has objects gives its keypoints and the like.
        ranked = sorted(facts.categories, key=lambda one: (not one.is_parent, one.id in facts.stored))
        old_ids = {translation.place_of(declared[one.id]): one.id for one in ranked}
        categories = (
            NewCategory(category_id(i, target), name, old_ids.get(i))
            for i, name in enumerate(target.names_by_id())
        )
        output.alter(categories=tuple(categories))
