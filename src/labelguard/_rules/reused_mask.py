from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    for pair in survey.alignment.pairs:
        if pair.reuses:
            message = (
                f"gives {pair.image} the same detailed shapes as {pair.reuses} has, and they do not fit it"
            )
            yield Flaw(pair.sample.label, message, offenders=(pair.image_name or "its image",))


RULE = Rule(
    name="reused-mask",
    severity="warning",
    check=check,
    needs=("sketches",),
    headline="# <label is a copy|labels are copies> of another image's",
    summary=(
        "With `--deep`, and in `probe`: the same mask or outlines are used for several images, and do not "
        "fit this one."
    ),
    why="At most one of the images can have that label. The others train on noise.",
    example="An export loop wrote the last mask under every name.",
    remedy="Export these labels again, or draw the missing ones.",
)
