from collections.abc import Iterator

from labelguard._base.wording import inflected
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.splits import is_most

_WHITE = (255, 65535)


def check(survey: Survey) -> Iterator[Flaw]:
    if not survey.config.traits.is_mask:
        return
    filled = [(sample.label, facts) for sample, facts in survey.object_labels if facts.stored]
    suspects = [(label, facts) for label, facts in filled if facts.regions > 1]
    # Where objects are counted off, a lone one in pieces is partly hidden. No count starts at white.
    if any(len(facts.stored) > 1 for _, facts in filled) or not is_most(len(suspects), len(filled)):
        suspects = [(label, facts) for label, facts in suspects if facts.stored[0] in _WHITE]
    if suspects:
        label, facts = suspects[0]
        message = (
            f"{inflected('# <mask has|masks have>', len(suspects))} one value for several separate regions, "
            f"such as {facts.stored[0]} for {facts.regions:,} in {label}, so a loader makes one object of "
            "them all. Give each object a number of its own"
        )
        yield Flaw(None, message, files=tuple(label for label, _ in suspects))


RULE = Rule(
    name="binary-instances",
    severity="warning",
    check=check,
    headline="the masks look like binary masks, not instance masks",
    summary=(
        "With `label_format: instances`: masks that use one value, such as 255, for several separate regions."
    ),
    why="A loader makes one object of each value, so the model learns one box around all the regions.",
    example="Masks of 0 and 255 that were drawn for a U-Net are given to Mask R-CNN.",
    remedy=(
        "Number the regions, as `scipy.ndimage.label` does. If the loader does that, or if each mask shows "
        "one object in pieces, set `rules: {binary-instances: off}`."
    ),
)
