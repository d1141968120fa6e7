from collections.abc import Iterator
from typing import TYPE_CHECKING

from labelguard._base.wording import listed
from labelguard._model.flaws import Flaw
from labelguard._model.levels import WHITE
from labelguard._rules.base import Rule
from labelguard._survey import Survey

if TYPE_CHECKING:
    from labelguard._meaning.proposal import Ids


def applies(survey: Survey) -> bool:
    """True if 255 is a class only because the count of classes was raised to fit it."""
    return _real_classes(survey) is not None


def _real_classes(survey: Survey) -> "Ids | None":
    """Return what `init` would make of the values, if 255 is the highest class and that has far fewer."""
    config, pixels = survey.config, survey.totals.counts
    if not survey.masks or not survey.dataset.whole or max(pixels, default=0) != WHITE:
        return None
    is_black_and_white = {value for value, _ in pixels.most_common(2)} == {0, WHITE}
    # Ids that run up to 255 are real, but soft edges fill the whole range too.
    if config.class_name(WHITE) != str(WHITE) or (WHITE - 1 in pixels and not is_black_and_white):
        return None
    from labelguard._meaning import without_a_class_map
    from labelguard._meaning.proposal import proposed_ids

    ids = proposed_ids(without_a_class_map(survey))
    return ids if ids.n_classes < WHITE else None


def check(survey: Survey) -> Iterator[Flaw]:
    ids = _real_classes(survey)
    if ids is None:
        return
    count = max(2, ids.n_classes)
    if WHITE in ids.voids:
        reading = f"If 255 is void, set `n_classes: {count}` and `ignore_index: 255`"
    elif count == 2:
        reading = "If 255 is the foreground, set `n_classes: 2`, and a scan says how to convert it"
    else:
        reading = f"Set `n_classes: {count}`, and a scan says how to convert the masks"
    yield Flaw(
        None,
        f"`n_classes` is {survey.config.n_classes:,}, which makes 255 a class, but the masks hold "
        f"{listed(sorted(survey.totals.counts)[:-1], 6) or 'nothing else'} beside it. "
        f"{reading}{survey.config.trainers_key('n_classes')}",
    )


RULE = Rule(
    name="inflated-classes",
    severity="error",
    check=check,
    headline="the number of classes was raised to fit 255",
    summary="`n_classes` is 256 or more, and 255 is far above the other ids.",
    why=(
        "This stops the crash, but the labels stay wrong. The model learns void or soft edges as classes, "
        "and hundreds of empty classes spoil the mean IoU."
    ),
    example="Masks hold 0, 1, 2 and 255, and `n_classes` is 256.",
    remedy="Give the model as many outputs as there are real classes, and ignore or convert 255.",
)
