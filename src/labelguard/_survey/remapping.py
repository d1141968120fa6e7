"""Tells masks that hold the outputs of `remap` from masks that hold its inputs."""

from dataclasses import dataclass

from labelguard._model.value_map import Value
from labelguard._survey import Survey
from labelguard._survey.groups import Group

_ENOUGH_CLASSES = 3


@dataclass(frozen=True)
class DoubleRemap:
    groups: list[Group]
    files: int
    classes_in: int
    classes_out: int
    everywhere: bool


def find_double_remap(survey: Survey) -> DoubleRemap | None:
    config = survey.config
    if not config.remap or not survey.dataset.whole or config.read_as == "color":
        return None
    inputs = {
        group: frozenset(map(survey.value_map.before_remap, group.decoded))
        for group in survey.groups
        if group.has_ids and not group.is_unlabeled(config)
    }
    outputs = {*config.remap.values(), *config.ignore_index}
    raw_values = frozenset().union(*(values for values in inputs.values() if not values <= outputs))
    suspects = [group for group, values in inputs.items() if values <= outputs]
    if raw_values:
        # Among raw masks, a converted one shows by an output that no raw mask can hold, such as 255.
        telling = outputs - config.remap.keys() - raw_values
        suspects = [group for group in suspects if inputs[group] & telling]
    before: set[Value] = {value for group in suspects for value in inputs[group]} - {*config.ignore_index}
    after = {value for group in suspects for value in group.values} - {*config.ignore_index}
    if len(before) < min(_ENOUGH_CLASSES, len(config.trained_classes())) or 2 * len(after) > len(before):
        return None
    files = sum(len(group.members) for group in suspects)
    return DoubleRemap(suspects, files, len(before), len(after), everywhere=not raw_values)
