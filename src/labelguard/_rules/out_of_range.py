from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._model.value_map import Status, Value
from labelguard._rules.base import Rule
from labelguard._rules.objects import class_flaws
from labelguard._rules.offenders import value_flaws
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    limits = f"[0, {survey.config.n_classes})"

    def complain(stored: Value, value: Value) -> str:
        if stored == value:
            return f"has the class id {value}, outside {limits}"
        return f"has the class id {value} (stored as {stored}), outside {limits}"

    yield from value_flaws(survey, Status.OUT_OF_RANGE, f"holds values outside {limits}")
    yield from class_flaws(survey, Status.OUT_OF_RANGE, complain)


RULE = Rule(
    name="out-of-range",
    severity="error",
    check=check,
    headline="# <label holds|labels hold> values that are neither a class nor ignored",
    counts_labels=True,
    summary="A value or class id that is neither a class nor an ignore index.",
    why=(
        "The loss uses each value as an index into the model's outputs. One pixel outside [0, n_classes) "
        "stops a GPU run with `t >= 0 && t < n_classes` or a cuDNN error, and some kernels read the wrong "
        "memory without any error."
    ),
    example="`n_classes` is 19, and a mask holds 19 or 255.",
    remedy=(
        "Correct the labels, or the config if it does not describe your loader. Do not clamp the ids or "
        "ignore whichever value crashed: that trains on wrong labels."
    ),
)
