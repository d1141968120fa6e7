from collections import Counter
from collections.abc import Iterator

from labelguard._base.wording import inflected, listed
from labelguard._model.flaws import Flaw
from labelguard._model.splits import is_training
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.blanks import blank_splits
from labelguard._survey.converted_twice import find_converted_twice
from labelguard._survey.naming import spelling_key
from labelguard._survey.splits import FEWEST_OBJECTS, chance_all_among, is_most

_TOO_UNLIKELY = 0.05
_IMAGES_PER_CLASS = 20
"""A training split with so many images for each class is no small subset."""
_NO_CHANCE = 1e-4
_COMMON = 0.25
"""A class is common if this share of the held-out images shows it."""
_EXPORT_ALIKE = (
    "Check that the splits were exported with one class list, or move some such images into training"
)
_SPELL_ALIKE = "A class of the training split is missing there: give each class one name in all lists"


def check(survey: Survey) -> Iterator[Flaw]:
    training = [name for name in survey.splits if is_training(name)]
    if not training or not survey.dataset.whole or 2 * survey.faulty_labels > len(survey.facts):
        return
    for others in filter(None, (_held_out(survey), _labeled_test_lists(survey))):
        yield from _untrained(survey, training, others)


def _untrained(survey: Survey, training: list[str], others: list[str]) -> Iterator[Flaw]:
    renamed = {i for split in others for i in _renamed_classes(survey, training, split)}
    missing = sorted(renamed.union(_missing_classes(survey, others)))
    if missing and not blank_splits(survey) and not find_converted_twice(survey):
        names = listed([survey.config.class_label(class_id) for class_id in missing])
        opening = inflected("# <class occurs|classes occur>", len(missing))
        advice = _SPELL_ALIKE if renamed else _EXPORT_ALIKE
        yield Flaw(
            None,
            f"{opening} in {listed(sorted(others))}, but never in {listed(training)}: {names}. {advice}",
            offenders=tuple(f"class {class_id}" for class_id in missing),
            is_fatal=others == _held_out(survey)
            and (bool(renamed) or _lacks_a_common_class(survey) or _scores_only(survey, frozenset(missing))),
        )


def _is_listed_by_image(survey: Survey) -> bool:
    """True for lists of images with their classes."""
    return survey.config.unit == "image" and not survey.dataset.class_folders


def _labeled_test_lists(survey: Survey) -> list[str]:
    """Return the splits that need no classes, and whose lists give them. One class for all is a stand-in."""
    if not _is_listed_by_image(survey):
        return []
    spared = sorted(filter(None, survey.all_splits.keys() - survey.splits.keys()))
    return [name for name in spared if len(survey.all_splits[name].images_by_class()) > 1]


def _renamed_classes(survey: Survey, training: list[str], split: str) -> list[int]:
    """Return the names that a split's list seems to have in place of names of the training split."""
    config = survey.config
    if not _is_listed_by_image(survey) or config.traits.classes_by != "name" or not config.names_found:
        return []
    trained, trained_images = _pooled(survey, training)
    judged, judged_images = _pooled(survey, [split])
    lacking = trained.keys() - judged.keys()
    spellings = {spelling_key(config.class_name(i)) for i in lacking}

    def is_significant(count: int, images: int) -> bool:
        return len(trained) * chance_all_among(count, images, trained_images + judged_images) < _TOO_UNLIKELY

    has_a_gap = any(is_significant(trained[i], trained_images) for i in lacking)
    return [
        i
        for i in judged.keys() - trained.keys()
        if spelling_key(config.class_name(i)) in spellings
        or (has_a_gap and is_significant(judged[i], judged_images))
    ]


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
    by_class = sum((survey.all_splits[name].images_by_class() for name in splits), Counter[int]())
    return by_class, sum(survey.all_splits[name].images for name in splits)


RULE = Rule(
    name="untrained-class",
    severity="warning",
    check=check,
    headline="some classes are missing from the training split",
    summary=(
        "Classes that occur in other splits but not in the training split, unless the dataset is so small "
        "that this may be chance. It is an error if such a class is common in the other splits, or seems to "
        "be a training class under another name."
    ),
    why="The model is scored on classes that it has never seen.",
    example="Only the patients in `val` have cysts.",
    remedy=(
        "Correct the class if it is misnamed. Otherwise split the data again, so that training has every "
        "class. If classes are held out on purpose, set `rules: {untrained-class: off}`."
    ),
)
