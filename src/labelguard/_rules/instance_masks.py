import posixpath
import re
from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_INSTANCE_FOLDER = r"(?i)SegmentationObject|(?<![a-z])inst(ances?)?(?![a-z])"
_ENOUGH_MASKS = 3


def check(survey: Survey) -> Iterator[Flaw]:
    if len(survey.masks) < _ENOUGH_MASKS or survey.config.threshold is not None or survey.config.remap:
        return
    objects = [set(group.stored) - {0, 255} for group in survey.groups if group.channels == 1]
    # Classes come in any combination, while objects are counted off from 1.
    if (
        not all(ids == set(range(1, len(ids) + 1)) for ids in objects)
        or max(map(len, objects), default=0) < 2
    ):
        return
    folders = set()
    for sample, _ in survey.masks:
        folder = posixpath.dirname(sample.key or "")
        if folder not in folders and not re.search(_INSTANCE_FOLDER, folder):
            return
        folders.add(folder)
    yield Flaw(
        None,
        f"the masks in {min(folders)} count from 1 without a gap, as instance masks do: an id there is an "
        "object's number, not its class. Name the class masks with --labels, or pass "
        "--label-format instances",
    )


RULE = Rule(
    name="instance-masks",
    severity="warning",
    check=check,
    headline="the masks look like instance masks, not class masks",
    summary="Masks in a folder for instances, each of which counts from 1 without a gap.",
    why=(
        "With few objects in a picture, every id is in range. The model learns the order in which they "
        "were drawn."
    ),
    example="The loader reads VOC's `SegmentationObject` in place of `SegmentationClass`.",
    remedy=(
        "Use the class masks. If all the objects are one foreground, say so with `threshold: 0`. For a model "
        "that detects objects, set `label_format: instances`."
    ),
)
