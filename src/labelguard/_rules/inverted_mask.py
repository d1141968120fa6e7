from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._model.levels import WHITE, WHITE_16
from labelguard._model.review import SWAPPED_CLASSES
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    config = survey.config
    if not survey.masks or not survey.dataset.whole or not config.n_classes or config.read_as == "color":
        return
    # Where the loader leaves white as it is, that is out of range, and the cause names the inverted masks.
    if not any(
        survey.value_map.apply(white)[0] == config.n_classes - 1 != white for white in (WHITE, WHITE_16)
    ):
        return
    from labelguard._meaning.polarity import masks_that_look_inverted

    swaps = survey.review.swaps if survey.review and not config.is_off(SWAPPED_CLASSES) else ()
    swapped = {swap.sample.label for swap in swaps}
    for label in masks_that_look_inverted(survey):
        if label not in swapped:
            yield Flaw(label, "seems to have foreground and background exchanged, by its rim and its area")


RULE = Rule(
    name="inverted-mask",
    severity="warning",
    check=check,
    spoils="sample",
    headline="# <mask looks|masks look> like the inverse of the others",
    summary=(
        "With a `threshold` or `remap` that makes white a class: masks that are mostly white, up to their "
        "rims, among mostly black ones, or the other way round. An error if they are most of a split."
    ),
    why="Every value is legal, so nothing crashes, and those masks teach the model the opposite.",
    example="One batch was drawn in black on white.",
    remedy=(
        "Look at them, or let `--deep` compare them with their images. `fix --apply-config` asks which side "
        "is inverted, and repairs it."
    ),
)
