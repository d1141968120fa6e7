from functools import partial

from labelguard._rules.base import Rule
from labelguard._rules.latent import flaws_set_off

RULE = Rule(
    name="config-conflict",
    severity="error",
    check=partial(flaws_set_off, rule="config-conflict"),
    headline="# <setting|settings> in the trainer's config cannot work",
    summary=(
        "A trainer's config that contradicts itself: class counts, names, weights, ignore indices or padding "
        "that disagree, or splits that are read differently."
    ),
    why="The trainer stops, or it trains and evaluates on other classes than you mean.",
    example="`decode_head` was given 3 classes, and `auxiliary_head` still has the 19 of the base config.",
    remedy="Change the key that the finding names, in the file and at the line that it gives.",
)
