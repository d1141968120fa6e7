"""Holds a renumbering against all that the config and the dataset say about their ids."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations

from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering.readings import Numbering
from labelguard._meaning.parts import Part, count_files, files_by_value, ordered, room_for_ids
from labelguard._model.levels import GRAY, WHITE
from labelguard._model.value_map import Value, color_table
from labelguard._survey.groups import few_files_among
from labelguard._survey.palettes import palette_color, shown_colors

LEAST_EXPECTED = 3
"""An absence counts only where chance would have given at least so many labels."""

_Table = Mapping[Value, Value]


def objection_to(reading: Interpretation, rival: Numbering) -> str | None:
    """Return, as a clause, what speaks against a reading's table, or None."""
    table = rival.table or {}
    parts = [part for part in reading.parts if part.unexplained and rival.table_for(part)]
    clauses = [_of_class_lists(reading, table), _of_names(reading, table), _of_colors(reading, parts, table)]
    if rival.applies_to is None:
        clauses += [_of_splits(parts, table), _objections_to_exclusive_values(reading, parts, table)]
    return next(chain(*clauses), None)


def _of_class_lists(reading: Interpretation, table: _Table) -> Iterator[str]:
    for sample, facts in reading.survey.object_labels:
        for category in facts.categories:
            if category.id not in table:
                yield f"{sample.label} also declares the category {category.id}"
    id_by_name = {info.name: class_id for class_id, info in reading.config.classes.items()}
    for path, names in reading.survey.dataset.class_lists.items():
        for stored, name in enumerate(names):
            if stored in table and id_by_name.get(name, stored) not in (table[stored], stored):
                yield f"{path} makes {stored} the class {name}"


def _of_names(reading: Interpretation, table: _Table) -> Iterator[str]:
    for class_id, info in reading.config.classes.items():
        name = info.name or ""
        if name.isdecimal() and name != str(class_id) and table.get(int(name), class_id) != class_id:
            yield f"class {class_id} is named {name}"


def _of_colors(reading: Interpretation, parts: list[Part], table: _Table) -> Iterator[str]:
    """A value may show in the color that another class has, in the config or in the legal palette masks."""
    class_by_color = color_table(reading.config)
    for part in reading.sound if not class_by_color else ():
        if part not in parts and shown_colors(part.group) == [WHITE * GRAY, 0] and not part.steps:
            class_by_color = {WHITE * GRAY: 0}
    for palette in sorted({part.facts.palette or b"" for part in parts}) if class_by_color else ():
        for old, new in table.items():
            # Without a palette, only an illegal value counts, as a gray. Black counts only for the value 0.
            if isinstance(old, int) and 0 <= old <= WHITE and (palette or not reading.is_legal(old)):
                color = palette_color(palette, old) if palette else GRAY * old
                class_id = class_by_color.get(color) if color or not old else None
                if class_id is not None and class_id != new:
                    yield f"the value {old} has the color of class {reading.config.class_label(class_id)}"


def _of_splits(parts: list[Part], table: _Table) -> Iterator[str]:
    """Two splits of which each lacks a value that is common in the other come from two numberings."""
    sizes: Counter[str] = Counter()
    files: dict[str, Counter[Value]] = defaultdict(Counter)
    for part in parts:
        splits = Counter(sample.split for sample in part.group.members.samples if sample.split)
        for split, count in splits.items():
            sizes[split] += count
            files[split].update(dict.fromkeys(part.unexplained.keys() & table.keys(), count))

    def only_in(split: str, other: str) -> list[Value]:
        absent = ordered(files[split].keys() - files[other].keys())
        return [one for one in absent if files[split][one] * sizes[other] >= LEAST_EXPECTED * sizes[split]]

    for first, second in combinations(sorted(sizes), 2):
        if (ours := only_in(first, second)) and (theirs := only_in(second, first)):
            yield f"{first} holds {ours[0]} and never {theirs[0]}, and {second} the reverse"


def _objections_to_exclusive_values(
    reading: Interpretation, parts: list[Part], table: _Table
) -> Iterator[str]:
    """Two common values that never share a label, though each does with a third, may be one class."""
    if all(isinstance(old, int) and old - 1 == new for old, new in table.items()):
        return
    files = files_by_value(parts)
    seen_with: dict[Value, set[Value]] = {value: set() for value in table}
    for part in parts:
        for value in part.unexplained.keys() & table.keys():
            seen_with[value].update(part.unexplained)
    is_spread_out = float(max(table, key=float)) >= room_for_ids(len(table))
    for first, second in combinations(ordered(table), 2):
        shared = seen_with[first] & seen_with[second]
        if second in seen_with[first] or table[first] == table[second] or not shared:
            continue
        is_telling = files[first] * files[second] >= LEAST_EXPECTED * count_files(parts)
        # However few they are, masks that share nothing but their background are in two encodings.
        has_own_classes = shared == {0} and len(seen_with[first] | seen_with[second]) > 3
        are_legal = reading.is_legal(first) and reading.is_legal(second)
        if (is_telling or (is_spread_out and has_own_classes)) and not are_legal:
            yield f"{first} and {second} never share a {reading.noun}, so they may be one class"


def lack_a_common_value(parts: Sequence[Part], others: Sequence[Part]) -> bool:
    """True if hardly any of these labels holds some value that most of the others do, and not by chance."""
    ours, theirs, total = files_by_value(parts), files_by_value(others), count_files(others)
    few = few_files_among(count_files(parts))
    most = max((files for value, files in theirs.items() if ours[value] <= few), default=0)
    return 2 * most > total and most * count_files(parts) >= LEAST_EXPECTED * total
