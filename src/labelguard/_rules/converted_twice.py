from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.converted_twice import find_converted_twice

_REMAINS = (
    "that is what remains of Cityscapes' train ids after its table is applied a second time. Road and sky "
    "are gone, and cars are class 4"
)


def check(survey: Survey) -> Iterator[Flaw]:
    found = find_converted_twice(survey)
    if not found:
        return
    complaint = f"are mostly void, and show only the ids 0 to 5: {_REMAINS}"
    if found.everywhere:
        yield Flaw(None, f"the masks {complaint}", offenders=("all",))
    for split in found.splits:
        yield Flaw(None, f"the masks of {split} {complaint}", offenders=(split,))
    for path in found.files:
        yield Flaw(path, f"has much void and only ids up to 5, unlike the other masks: {_REMAINS}")


RULE = Rule(
    name="converted-twice",
    severity="error",
    check=check,
    headline="masks were converted twice",
    summary=(
        "Cityscapes masks that were converted to train ids twice: all masks, one split, or single files."
    ),
    why="Every value stays legal. 13 of the 19 classes become void, and the other six become other classes.",
    example="A conversion script ran twice on the same folder, and wrote over its input.",
    remedy=(
        "The lost classes cannot be restored. Make the train ids again, once, from the dataset's "
        "`*_labelIds.png`."
    ),
)
