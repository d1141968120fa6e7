"""The manuals of the rules that only `diff` runs. Their checks are in `_diff/rules`.

They stand here because the config, the reports and `labelguard rules` know every rule.
"""

from labelguard._rules.base import Rule

BULK_RELABEL = Rule(
    name="bulk-relabel",
    severity="error",
    headline="# <mapping explains|mappings explain> the change in many labels",
    summary=(
        "In `diff`: one class was replaced by another in many labels, or the class names were reordered "
        "while the labels kept their ids. It is only a warning if the class map changed to match, or if "
        "invalid values became a class. Objects that are `difficult` or crowds count as ignored."
    ),
    why=(
        "People correct objects, not classes. A change like this comes from a script or an export with "
        "another class order, and every label stays legal."
    ),
    example="`road` and `sidewalk` changed places in 200 masks.",
    remedy=(
        "If this is not intended, export the labels again with the old class order. If it is, check that it "
        "reached every label, and that no model trained on the old ids is used with the new."
    ),
)

BULK_MISPLACE = Rule(
    name="bulk-misplace",
    severity="error",
    headline="labels no longer match their images",
    summary=(
        "In `diff`: many labels were flipped, rotated or replaced by those of other samples while their "
        "images were not, or the reverse. This includes one file that was copied over many others, and "
        "boxes that were all scaled alike, to under half or over twice their area, or that did not follow "
        "their images to another size."
    ),
    why=(
        "Every label stays legal and the class shares stay the same, but the labels no longer match the "
        "images."
    ),
    example="A script sorted the masks and the images differently, so each image got its neighbor's mask.",
    remedy=(
        "Restore the files, or do the same to the other half of each sample. If the change repairs "
        "misaligned labels, `scan --deep` confirms it."
    ),
)

CLASS_LOST = Rule(
    name="class-lost",
    severity="error",
    headline="classes are lost",
    summary=(
        "In `diff`: a class that is gone from the dataset or from a split, or that has lost 90% of its "
        "pixels or objects. Classes with names are matched by name. It is only a warning if the class map "
        "changed for that class."
    ),
    why="The model stops learning the class, or its score is no longer measured, and the mean score changes.",
    example="An export left out one layer, so `pedestrian` is void in every mask.",
    remedy="Export the labels again with that class. If it is meant to go, take it out of the class map too.",
)

SPLIT_CHANGE = Rule(
    name="split-change",
    severity="warning",
    headline="samples have changed splits",
    summary="In `diff`: samples that moved from one split to another, or were copied there under any name.",
    why=(
        "Scores from before and after cannot be compared, and a model is scored on images that it, or the "
        "checkpoint that it starts from, was trained on."
    ),
    example="50 pairs were copied from `train/` to `val/`.",
    remedy="Put the samples back. If the new splits are meant, train and score the baselines again.",
)

BULK_REMOVAL = Rule(
    name="bulk-removal",
    severity="warning",
    headline="many samples or labels were removed",
    summary=(
        "In `diff`: a split that has lost a hundred samples, or at least ten that are a tenth of it, or all. "
        "A sample is lost too if its image is, or if no list names it any more. Also five labels that became "
        "blank, and ten whose objects lost their outlines. It is an error where most samples of a split "
        "keep their labels and lose their images, and where no training split is left beside the others."
    ),
    why="A copy or an export that stopped early leaves a smaller dataset, in which every label is legal.",
    example="A sync was interrupted, and 200 of the 367 training pairs are gone.",
    remedy="Restore the files, unless you meant to remove them.",
)

BY_NAME = {rule.name: rule for rule in (BULK_RELABEL, BULK_MISPLACE, CLASS_LOST, SPLIT_CHANGE, BULK_REMOVAL)}
