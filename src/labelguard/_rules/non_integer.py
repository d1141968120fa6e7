from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._model.value_map import Status
from labelguard._rules.base import Rule
from labelguard._rules.objects import class_flaws
from labelguard._rules.offenders import value_flaws
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    yield from value_flaws(survey, Status.NON_INTEGER, "holds values that are not whole numbers")
    yield from class_flaws(
        survey, Status.NON_INTEGER, lambda stored, _: f"starts with {stored}, which is not a class id"
    )


RULE = Rule(
    name="non-integer",
    severity="error",
    check=check,
    headline="# <label holds|labels hold> values that are not whole numbers",
    counts_labels=True,
    summary="Fractions, NaN or infinity in a label. Floats that are whole numbers are fine.",
    why=(
        "The loader casts labels to integers, which turns 0.9999 into class 0 and NaN into an arbitrary "
        "number."
    ),
    example="A mask that was resized as floats holds 1.5 along the border between classes 1 and 2.",
    remedy="Make the label again from its source, with nearest-neighbor resizing and an integer type.",
)
