"""Finds masks that go through a table of ids twice, in the loader or on disk."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from labelguard._model.config import Config
from labelguard._model.value_map import Status, Value
from labelguard._survey import Survey
from labelguard._survey.groups import Group

_ENOUGH_CLASSES = 3
_CITYSCAPES_CLASSES = 19
_CAR_AFTER_TWO_PASSES = 4
_LAST_SURVIVOR = 5


@dataclass(frozen=True)
class DoubleRemap:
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


def find_converted_twice(survey: Survey) -> list[str | None]:
    """Return the splits whose Cityscapes train ids went through the table again, or [None] if all did.

    A second pass keeps only the six train ids that are also raw ids of classes, and renumbers them 0 to 5.
    """
    config = survey.config
    if not survey.masks or not survey.dataset.whole or config.n_classes != _CITYSCAPES_CLASSES:
        return []
    if config.remap or config.class_name(0).lower() not in ("0", "road"):
        return []
    labeled = [group for group in survey.groups if group.legal and not group.is_unlabeled(config)]
    if _looks_converted_twice(labeled, None):
        return [None]
    suspects = [
        name
        for name, split in survey.splits.items()
        if max(split.images_by_class(), default=0) <= _LAST_SURVIVOR
    ]
    return [name for name in sorted(suspects) if _looks_converted_twice(labeled, name)]


def _looks_converted_twice(groups: list[Group], split: str | None) -> bool:
    """True if a split's masks, or all, are mostly void, with the ids of signs, plants, people and cars."""
    pixels: Counter[Value] = Counter()
    void = 0
    for group in groups:
        members = [facts for sample, facts in group.members if split in (None, sample.split)]
        for column, (value, status) in enumerate(zip(group.values, group.statuses)):
            if members and status is Status.CLASS and int(value) > _LAST_SURVIVOR:
                return False
            count = sum(facts.counts[column] for facts in members)
            if status is Status.IGNORED:
                void += count
            elif count:
                pixels[value] += count
    has_cars = _CAR_AFTER_TWO_PASSES in pixels
    return (
        void > pixels.total()
        and len(pixels) >= _ENOUGH_CLASSES
        and has_cars
        and 2 * pixels[0] < pixels.total()
    )
