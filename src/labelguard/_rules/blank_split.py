from collections.abc import Iterator

from labelguard._base.wording import counted
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.splits import chance_all_among

_FEWEST_MASKS = 3
_TOO_UNLIKELY = 0.01


def blank_splits(survey: Survey) -> dict[str, int | None]:
    """Return each split with at most one class, and that class, where the other splits make it no chance."""
    if not survey.masks or not survey.dataset.whole or len(survey.splits) < 2:
        return {}
    total = sum(split.images for split in survey.splits.values())
    found = {}
    for name, split in survey.splits.items():
        shown = split.images_by_class().keys()
        if len(shown) > 1 or split.images < _FEWEST_MASKS:
            continue
        alike = sum(
            images
            for other in survey.splits.values()
            for classes, images in other.by_classes.items()
            if classes <= shown
        )
        if chance_all_among(split.images, alike, total) < _TOO_UNLIKELY:
            found[name] = next(iter(shown), None)
    return found


def check(survey: Survey) -> Iterator[Flaw]:
    for name, class_id in sorted(blank_splits(survey).items()):
        content = "ignored pixels" if class_id is None else f"class {survey.config.class_label(class_id)}"
        masks = counted(survey.splits[name].images, "mask")
        yield Flaw(
            None, f"all {masks} of {name} hold nothing but {content}, unlike the others", offenders=(name,)
        )


RULE = Rule(
    name="blank-split",
    severity="error",
    check=check,
    headline="# <split is|splits are> all background",
    summary="A split whose masks hold at most one class, where the other splits show that this is no chance.",
    why=(
        "Trained on it, the model predicts one class everywhere. Validated on it, such a model scores "
        "perfectly."
    ),
    example="The masks of `val` were divided by 255 once too often, and are all 0.",
    remedy="Export that split again. If it only holds placeholders, add it to `unlabeled_splits`.",
)
