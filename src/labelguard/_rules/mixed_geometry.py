from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from labelguard._model.facts import MALFORMED, POLYGON
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._rules.objects import object_flaw
from labelguard._survey import Survey

# A row's kind is these bits of its mark. A sound box has neither.
_KIND_BITS = POLYGON | MALFORMED
_BOX = 0


def _kinds(object_bytes: bytes) -> Counter[int]:
    """Count the rows of each kind."""
    # Each object is two 64-bit numbers, of which the second is its mark.
    return Counter(mark & _KIND_BITS for mark in memoryview(object_bytes).cast("q")[1::2])


def _all_kinds(survey: Survey) -> Counter[int]:
    return _kinds(b"".join([facts.object_bytes for _, facts in survey.object_labels]))


def _is_refused(survey: Survey) -> bool:
    """True if the trainer refuses this mix. Detection takes a few labels of polygons alone as boxes."""
    trainer = survey.config.trainer
    if not trainer or not trainer.habits.refuses_mixed_rows:
        return False
    kinds = _all_kinds(survey)
    if kinds[POLYGON] >= kinds[_BOX]:
        return True
    return any(_kinds(facts.object_bytes).keys() >= {_BOX, POLYGON} for _, facts in survey.object_labels)


def check(survey: Survey) -> Iterator[Flaw]:
    if survey.config.traits.placed_by != "line":
        return
    kinds = _all_kinds(survey)
    if not kinds[_BOX] or not kinds[POLYGON]:
        return
    if kinds[POLYGON] < kinds[_BOX]:
        minority = POLYGON
        message = f"is a polygon among {kinds[_BOX]:,} box rows"
    else:
        minority = _BOX
        message = f"is a box among {kinds[POLYGON]:,} polygon rows"
    is_fatal = _is_refused(survey)
    for sample, facts in survey.object_labels:
        for _, place, mark in facts.objects():
            if mark & _KIND_BITS == minority:
                yield replace(object_flaw(survey, sample, facts, place, mark, message), is_fatal=is_fatal)


RULE = Rule(
    name="mixed-geometry",
    severity="warning",
    check=check,
    headline="# <row is|rows are> of another kind than the rest",
    summary="YOLO box rows among polygon rows, or the reverse. It names the minority.",
    why=(
        "Ultralytics drops an image whose label has both kinds, and a box row stops its segment and OBB "
        "tasks. Under a data.yaml this is an error, unless boxes are the majority and no label has both."
    ),
    example="A few objects of a segmentation project were drawn with the box tool.",
    remedy="Draw those objects again, or convert the rows to the other kind.",
)
