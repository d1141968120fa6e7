from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_ENOUGH_MASKS = 20
_LARGE_SHARE = 0.1


def applies(survey: Survey) -> bool:
    """True if `reduce_zero_label` is on, and the masks hold exactly the ids that they would without it."""
    config = survey.config
    count = config.n_classes or 0
    if not config.reduce_zero_label or config.remap or not survey.masks or not survey.dataset.whole:
        return False
    if count < 3 or survey.totals.counts.keys() != set(range(count - 1)):
        return False
    pixels = survey.decoded_pixels
    if pixels.keys() - {255} != set(range(count)):
        return False
    # The rival reading is a subset that happens to lack the last class, with 0 as its void.
    void_has_its_own_value = 255 in pixels
    zero_is_the_background = (
        config.class_name(0).strip("_").lower() == "background" and max(pixels, key=pixels.__getitem__) == 0
    )
    too_many_for_chance = len(survey.masks) >= _ENOUGH_MASKS and pixels[0] > _LARGE_SHARE * pixels.total()
    return void_has_its_own_value or zero_is_the_background or too_many_for_chance


def check(survey: Survey) -> Iterator[Flaw]:
    if applies(survey):
        config = survey.config
        last = (config.n_classes or 0) - 1
        yield Flaw(
            None,
            f"the masks hold the ids 0 to {last} already, so `reduce_zero_label` ignores class "
            f"{config.class_label(0)}, moves every other class down by one, and leaves class "
            f"{config.class_label(last)} empty{config.trainers_key('reduce_zero_label')}",
        )


RULE = Rule(
    name="shifted-classes",
    severity="error",
    check=check,
    headline="`reduce_zero_label` shifts the classes",
    summary="`reduce_zero_label` on masks whose ids start at 0.",
    why=(
        "Every value stays legal, so nothing crashes. The first class is never learned, and the others get "
        "the wrong names."
    ),
    example="A config for ADE20K, whose 0 is void, was copied for masks whose 0 is the background.",
    remedy="Turn `reduce_zero_label` off in the loader and in the config.",
)
