from functools import partial

from labelguard._rules.base import Rule
from labelguard._rules.latent import flaws_set_off

RULE = Rule(
    name="config-risk",
    severity="warning",
    check=partial(flaws_set_off, rule="config-risk"),
    headline="# <setting|settings> in the trainer's config may not do what you mean",
    summary="A setting in a trainer's config whose harm depends on the trainer's version, or on your intent.",
    why="The file alone does not settle whether training stops or learns something else.",
    example="`seg_pad_val` is 0, so the padding around small images is learned as class 0.",
    remedy="Change the key that the finding names, or turn this rule off if it is as you mean it.",
)
