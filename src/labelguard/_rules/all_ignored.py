from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._model.value_map import Status
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    if not survey.masks:
        return
    for group in survey.groups:
        if group.status_set == {Status.IGNORED}:
            for sample, _ in group.members:
                if not survey.config.is_unlabeled(sample.split):
                    yield Flaw(sample.label, "has nothing but ignored pixels")


RULE = Rule(
    name="all-ignored",
    severity="warning",
    check=check,
    spoils="sample",
    headline="# <mask has|masks have> nothing but ignored pixels",
    summary="A mask with nothing but ignored pixels, outside `unlabeled_splits`.",
    why=(
        "A batch of such masks has no pixel to average over, so the loss is NaN, and one NaN step ruins the "
        "weights."
    ),
    example="A tile lies completely outside the annotated area.",
    remedy="Label the image, or leave the pair out of training.",
)
