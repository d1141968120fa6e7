from collections.abc import Iterator

from labelguard._base.wording import counted, listed
from labelguard._model.flaws import Flaw
from labelguard._model.splits import is_trainval, usual_split
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.blanks import blank_splits


def check(survey: Survey) -> Iterator[Flaw]:
    yield from _empty_splits(survey)
    for blank in blank_splits(survey) if survey.masks else ():
        content = f"class {survey.config.class_label(min(blank.plain))}" if blank.plain else "ignored pixels"
        place = f"of {blank.split}" if blank.split else "in no split"
        message = f"all {counted(blank.images, 'mask')} {place} hold nothing but {content}"
        yield Flaw(None, message, offenders=(blank.split or "no split",))


def _empty_splits(survey: Survey) -> Iterator[Flaw]:
    """Yield a flaw for each split but the test split that has a list, a folder or a file, and no sample."""
    dataset = survey.dataset
    places = dict(dataset.empty_places)
    if not survey.config.traits.per_image:
        for sample, facts in survey.object_labels:
            if sample.split and not facts.images and not facts.flaws:
                places[sample.label] = sample.split
    if not places:
        return
    filled = {sample.split for sample in dataset.samples if sample.split and sample.path not in places}
    # `trainval` stands in for both its parts.
    if any(map(is_trainval, filled)):
        return
    needless = {"test", *map(usual_split, filled)}
    for split in sorted(set(places.values())):
        if usual_split(split) not in needless and not survey.config.is_unlabeled(split):
            paths = sorted(path for path in places if places[path] == split)
            message = f"the split {split} is empty: there is no sample in {listed(paths, 2)}"
            yield Flaw(None, message, offenders=(f"{split}: empty",))


RULE = Rule(
    name="blank-split",
    severity="error",
    check=check,
    headline="# <split is|splits are> empty or all background",
    summary=(
        "A split whose masks hold at most one class, unless it is a held-out split so small that this may "
        "be chance. Also a training or validation split whose list, folder or file is empty."
    ),
    why=(
        "A model that trains on it predicts one class everywhere, and such a model scores perfectly on it. "
        "With an empty split, the loader stops or every score is NaN."
    ),
    example="The masks of `val` were divided by 255 once too often, and are all 0.",
    remedy=(
        "Export that split again. If it only holds placeholders, add it to `unlabeled_splits`. For anomaly "
        "detection, which trains on good parts alone, set `unlabeled_splits: [train, test]`."
    ),
)
