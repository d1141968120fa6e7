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

    settled: set[str] = set()
    if review := survey.review:
        swaps = () if config.is_off(SWAPPED_CLASSES) else review.swaps
        settled.update(review.confirmed, (swap.sample.label for swap in swaps))
    for label in masks_that_look_inverted(survey):
        if label not in settled:
            yield Flaw(label, "seems to have foreground and background exchanged, by its rim and its area")


RULE = Rule(
    name="inverted-mask",
    severity="warning",
    check=check,
    headline="# <mask looks|masks look> like the inverse of the others",
    summary=(
        "With a `threshold` or `remap` that makes white a class: a few masks that are mostly white, up to "
        "their rims, among mostly black ones, or the other way round."
    ),
    why="Every value is legal, so nothing crashes, and those masks teach the model the opposite.",
    example="One batch was drawn in black on white.",
    remedy=(
        "Look at them, or let `--deep` compare them with their images. `fix --apply-config` asks which side "
        "is inverted, and repairs it."
    ),
)
