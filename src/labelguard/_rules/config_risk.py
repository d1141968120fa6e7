from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._model.value_map import Status
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    trainer = survey.config.trainer
    if trainer and trainer.flaws_if_ignoring and any(survey.groups_with(Status.IGNORED)):
        yield from trainer.flaws_if_ignoring


RULE = Rule(
    name="config-risk",
    severity="warning",
    check=check,
    headline="# <setting|settings> in the trainer's config may not do what you mean",
    summary="A setting in a trainer's config whose harm depends on the trainer's version, or on your intent.",
    why="The file alone does not settle whether training stops or learns something else.",
    example="`seg_pad_val` is 0, so the padding around small images is learned as class 0.",
    remedy="Change the key that the finding names, or turn this rule off if it is as you mean it.",
)
