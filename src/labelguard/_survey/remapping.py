"""Finds masks that the loader sends through a table of ids that they went through already."""

from collections.abc import Mapping

from msgspec import Struct

from labelguard._model.config import Config
from labelguard._model.value_map import Value
from labelguard._survey import Survey
from labelguard._survey.groups import Group

_ENOUGH_CLASSES = 3


class DoubleRemap(Struct, frozen=True):
    """Masks that `remap` is applied to although they hold its outputs."""

    groups: list[Group]
    files: int
    classes_in: int
    classes_out: int
    everywhere: bool


def find_double_remap(survey: Survey) -> DoubleRemap | None:
    """Return the masks that are converted already, if remapping them loses at least half of their classes."""
    config = survey.config
    if not config.remap or not survey.dataset.whole or config.read_as == "color":
        return None
    inputs = {
        group: frozenset(map(survey.value_map.before_remap, group.decoded))
        for group in survey.groups
        if group.has_ids and not group.is_unlabeled(config)
    }
    suspects, everywhere = _converted(inputs, config)
    ignored = set(config.ignore_index)
    before = {value for group in suspects for value in inputs[group]} - ignored
    after = {value for group in suspects for value in group.values} - ignored
    if len(before) < min(_ENOUGH_CLASSES, len(config.trained_classes())) or 2 * len(after) > len(before):
        return None
    files = sum(len(group.members) for group in suspects)
    return DoubleRemap(suspects, files, len(before), len(after), everywhere)


def _converted(inputs: Mapping[Group, frozenset[Value]], config: Config) -> tuple[list[Group], bool]:
    """Return the groups that hold only outputs of `remap`, and whether all groups do."""
    outputs = {*config.remap.values(), *config.ignore_index}
    suspects = [group for group, values in inputs.items() if values <= outputs]
    raw_values = frozenset().union(*(values for values in inputs.values() if not values <= outputs))
    if not raw_values:
        return suspects, True
    # Among raw masks, a converted one shows by an output that no raw mask can hold, such as 255.
    telling = outputs - config.remap.keys() - raw_values
    return [group for group in suspects if inputs[group] & telling], False
