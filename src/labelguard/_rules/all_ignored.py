from collections.abc import Iterator

from labelguard._discover.lists import is_unlabeled
from labelguard._model.value_map import Status
from labelguard._rules.base import Problem, Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Problem]:
    for group in survey.groups if survey.masks else ():
        if group.status_set == {Status.IGNORED}:
            for sample, _ in group.members:
                if not is_unlabeled(sample.split, survey.config):
                    yield Problem(sample.label, "has nothing but ignored pixels")


RULE = Rule(
    name="all-ignored",
    severity="warning",
    check=check,
    headline="# <mask has|masks have> nothing but ignored pixels",
    summary="A mask with nothing but ignored pixels, outside `unlabeled_splits`.",
    why=(
        "A batch of such masks has no pixel to average over, so the loss is NaN, and one NaN step ruins the "
        "weights."
    ),
    example="A tile lies wholly outside the annotated area.",
    remedy="Label the image, or leave the pair out of training.",
)
