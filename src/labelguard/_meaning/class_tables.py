"""The class of each stored value, once the repairs that the values settle are made."""

from functools import partial

from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part, label_paths
from labelguard._model.levels import distance
from labelguard._model.value_map import Status, Value
from labelguard._survey import Survey


def class_tables(survey: Survey, reading: Interpretation | None) -> dict[str, dict[Value, int]]:
    """Return a table for each label. Without a reading, the values are taken as the config has them."""
    tables = {}
    if reading is None or survey.config.traits.classes_by != "id":
        for group in survey.groups:
            table = {group.stored[column]: class_id for column, class_id in group.classes().items()}
            tables.update(dict.fromkeys((sample.label for sample in group.members.samples), table))
        return tables
    for part in reading.parts:
        if part.values and not part.illegal:
            tables.update(dict.fromkeys(label_paths([part]), _table(part, reading)))
    return tables


def _table(part: Part, reading: Interpretation) -> dict[Value, int]:
    outcomes = {key: reading.outcome_of(part, key) for key in part.values}
    classes = {key: int(value) for key, (value, status) in outcomes.items() if status is Status.CLASS}
    if part.shades is None:
        return classes
    levels = (min(outcomes, key=partial(distance, shade, view=part.view)) for shade in part.shades)
    return {stored: classes[level] for stored, level in zip(part.group.stored, levels) if level in classes}
