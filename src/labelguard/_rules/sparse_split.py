from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.blanks import blank_splits, count_blanks
from labelguard._survey.splits import is_most

_TOO_UNLIKELY = 0.001
_FACTOR = 5
"""The other splits must show a foreground so many times as often."""


def check(survey: Survey) -> Iterator[Flaw]:
    # Values that the loss cannot take are a foreground too, which other rules report.
    if any(group.has_ids and not group.legal for group in survey.groups):
        return
    for one in count_blanks(survey):
        if not one.split or one.background is None or not one.other_masks:
            continue
        usual_share = one.other_marked / one.other_masks
        expected = usual_share * one.masks
        if usual_share < 0.5 or _FACTOR * one.marked > expected or one.chance >= _TOO_UNLIKELY:
            continue
        if one not in blank_splits(survey):
            yield Flaw(
                None,
                f"{one.masks - one.marked:,} of the {one.masks:,} masks of {one.split} hold no class but "
                f"{survey.config.class_label(one.background)}, against "
                f"{one.other_masks - one.other_marked:,} of {one.other_masks:,} in the other splits",
                offenders=(one.split,),
                is_fatal=is_most(expected - one.marked, one.masks),
            )


RULE = Rule(
    name="sparse-split",
    severity="warning",
    check=check,
    headline="# <split is|splits are> nearly all background",
    summary=(
        "A split whose masks show a foreground at most a fifth as often as the other splits, where at least "
        "half of those do and it is no chance. An error if, by that measure, most of its masks have lost "
        "their foreground."
    ),
    why="Trained on it, the model hardly sees the foreground. Validated on it, blank output scores well.",
    example="An export failed after the first mask of `train`, and wrote the others blank.",
    remedy="Export that split again. If the blank masks are right, spread them evenly over the splits.",
)
