import posixpath
from collections import Counter
from collections.abc import Iterator

from labelguard._model.dataset import MissingLabel
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    lone = [s for s in survey.dataset.unlabeled if s.missing_label is MissingLabel.UNLABELED_SPLIT]
    if not lone or not survey.config.traits.is_mask:
        return
    without_mask = Counter(sample.split for sample in lone)
    paired = [s for s in survey.dataset.labeled if s.images and s.split in without_mask]
    with_mask = Counter(sample.split for sample in paired)
    folders = {(sample.split, posixpath.dirname(sample.images[0])) for sample in paired}
    for sample in lone:
        split = sample.split
        if with_mask[split] > without_mask[split] or (split, posixpath.dirname(sample.path)) in folders:
            yield Flaw(sample.path, f"has no mask, unlike other images of {split}")


RULE = Rule(
    name="partly-labeled",
    severity="warning",
    check=check,
    headline="# <image has|images have> no mask in a split that has masks",
    summary=(
        "An image without a mask in one of `unlabeled_splits`, where most images of that split, or others "
        "in its folder, have one."
    ),
    why=(
        "Evaluation stops at the missing file. A loader that pairs by position scores every later image "
        "against the wrong mask."
    ),
    example="`test/images` holds 25 files, and `test/masks` 24.",
    remedy=(
        "Add the mask, or leave the image out with `exclude`. To make this an error, take the split out of "
        "`unlabeled_splits`."
    ),
)
