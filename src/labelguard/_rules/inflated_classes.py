from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_WHITE = 255
_NEAR_WHITE = range(224, _WHITE)
_MOST_PIXELS = 0.9


def applies(survey: Survey) -> bool:
    """True if 255 is a class only because the count of classes was raised to fit it."""
    config, pixels = survey.config, survey.totals.counts
    if not survey.masks or not survey.dataset.whole or _WHITE not in pixels or max(pixels) > _WHITE:
        return False
    if config.class_name(_WHITE) != str(_WHITE):
        return False
    # Soft edges fill the whole range, but with little area.
    is_black_and_white = {value for value, _ in pixels.most_common(2)} == {0, _WHITE}
    if is_black_and_white and pixels[0] + pixels[_WHITE] > _MOST_PIXELS * pixels.total():
        return True
    return pixels.keys().isdisjoint(_NEAR_WHITE)


def check(survey: Survey) -> Iterator[Flaw]:
    if not applies(survey):
        return
    ids = sorted(survey.totals.counts)
    if ids[:-1] == list(range(len(ids) - 1)) and len(ids) > 2:
        reading = f"If 255 is void, set `n_classes: {len(ids) - 1}` and `ignore_index: 255`"
    elif len(ids) <= 2 or ids[-2] in _NEAR_WHITE:
        reading = "If 255 is the foreground, set `n_classes: 2`, and a scan says how to convert it"
    else:
        reading = "Set `n_classes` to the number of real classes, and a scan says how to convert the masks"
    reading += survey.config.trainers_key("n_classes")
    yield Flaw(
        None,
        f"`n_classes` is {survey.config.n_classes:,}, which makes 255 a class, but the masks hold "
        f"{listed(ids[:-1], 6) or 'nothing else'} beside it. {reading}",
    )


RULE = Rule(
    name="inflated-classes",
    severity="error",
    check=check,
    headline="the number of classes was raised to fit 255",
    summary="`n_classes` is 256 or more, and 255 stands far from the other ids.",
    why=(
        "That stops the crash and keeps the fault. The model learns void or soft edges as classes, and "
        "hundreds of empty classes spoil the mean IoU."
    ),
    example="Masks hold 0, 1, 2 and 255, and `n_classes` is 256.",
    remedy="Give the model as many outputs as there are real classes, and ignore or convert 255.",
)
