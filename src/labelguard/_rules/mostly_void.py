from collections import defaultdict
from collections.abc import Iterator

from labelguard._base.wording import counted, listed
from labelguard._model.flaws import Flaw
from labelguard._rules import converted_twice
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.remapping import find_double_remap
from labelguard._survey.splits import is_most, is_small_subset
from labelguard._survey.void import VOID, MaskPixels, class_pixels, has_much_void, summed


def check(survey: Survey) -> Iterator[Flaw]:
    if not survey.masks or not survey.dataset.whole or not has_much_void(survey):
        return
    if find_double_remap(survey) or any(converted_twice.check(survey)):
        return
    config = survey.config
    declared = set(config.trained_classes()).difference(config.placeholders)
    by_split: dict[str | None, list[MaskPixels]] = defaultdict(list)
    for mask in class_pixels(survey):
        by_split[mask.sample.split].append(mask)
    for split, masks in by_split.items():
        pixels = summed(masks)
        missing = sorted(declared - pixels.keys())
        # With one class or none, the split is blank.
        if is_small_subset(len(masks), len(declared)) or len(declared) - len(missing) < 2:
            continue
        if is_most(pixels[VOID], pixels.total()) and is_most(len(missing), len(declared)):
            yield Flaw(
                None,
                f"the {counted(len(masks), 'mask')} of {split or 'the dataset'} are "
                f"{pixels[VOID] / pixels.total():.0%} void, and {len(missing):,} of the {len(declared):,} "
                "classes are missing or have only a few pixels: "
                f"{listed(list(map(config.class_label, missing)))}",
                offenders=(split or "all",),
            )


RULE = Rule(
    name="mostly-void",
    severity="error",
    check=check,
    headline="# <split has|splits have> lost most classes to void",
    summary=(
        "A split whose pixels are mostly ignored and which lacks most classes, although it has two masks or "
        "more for each class."
    ),
    why="Every value is legal and training runs, but the model never sees most of its classes.",
    example="A script mapped every id that it did not know to 255, with the table of another dataset.",
    remedy=(
        "Check the table that made these masks, and `remap` and `ignore_index`. If only these classes are "
        "labeled, declare only these."
    ),
)
