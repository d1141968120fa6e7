from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    for one in survey.review.unfitting if survey.review else ():
        message = f"follows no edge of {one.image}, which shows its classes elsewhere"
        yield Flaw(one.sample.label, message, offenders=("its image",))


RULE = Rule(
    name="unrelated-mask",
    severity="warning",
    check=check,
    needs=("sketches",),
    headline="# <mask has|masks have> nothing to do with <its image|their images>",
    summary=(
        "With `--deep`: a mask that fits neither its image nor any other, although the image shows its "
        "classes clearly and the other masks fit well."
    ),
    why="The model learns from regions that are not there.",
    example="The mask of an image that is not in the dataset was saved under this name.",
    remedy="Look at it (`--deep --report report.html`), and draw it again or drop the sample.",
)
