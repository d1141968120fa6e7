"""What a user should know of a mapping before it is carried out: what it merges, and what it misses."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from labelguard._base.wording import spelled
from labelguard._fix.plan import Plan
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part, label_paths
from labelguard._model.value_map import UNDECLARED, Status, Value, color_table, stands_for
from labelguard._survey import Survey
from labelguard._survey.palettes import shown_colors


class MappedClass(NamedTuple):
    """A class or an ignore index, and the one that its labels get."""

    old: int | None
    """None for a value that is neither."""
    new: int
    is_settled: bool
    """No doubt is open about `old`."""


def class_of(stored: Value, survey: Survey) -> int | None:
    """Return the class or the ignore index that a stored value stands for, if it does for any."""
    if survey.config.traits.classes_by == "id":
        return stands_for(stored, survey.config)
    decoded = survey.ids_by_stored.get(stored, UNDECLARED)
    return None if decoded == UNDECLARED else stands_for(decoded, survey.config)


def mapped_classes(plan: Plan) -> dict[Value, tuple[int | None, int | None]]:
    """Return for each value and each `#rrggbb` of the mapping the class that it was, and its new one."""
    survey, declared = plan.survey, color_table(plan.config)
    moves = {old: (class_of(old, survey), class_of(new, survey)) for old, new in plan.mapped.values.items()}
    for color, new in plan.mapped.colors.items():
        moves[f"#{color:06x}"] = declared.get(color), class_of(new, survey)
    for class_id, stored in plan.mapped.classes.items():
        moves[plan.config.class_name(class_id)] = (
            class_id,
            None if stored is None else class_of(stored, survey),
        )
    return moves


def merges_of(plan: Plan, moves: Collection[MappedClass]) -> list[str]:
    """Return a sentence for each class that several classes become."""
    translation = plan.translation
    config = translation.target if translation else plan.config
    sources: dict[object, list[str]] = defaultdict(list)
    if translation:
        for name, place in sorted(
            {(one.name, translation.place_of(one)) for _, one in plan.meanings if one.name}, key=str
        ):
            sources[place].append(f"`{name}`")
    else:
        trained = config.trained_classes()
        for old, new in sorted({(old, new) for old, new, _ in moves if old is not None and old in trained}):
            sources[new].append(config.class_label(old))
    return [
        f"{', '.join(names[:-1])} and {names[-1]} become one class, {config.class_label(place)}."
        for place, names in sources.items()
        if isinstance(place, int) and place not in config.ignore_index and len(names) > 1
    ]


def classes_after_map(plan: Plan, reading: Interpretation, unmapped: Interpretation) -> set[MappedClass]:
    """Return what `--map` makes of each class that some label holds. `unmapped` is the reading without it."""
    mapped, survey = plan.mapped, plan.survey
    if plan.config.traits.classes_by != "id":
        held = {value for group in survey.groups for value in group.stored} - mapped.left_out
        pairs = ((class_of(old, survey), class_of(mapped.values.get(old, old), survey)) for old in held)
        return {MappedClass(old, new, True) for old, new in pairs if new is not None}
    before = {label: part for part in unmapped.parts for label in label_paths([part])}
    moves = set()
    for part in reading.parts:
        earlier = before[next(label_paths([part]))]
        for key in part.values.keys() - part.left_out - mapped.left_out:
            if (new := _class_for(key, part, reading)) is not None:
                moves.add(MappedClass(_class_for(key, earlier, unmapped), new, not earlier.is_left))
    return moves


def _class_for(key: Value, part: Part, reading: Interpretation) -> int | None:
    if key not in part.values or (part.in_color and reading.config.read_as != "color"):
        return None
    class_id, status = reading.outcome_of(part, key)
    return int(class_id) if status <= Status.IGNORED else None


def _held_colors(reading: Interpretation) -> set[int]:
    colors: set[int] = set()
    for part in reading.parts:
        group = part.group
        if reading.config.read_as == "color":
            colors.update(map(int, group.decoded))
        elif group.channels > 2 and not part.facts.form.one_hot:
            colors.update(int(value) >> 8 * (group.channels - 3) for value in group.stored)
        if part.is_soft and part.view == "color":
            colors.update(map(int, part.values))
    return colors


def unused_maps(plan: Plan, reading: Interpretation) -> list[str]:
    """Return the values, the names and the colors of the mapping that no label holds."""
    mapping, translation = plan.mapped, plan.translation
    held = {value for part in reading.parts for value in part.group.stored} | reading.used_maps
    held.update(mapping.colors.values() if translation else ())
    unused = [spelled(old) for old in mapping.values if old not in held]
    unused += [plan.config.class_name(one) for one in mapping.classes if one not in reading.held_classes]
    if translation:
        names = {meaning.name for _, meaning in plan.meanings}
        unused += [name for name in translation.by_name if name not in names]
    if mapping.colors:
        colors = _held_colors(reading).union(*(shown_colors(part.group) or () for part in reading.parts))
        unused += [f"#{color:06x}" for color in mapping.colors if color not in colors]
    return unused
