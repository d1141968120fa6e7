"""What a user should know of a mapping before it is carried out: what it merges, and what it misses."""

from collections import defaultdict

from labelguard._base.wording import spelled
from labelguard._diagnose.evidence import Evidence
from labelguard._fix.planning.mapping import stands_for
from labelguard._model.change import UserMap
from labelguard._model.value_map import UNDECLARED, Value, color_table
from labelguard._survey import Survey
from labelguard._survey.palettes import shown_colors


def class_of(stored: Value, survey: Survey) -> int | None:
    """Return the class or the ignore index that a stored value stands for, if it does for any."""
    if survey.config.traits.classes_by == "id":
        return stands_for(stored, survey)
    decoded = survey.ids_by_stored.get(stored, UNDECLARED)
    return None if decoded == UNDECLARED else stands_for(decoded, survey)


def merges_of(mapping: UserMap, evidence: Evidence) -> list[str]:
    """Return a sentence for each class that several classes become."""
    survey, config = evidence.survey, evidence.config
    held = {value for case in evidence.cases for value in case.group.stored if case.group.channels == 1}
    declared = color_table(config)
    moves = [
        (class_of(old, survey), new) for old, new in mapping.values.items() if old in held | evidence.pinned
    ]
    moves += [(declared.get(color), new) for color, new in mapping.colors.items()]
    sources: dict[int | None, set[int | None]] = defaultdict(set)
    for source, new in moves:
        sources[class_of(new, survey)].add(source)
    moved = {source for source, _ in moves}
    staying = {class_of(value, survey) for value in held - mapping.values.keys()}
    staying |= {declared.get(color) for color in _held_colors(evidence)} - moved
    sentences = []
    for target, its_sources in sources.items():
        classes = sorted(i for i in its_sources | (staying & {target}) if i in config.trained_classes())
        if target is not None and target not in config.ignore_index and len(classes) > 1:
            *others, last = map(config.class_label, classes)
            sentences.append(
                f"{', '.join(others)} and {last} become one class, {config.class_label(target)}."
            )
    return sentences


def _held_colors(evidence: Evidence) -> set[int]:
    colors: set[int] = set()
    for case in evidence.cases:
        group = case.group
        if evidence.config.read_as == "color":
            colors.update(map(int, group.decoded))
        elif group.channels > 2:
            colors.update(
                int(value) >> 8 * (group.channels - 3)
                for value in group.stored
                if not case.facts.form.one_hot
            )
            colors.update(case.snap_to or ())
    return colors


def unused_maps(mapping: UserMap, evidence: Evidence) -> list[str]:
    """Return the values and the colors of the mapping that no label holds."""
    held = {value for case in evidence.cases for value in case.group.stored} | evidence.pinned
    unused = [spelled(old) for old in mapping.values if old not in held]
    if mapping.colors:
        colors = _held_colors(evidence).union(*(shown_colors(case.group) or () for case in evidence.cases))
        unused += [f"#{color:06x}" for color in mapping.colors if color not in colors]
    return unused
