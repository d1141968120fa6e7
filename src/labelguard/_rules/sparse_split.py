from collections import Counter
from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._rules.blank_split import blank_splits
from labelguard._survey import Survey
from labelguard._survey.splits import chance_at_most

_TOO_UNLIKELY = 0.001
_FACTOR = 5
"""The other splits must show a foreground so many times as often."""


def check(survey: Survey) -> Iterator[Flaw]:
    splits = survey.splits
    if not survey.masks or not survey.dataset.whole or len(splits) < 2 or not survey.totals.files:
        return
    # Values that the loss cannot take are a foreground too, which other rules report.
    if any(group.has_ids and not group.legal for group in survey.groups):
        return
    background = max(survey.totals.files, key=lambda i: (survey.totals.files[i], survey.totals.counts[i]))
    marked: Counter[str] = Counter()
    for name, split in splits.items():
        marked[name] = sum(n for classes, n in split.by_classes.items() if classes - {background})
    total = sum(split.images for split in splits.values())
    for name in sorted(splits.keys() - blank_splits(survey).keys()):
        images = splits[name].images
        other_images, other_marked = total - images, marked.total() - marked[name]
        if 2 * other_marked < other_images or _FACTOR * marked[name] * other_images > other_marked * images:
            continue
        if chance_at_most(marked[name], marked.total(), images, total) < _TOO_UNLIKELY:
            yield Flaw(
                None,
                f"{images - marked[name]:,} of the {images:,} masks of {name} hold no class but "
                f"{survey.config.class_label(background)}, against {other_images - other_marked:,} of "
                f"{other_images:,} in the other splits",
                offenders=(name,),
            )


RULE = Rule(
    name="sparse-split",
    severity="warning",
    check=check,
    headline="# <split is|splits are> nearly all background",
    summary=(
        "A split whose masks show a foreground at most a fifth as often as the other splits, where at least "
        "half of those do and it is no chance."
    ),
    why="Trained on it, the model hardly sees the foreground. Validated on it, blank output scores well.",
    example="An export failed after the first mask of `train`, and wrote the others blank.",
    remedy="Export that split again. If the blank masks are right, spread them evenly over the splits.",
)
