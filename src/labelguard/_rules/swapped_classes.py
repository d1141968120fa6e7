from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._model.review import SWAPPED_CLASSES, Swap
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    if survey.review is None:
        return
    for swap in survey.review.swaps:
        first, second = swap.classes
        yield _flaw(survey, swap, None if swap.objection else {"map": [[first, second], [second, first]]})


def _flaw(survey: Survey, swap: Swap, fits: dict[str, object] | None) -> Flaw:
    first, second = map(survey.config.class_in_words, swap.classes)
    place = f" on {swap.image}" if swap.sample.image_names else ""
    message = f"has {first} and {second} swapped{place}, by what they look like in the other samples"
    known_by = swap.sample.name_of(swap.image) or "its image"
    return Flaw(swap.sample.label, message, offenders=(known_by, *map(str, swap.classes)), fits=fits)


RULE = Rule(
    name=SWAPPED_CLASSES,
    severity="warning",
    check=check,
    needs=("sketches",),
    headline="# <label has|labels have> two classes swapped",
    summary=(
        "With `--deep`: two classes of a label each look like the other, as learned from the other samples. "
        "An inverted binary mask is such a swap."
    ),
    why="Every value is legal, so nothing crashes, and the model learns to confuse the two classes.",
    example="One batch was exported with another order of classes.",
    remedy=(
        "Look at them (`--deep --report report.html`). `fix --deep` swaps them back, and asks if they "
        "may be the sound ones."
    ),
)
