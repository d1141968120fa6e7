from collections.abc import Iterator

from msgspec.structs import replace

from labelguard._model.facts import MALFORMED, POLYGON
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._rules.objects import object_flaw
from labelguard._survey import Survey
from labelguard._survey.tasks import RowCounts, count_rows

# A row's kind is these bits of its mark. A sound box has neither.
_KIND_BITS = POLYGON | MALFORMED
_BOX = 0


def check(survey: Survey) -> Iterator[Flaw]:
    rows, config = count_rows(survey), survey.config
    if not rows.boxes or not rows.outlines:
        return
    if rows.outlines < rows.boxes and not config.trains_outlines:
        odd_kind, message = POLYGON, f"is a polygon among {rows.boxes:,} box rows"
    else:
        odd_kind, message = _BOX, f"is a box among {rows.outlines:,} polygon rows"
    for sample, facts in survey.object_labels:
        own = RowCounts(*facts.row_kinds)
        has_both = bool(own.boxes and own.outlines)
        if config.task == "detect" and not has_both:
            continue
        is_fatal = config.trains_outlines or (has_both and config.habits.refuses_mixed_rows)
        words = f"{message}, in a label with both kinds" if has_both else message
        for _, place, mark in facts.objects():
            if mark & _KIND_BITS == odd_kind:
                yield replace(object_flaw(survey, sample, facts, place, mark, words), is_fatal=is_fatal)


RULE = Rule(
    name="mixed-geometry",
    severity="warning",
    check=check,
    headline="# <row is a box|rows are boxes> among polygons, or the reverse",
    summary="YOLO box rows among polygon rows, or the reverse.",
    why=(
        "Ultralytics drops an image whose label has both kinds, which is an error under a data.yaml. A box "
        "row stops the tasks segment and obb, which is an error if `task` names one. A detector takes labels "
        "of either kind."
    ),
    example="A few objects of a segmentation project were drawn with the box tool.",
    remedy=(
        "Draw those objects again, or convert the rows to the other kind. A detector only needs one kind in "
        "each file: if you train one, pass `--set task=detect`."
    ),
)
