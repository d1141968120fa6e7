"""Refuses to go by the names of a class file that the masks show to be one row short."""

import json
import posixpath

from labelguard._base.errors import ScanError
from labelguard._config.loading import FILE_NAME
from labelguard._discover.tree import Tree
from labelguard._fix.plan import Plan
from labelguard._formats.class_files import has_background, read_class_files, split_off_voids
from labelguard._meaning.interpretation import Interpretation
from labelguard._storage import join


def refuse_list_that_may_lack_a_row(plan: Plan, reading: Interpretation) -> None:
    """Raise ScanError if classes are to change while it is open whether 0 is the file's first class."""
    config, count = plan.config, reading.n_classes
    if config.unit != "pixel" or has_background(config.classes) or not (plan.task.maps or plan.translation):
        return
    # With 0 mapped away, the repair of one-based ids has given each name its labels.
    if not plan.translation and reading.renumbering.get(1) == 0:
        return
    folder, name = posixpath.split(config.classes_file)
    file = next(read_class_files(Tree(plan.store, folder or ".", {"": [name]})), None)
    if file is None or file.problem or file.has_colors:
        return
    with_zero = _masks_with(0, reading)
    has_one_more = count not in config.ignore_index and _masks_with(count, reading) > reading.few_files
    counts_from_one = 0 not in split_off_voids(file.classes)[0]
    if with_zero and (has_one_more or counts_from_one):
        void = "" if counts_from_one else f"\nIf {count} is void, add --ignore-index {count}."
        raise ScanError(
            f"{config.classes_file} has no name for one of the ids in the masks. If that is 0, the "
            f"background, write this into {join(plan.origin.source.paths[0], FILE_NAME)}:\n"
            f"  classes: {json.dumps(['background', *config.names_by_id()], ensure_ascii=False)}{void}"
        )


def _masks_with(value: int, reading: Interpretation) -> int:
    return sum(part.n_files for part in reading.parts if value in part.group.stored)
