"""What a user should know of a mapping before it is carried out: what it merges, and what it misses."""

from collections import defaultdict
from collections.abc import Iterable

from labelguard._base.wording import spelled
from labelguard._fix.classes.translation import Translation
from labelguard._fix.planning.changes import Changes
from labelguard._meaning.interpretation import Interpretation
from labelguard._model.change import UserMap
from labelguard._model.value_map import UNDECLARED, Value, color_table, stands_for
from labelguard._survey import Survey
from labelguard._survey.palettes import shown_colors


def class_of(stored: Value, survey: Survey) -> int | None:
    """Return the class or the ignore index that a stored value stands for, if it does for any."""
    if survey.config.traits.classes_by == "id":
        return stands_for(stored, survey.config)
    decoded = survey.ids_by_stored.get(stored, UNDECLARED)
    return None if decoded == UNDECLARED else stands_for(decoded, survey.config)


def merges_of(mapping: UserMap, reading: Interpretation) -> list[str]:
    """Return a sentence for each class that several classes become."""
    survey, config = reading.survey, reading.config
    held = {value for part in reading.parts for value in part.group.stored if part.group.channels == 1}
    declared = color_table(config)
    moves = [
        (class_of(old, survey), new) for old, new in mapping.values.items() if old in held | reading.used_maps
    ]
    moves += [(declared.get(color), new) for color, new in mapping.colors.items()]
    sources: dict[int | None, set[int | None]] = defaultdict(set)
    for source, new in moves:
        sources[class_of(new, survey)].add(source)
    moved = {source for source, _ in moves}
    staying = {class_of(value, survey) for value in held - mapping.values.keys()}
    staying |= {declared.get(color) for color in _held_colors(reading)} - moved
    sentences = []
    for target, its_sources in sources.items():
        classes = sorted(i for i in its_sources | (staying & {target}) if i in config.trained_classes())
        if target is not None and target not in config.ignore_index and len(classes) > 1:
            sentences.append(_sentence(map(config.class_label, classes), config.class_label(target)))
    return sentences


def merges_by_name(changes: Changes, translation: Translation) -> list[str]:
    """Return a sentence for each of the config's classes that several of the source's become."""
    sources = defaultdict(set)
    for meaning in changes.all_meanings():
        if meaning.name is not None:
            sources[translation.place_of(meaning)].add(f"`{meaning.name}`")
    config = translation.target
    return [
        _sentence(sorted(names), config.class_label(place))
        for place, names in sources.items()
        if isinstance(place, int) and place not in config.ignore_index and len(names) > 1
    ]


def _sentence(sources: Iterable[str], target: str) -> str:
    *others, last = sources
    return f"{', '.join(others)} and {last} become one class, {target}."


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


def unused_maps(
    mapping: UserMap, reading: Interpretation, translation: Translation | None, changes: Changes
) -> list[str]:
    """Return the values, the names and the colors of the mapping that no label holds."""
    held = {value for part in reading.parts for value in part.group.stored} | reading.used_maps
    held.update(mapping.colors.values() if translation else ())
    unused = [spelled(old) for old in mapping.values if old not in held]
    if translation:
        names = {meaning.name for meaning in changes.all_meanings()}
        unused += [name for name in translation.by_name if name not in names]
    if mapping.colors:
        colors = _held_colors(reading).union(*(shown_colors(part.group) or () for part in reading.parts))
        unused += [f"#{color:06x}" for color in mapping.colors if color not in colors]
    return unused
