"""For causes that suspect another numbering: which labels follow it, and whether a repair is safe.

A numbering is given as a table, from each of its values to the id that the value should become.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from labelguard._meaning.evidence import Case, Evidence, files_by_value, illegal_values, pixels_by_value
from labelguard._model.config import Config
from labelguard._model.value_map import Value, color_table, pack
from labelguard._survey.palettes import palette_color

VOID_NAMES = frozenset(["void", "ignore", "ignored", "unlabeled", "unlabelled", "nodata"])
_MAX_SHARE_DISTANCE = 0.6


@dataclass
class Partition:
    """The cases, divided by how they fit another numbering."""

    suspects: list[Case]
    """Illegal, and in the other numbering."""
    ambiguous: list[Case]
    """Legal in both numberings, with different meanings."""
    converted: list[Case]
    """Legal, and impossible in the other numbering."""


def partition_by(evidence: Evidence, table: Mapping[Value, int]) -> Partition:
    """Divide the cases by how they fit the table's numbering."""
    partition = Partition(suspects=_suspects(evidence, table), ambiguous=[], converted=[])
    sound = set(evidence.sound)
    for case in evidence.cases:
        if case.illegal or not case.unexplained:
            continue
        if case.true_ids or not case.unexplained.keys() <= table.keys():
            if case in sound:
                partition.converted.append(case)
        elif any(table[value] != value for value in case.unexplained):
            partition.ambiguous.append(case)
    return partition


def _suspects(evidence: Evidence, table: Mapping[Value, int]) -> list[Case]:
    """Return the faulty cases that follow the table's numbering."""
    faulty = evidence.faulty
    files = files_by_value(faulty)
    common = {value for value in illegal_values(faulty) if files[value] > evidence.few_files}
    suspects = []
    for case in faulty:
        outside = case.unexplained.keys() - table.keys()
        # One rare illegal value outside the table is a separate mistake, and does not clear a label.
        has_one_stray = len(outside) == 1 and outside <= case.illegal - common
        if not outside or (has_one_stray and case.illegal & common):
            suspects.append(case)
    return suspects


def usual_values(evidence: Evidence) -> set[Value]:
    """Return the values of the whole dataset, less the illegal ones that only a few files hold."""
    files = files_by_value(evidence.cases)
    illegal = illegal_values(evidence.cases)
    return {value for value, count in files.items() if value not in illegal or count > evidence.few_files}


def has_one_numbering(evidence: Evidence) -> bool:
    """True if one numbering can be assumed for all the labels, and they were all seen."""
    return (
        evidence.loader_keeps_values
        and evidence.survey.dataset.whole
        and not any(case.true_ids for case in evidence.cases)
    )


def objection_to(evidence: Evidence, cases: Iterable[Case], table: Mapping[Value, int]) -> str | None:
    """Return, as a clause, what the config or the dataset declares against this renumbering, or None."""
    return (
        _category_objection(evidence, table)
        or _class_list_objection(evidence, table)
        or _class_name_objection(evidence.config, table)
        or _color_objection(evidence, cases, table)
    )


def _category_objection(evidence: Evidence, table: Mapping[Value, int]) -> str | None:
    """Object if a label declares a category that the table lacks."""
    for sample, facts in evidence.survey.object_labels:
        for category, _, _ in facts.categories:
            if category not in table:
                return f"{sample.label} also declares the category {category}"
    return None


def _class_list_objection(evidence: Evidence, table: Mapping[Value, int]) -> str | None:
    """Object if a class list makes an id a class that is neither its present one nor the table's."""
    id_by_name = {info.name: class_id for class_id, info in evidence.config.classes.items()}
    for path, names in evidence.survey.dataset.class_lists.items():
        for stored, name in enumerate(names):
            if stored in table and id_by_name.get(name, stored) not in (table[stored], stored):
                return f"{path} makes {stored} the class {name}"
    return None


def _class_name_objection(config: Config, table: Mapping[Value, int]) -> str | None:
    """Object if a class is named after a number that the table sends to another class."""
    for class_id, info in config.classes.items():
        name = info.name or ""
        if name.isdecimal() and name != str(class_id) and table.get(int(name), class_id) != class_id:
            return f"class {class_id} is named {name}"
    return None


def _color_objection(evidence: Evidence, cases: Iterable[Case], table: Mapping[Value, int]) -> str | None:
    """Object if a value shows in the color of another class than the one that the table gives it."""
    class_by_color = color_table(evidence.config)
    if not class_by_color:
        return None
    palettes = {facts.palette for case in cases for _, facts in case.group.members}
    # Masks without a palette come first.
    for palette in sorted(palettes, key=lambda palette: palette or b""):
        for old, new in table.items():
            color = _color_of(evidence, old, palette)
            if color is None:
                continue
            class_id = class_by_color.get(color)
            if class_id is not None and class_id != new:
                return f"the value {old} has the color of class {evidence.config.class_label(class_id)}"
    return None


def _color_of(evidence: Evidence, value: Value, palette: bytes | None) -> int | None:
    """Return the packed color in which a stored value shows, or None if the color is no evidence.

    Without a palette, only an illegal value counts, as a gray. Black counts only for the value 0.
    """
    if not isinstance(value, int) or not 0 <= value < 256:
        return None
    if palette:
        color = palette_color(palette, value)
    elif evidence.is_legal(value):
        return None
    else:
        color = pack((value, value, value))
    if color == 0 and value != 0:
        return None
    return color


def resembles(cases: Sequence[Case], table: Mapping[Value, int], others: Sequence[Case]) -> bool:
    """True if the table makes the class shares of these labels much more like those of the others."""
    before = pixels_by_value(cases)
    reference = pixels_by_value(others)
    if not before or not reference:
        return False
    after: Counter[Value] = Counter()
    for value, count in before.items():
        after[table.get(value, value)] += count
    return _share_distance(after, reference) < min(
        _MAX_SHARE_DISTANCE, _share_distance(before, reference) / 2
    )


def _share_distance(ours: Counter[Value], theirs: Counter[Value]) -> float:
    """Return the summed differences between each value's shares: 0 if they are equal, and at most 2."""
    our_total = ours.total()
    their_total = theirs.total()
    values = ours.keys() | theirs.keys()
    return sum(abs(ours[value] / our_total - theirs[value] / their_total) for value in values)
