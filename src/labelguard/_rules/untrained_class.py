from collections import Counter
from collections.abc import Iterator

from labelguard._base.wording import inflected, listed
from labelguard._model.flaws import Flaw
from labelguard._model.splits import is_training
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.blanks import blank_splits
from labelguard._survey.second_pass import find_converted_twice
from labelguard._survey.splits import FEWEST_OBJECTS, chance_all_among, is_most

_TOO_UNLIKELY = 0.05
_IMAGES_PER_CLASS = 20
"""A training split with so many images for each class is no small subset."""
_NO_CHANCE = 1e-4
_COMMON = 0.25
"""A class is common if this share of the held-out images shows it."""


def check(survey: Survey) -> Iterator[Flaw]:
    training = [name for name in survey.splits if is_training(name)]
    others = _held_out(survey)
    if not training or not others or not survey.dataset.whole or 2 * survey.faulty_labels > len(survey.facts):
        return
    missing = _missing_classes(survey, others)
    if missing and not blank_splits(survey) and not find_converted_twice(survey):
        names = listed([survey.config.class_label(class_id) for class_id in missing])
        opening = inflected("# <class occurs|classes occur>", len(missing))
        yield Flaw(
            None,
            f"{opening} in {listed(sorted(others))}, but never in {listed(training)}: {names}. Check that "
            "the splits were exported with one class list, or move some such images into training",
            offenders=tuple(f"class {class_id}" for class_id in missing),
            is_fatal=_lacks_a_common_class(survey) or _scores_only(survey, frozenset(missing)),
        )


def _lacks_a_common_class(survey: Survey) -> bool:
    """True if a class is common in the held-out splits, and no fair draw leaves it out of a large one."""
    held_out = _held_out(survey)
    trained, trained_images = _pooled(survey, [name for name in survey.splits if name not in held_out])
    judged, judged_images = _pooled(survey, held_out)
    if trained_images < _IMAGES_PER_CLASS * len(trained | judged):
        return False
    total = trained_images + judged_images
    return any(
        judged[i] >= _COMMON * judged_images
        and len(judged) * chance_all_among(judged[i], judged_images, total) < _NO_CHANCE
        for i in judged.keys() - trained.keys()
    )


def _scores_only(survey: Survey, missing: frozenset[int]) -> bool:
    """True if most of the images with a class, in some held-out split, show none but the missing ones."""
    for split in map(survey.splits.__getitem__, _held_out(survey)):
        marked = split.images_beyond(frozenset())
        untrained = marked - split.images_beyond(missing)
        if untrained >= FEWEST_OBJECTS and is_most(untrained, marked):
            return True
    return False


def _held_out(survey: Survey) -> list[str]:
    return [name for name in survey.splits if not is_training(name)]


def _missing_classes(survey: Survey, held_out: list[str]) -> list[int]:
    """Return the classes that only the held-out splits have, less those that chance explains."""
    trained, trained_images = _pooled(survey, [name for name in survey.splits if name not in held_out])
    judged, judged_images = _pooled(survey, held_out)
    if not trained:
        return []
    missing = sorted(judged.keys() - trained.keys())
    if trained_images >= _IMAGES_PER_CLASS * len(trained | judged):
        return missing
    total = trained_images + judged_images
    return [
        i for i in missing if len(judged) * chance_all_among(judged[i], judged_images, total) < _TOO_UNLIKELY
    ]


def _pooled(survey: Survey, splits: list[str]) -> tuple[Counter[int], int]:
    """Return how many images of these splits show each class, and how many images they have."""
    by_class = sum((survey.splits[name].images_by_class() for name in splits), Counter[int]())
    return by_class, sum(survey.splits[name].images for name in splits)


RULE = Rule(
    name="untrained-class",
    severity="warning",
    check=check,
    headline="some classes are missing from the training split",
    summary=(
        "Classes that other splits have and the training split lacks, beyond what chance explains in a "
        "small set. An error if such a class is common in them, and the training split is large, or if "
        "most images of a split show no other class."
    ),
    why="The model is scored on classes that it has never seen.",
    example="Only the patients in `val` have cysts.",
    remedy=(
        "Split the data again, so that training has every class. If classes are held out on purpose, set "
        "`rules: {untrained-class: off}`."
    ),
)
