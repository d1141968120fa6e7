"""Refuses to go by the names of a class file that the masks show to be one row short."""

import json

from labelguard._base.errors import ScanError
from labelguard._config.loading import FILE_NAME
from labelguard._fix.plan import Plan
from labelguard._formats.class_files import ClassFile, has_background, is_class_file, split_off_voids
from labelguard._meaning.interpretation import Interpretation
from labelguard._scan.class_file import own_class_file
from labelguard._storage import join


def refuse_list_that_may_lack_a_row(plan: Plan, reading: Interpretation) -> None:
    """Raise ScanError if it is open whether 0 is the file's first class."""
    config, count = plan.config, reading.n_classes
    if config.unit != "pixel" or has_background(config.classes):
        return
    # With 0 mapped away, the repair of one-based ids has given each name its labels.
    if not plan.translation and reading.renumbering.get(1) == 0:
        return
    # As long as no class changes, one id more is an error whose cause says what to do.
    changes_classes = plan.task.maps or plan.translation or reading.renumbering
    is_held = count not in config.ignore_index and _masks_with(count, reading) > reading.few_files
    has_one_more = bool(changes_classes) and is_held
    may_be_from_file = is_class_file(config.classes_file) or (has_one_more and not config.classes)
    if not may_be_from_file or not _masks_with(0, reading):
        return
    if file := own_class_file(plan.origin.source, plan.survey.dataset):
        _refuse_if_short(file, plan, has_one_more=has_one_more)


def _refuse_if_short(file: ClassFile, plan: Plan, *, has_one_more: bool) -> None:
    classes, count = split_off_voids(file.classes)[0], plan.config.n_classes
    if file.problem or file.has_colors or len(classes) != count or has_background(classes):
        return
    if has_one_more or 0 not in classes:
        names = ["background", *(one.name for one in classes.values())]
        void = f"\nIf {count} is void, add --ignore-index {count}." if 0 in classes else ""
        raise ScanError(
            f"{file.path} has no name for one of the ids in the masks. If that is 0, the background, write "
            f"this into {join(plan.origin.source.paths[0], FILE_NAME)}:\n"
            f"  classes: {json.dumps(names, ensure_ascii=False)}{void}"
        )


def _masks_with(value: int, reading: Interpretation) -> int:
    return sum(part.n_files for part in reading.parts if value in part.group.stored)
