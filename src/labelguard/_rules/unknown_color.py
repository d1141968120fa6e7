from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._model.value_map import Status
from labelguard._rules.base import Rule
from labelguard._rules.offenders import value_flaws
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    return value_flaws(survey, Status.UNKNOWN_COLOR, "holds colors that belong to no class")


RULE = Rule(
    name="unknown-color",
    severity="error",
    check=check,
    headline="# <mask holds|masks hold> colors that belong to no class",
    summary="A color outside the class map under `read_as: color`.",
    why=(
        "A color lookup leaves such pixels at its default, most often class 0, so the model learns them as "
        "background."
    ),
    example="The class is [128, 0, 0], and an anti-aliased edge holds [127, 0, 0].",
    remedy=(
        "Add the color to `classes` or `ignore_colors`, or export the masks again without smoothing or JPEG "
        "compression."
    ),
)
