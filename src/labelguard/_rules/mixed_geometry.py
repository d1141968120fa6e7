from collections import Counter
from collections.abc import Iterator

from labelguard._model.facts import MALFORMED, POLYGON
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._rules.objects import object_flaw
from labelguard._survey import Survey

# A row's kind is these bits of its mark. A sound box has neither.
_KIND_BITS = POLYGON | MALFORMED
_BOX = 0


def check(survey: Survey) -> Iterator[Flaw]:
    if survey.config.traits.placed_by != "line":
        return
    # Each object is two 64-bit numbers, of which the second is its mark.
    packed = b"".join([facts.object_bytes for _, facts in survey.object_labels])
    marks = memoryview(packed).cast("q")[1::2]
    kinds = Counter(mark & _KIND_BITS for mark in marks)
    if not kinds[_BOX] or not kinds[POLYGON]:
        return
    if kinds[POLYGON] < kinds[_BOX]:
        minority = POLYGON
        message = f"is a polygon among {kinds[_BOX]:,} box rows"
    else:
        minority = _BOX
        message = f"is a box among {kinds[POLYGON]:,} polygon rows"
    for sample, facts in survey.object_labels:
        for _, place, mark in facts.objects():
            if mark & _KIND_BITS == minority:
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
