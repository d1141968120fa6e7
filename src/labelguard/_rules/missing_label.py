from collections.abc import Iterator

from labelguard._model.dataset import MissingLabel
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    if survey.config.traits.is_mask:
        absence = "has no mask"
    elif survey.dataset.class_folders:
        absence = "is in no class folder"
    else:
        absence = "is listed, but has no label"
    for sample in survey.dataset.unlabeled:
        if sample.missing_label is MissingLabel.LOST_SPLIT:
            yield Flaw(
                sample.path, f"has no label, nor has any other image of {sample.split or 'the dataset'}"
            )
        elif sample.missing_label is MissingLabel.ERROR:
            yield Flaw(sample.path, absence)


RULE = Rule(
    name="missing-label",
    severity="error",
    check=check,
    headline="# <image has|images have> no label",
    summary=(
        "An image with no mask, a whole split without detection labels, or a YOLO label that is not where "
        "the trainer looks. `unlabeled_splits` need no labels."
    ),
    why=(
        "The loader stops at the missing file. One that pairs by position gives every later image the wrong "
        "mask."
    ),
    example="`images/0042.jpg` is there, and `masks/0042.png` was never exported.",
    remedy=(
        "Add the label under the image's name, or take the image out. If your loader skips it, `exclude` "
        "it. For a split without labels, add it to `unlabeled_splits`."
    ),
)
