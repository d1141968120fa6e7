from collections.abc import Iterator

from labelguard._base.wording import counted
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.blanks import blank_splits


def check(survey: Survey) -> Iterator[Flaw]:
    for blank in blank_splits(survey):
        content = "ignored pixels"
        if blank.background is not None:
            content = f"class {survey.config.class_label(blank.background)}"
        place = f"of {blank.split}" if blank.split else "in no split"
        message = f"all {counted(blank.masks, 'mask')} {place} hold nothing but {content}"
        yield Flaw(None, message, offenders=(blank.split or "no split",))


RULE = Rule(
    name="blank-split",
    severity="error",
    check=check,
    headline="# <split is|splits are> all background",
    summary=(
        "A training split whose masks hold at most one class, or another such split where the rest of the "
        "dataset shows that this is no chance."
    ),
    why=(
        "Trained on it, the model predicts one class everywhere. Validated on it, such a model scores "
        "perfectly."
    ),
    example="The masks of `val` were divided by 255 once too often, and are all 0.",
    remedy="Export that split again. If it only holds placeholders, add it to `unlabeled_splits`.",
)
