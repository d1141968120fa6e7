from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.remapping import find_converted_twice


def check(survey: Survey) -> Iterator[Flaw]:
    for split in find_converted_twice(survey):
        masks = f"the masks of {split}" if split else "the masks"
        yield Flaw(
            None,
            f"{masks} are mostly void, and hold only the ids 0 to 5: that is what remains of Cityscapes' "
            "train "
            "ids after its table is applied a second time. Road and sky are gone, and cars are class 4",
            offenders=(split or "all",),
        )


RULE = Rule(
    name="converted-twice",
    severity="error",
    check=check,
    headline="the masks of # <split were|splits were> converted twice",
    summary="Cityscapes train ids that went through the dataset's table again on disk, in a split or in all.",
    why="Every value stays legal. 13 of the 19 classes become void, and the other six become other classes.",
    example="A conversion script ran twice on the same folder, and wrote over its input.",
    remedy=(
        "The lost classes cannot be restored. Make the train ids again, once, from the dataset's "
        "`*_labelIds.png`."
    ),
)
