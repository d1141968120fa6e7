"""Asks how the trainer reads category ids, where a bare number of classes leaves the verdict open."""

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted
from labelguard._model.value_map import Status
from labelguard._scan.source import Source
from labelguard._survey import Survey


def require_settled_ids(source: Source, survey: Survey) -> None:
    """Raise ScanError if the category ids fit the classes once they are renumbered, and not as stored."""
    config, count = survey.config, source.config.n_classes
    if config.traits.classes_by != "category" or not count or config.states_category_ids:
        return
    if source.config.classes or survey.dataset.class_lists or any(survey.groups_with(Status.OUT_OF_RANGE)):
        return
    stored = {
        value
        for group in survey.groups
        for value, status in zip(group.stored, group.statuses)
        if status is Status.CLASS and not isinstance(value, str)
    }
    if not (illegal := [one for one in stored if survey.value_map.apply(one)[1] is Status.OUT_OF_RANGE]):
        return
    raise ScanError(
        f"the category id {max(illegal)} fits {counted(count, 'class')} only if the trainer renumbers "
        "the ids from 0. Does yours?\n"
        "  # It does, as detectron2 and MMDetection do\n"
        f"  {source.commands.check(category_ids='contiguous')}\n"
        "  # It takes them as stored, as DETR and torchvision do\n"
        f"  {source.commands.check(category_ids='raw')}\n"
        "In a config or in Python, the setting is `category_ids`."
    )
