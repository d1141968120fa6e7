from functools import partial

from labelguard._rules.base import Rule
from labelguard._rules.conditional_flaws import triggered_flaws

RULE = Rule(
    name="config-risk",
    severity="warning",
    check=partial(triggered_flaws, rule="config-risk"),
    headline="# <setting|settings> in the trainer's config may be wrong",
    summary=(
        "A setting in a trainer's config that may be wrong, depending on the trainer's version or on what "
        "you want."
    ),
    why="Training may stop or learn the wrong thing. The config alone does not show whether it will.",
    example="`seg_pad_val` is 0, so the padding around small images is learned as class 0.",
    remedy="Change the key that the finding names, or turn this rule off if the setting is intended.",
)
