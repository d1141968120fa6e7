from collections import Counter
from collections.abc import Iterator

from labelguard._model.facts import MALFORMED, POLYGON
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._rules.objects import object_flaw
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    if survey.config.traits.placed_by != "line":
        return
    marks = memoryview(b"".join([facts.object_bytes for _, facts in survey.object_labels])).cast("q")[1::2]
    kinds = Counter(mark & (POLYGON | MALFORMED) for mark in marks)
    if not kinds[0] or not kinds[POLYGON]:
        return
    minority = POLYGON if kinds[POLYGON] < kinds[0] else 0
    message = (
        f"is a polygon among {kinds[0]:,} box rows"
        if minority
        else f"is a box among {kinds[POLYGON]:,} polygon rows"
    )
    for sample, facts in survey.object_labels:
        for _, place, mark in facts.objects():
            if mark & (POLYGON | MALFORMED) == minority:
                yield object_flaw(survey, sample, facts, place, mark, message)


RULE = Rule(
    name="mixed-geometry",
    severity="warning",
    check=check,
    headline="# <row is|rows are> of another kind than the rest",
    summary="YOLO box rows among polygon rows, or the reverse. It names the minority.",
    why=(
        "With one box row in the dataset, Ultralytics drops every polygon. With both kinds in one file, it "
        "drops that image."
    ),
    example="A few objects of a segmentation project were drawn with the box tool.",
    remedy="Draw those objects again, or convert the rows to the other kind.",
)
