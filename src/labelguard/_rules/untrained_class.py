from collections import Counter
from collections.abc import Iterator

from labelguard._base.wording import inflected, listed
from labelguard._model.flaws import Flaw
from labelguard._model.splits import is_training
from labelguard._rules import converted_twice
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.blanks import blank_splits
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


class _Draw:
    """How many images show each class in some held-out splits, and in those that they are held against."""

    def __init__(self, survey: Survey, trained: list[str], judged: list[str]) -> None:
        self.trained, self.trained_images = _pooled(survey, trained)
        self.judged, self.judged_images = _pooled(survey, judged)
        self.missing = self.judged.keys() - self.trained.keys()
        self.is_large = self.trained_images >= _IMAGES_PER_CLASS * len(self.trained | self.judged)

    def chance(self, count: int, images: int) -> float:
        """Return the chance that all the `count` images of a class land among so many, by a fair draw."""
        return chance_all_among(count, images, self.trained_images + self.judged_images)

    def chance_missing(self, class_id: int) -> float:
        return len(self.judged) * self.chance(self.judged[class_id], self.judged_images)


def check(survey: Survey) -> Iterator[Flaw]:
    training = [name for name in survey.splits if is_training(name)]
    if not training or not survey.dataset.whole or is_most(survey.faulty_labels, len(survey.facts)):
        return
    held_out = [name for name in survey.splits if name not in training]
    for others in filter(None, (held_out, _labeled_test_lists(survey))):
        yield from _untrained(survey, training, others, may_be_fatal=others is held_out)


def _untrained(
    survey: Survey, training: list[str], others: list[str], *, may_be_fatal: bool
) -> Iterator[Flaw]:
    draw = _Draw(survey, [name for name in survey.splits if name not in others], others)
    renamed = {i for split in others for i in _renamed_classes(survey, training, split)}
    unlikely = (i for i in draw.missing if draw.is_large or draw.chance_missing(i) < _TOO_UNLIKELY)
    missing = sorted(renamed.union(unlikely if draw.trained else ()))
    if not missing or blank_splits(survey) or any(converted_twice.check(survey)):
        return
    names = listed([survey.config.class_label(class_id) for class_id in missing])
    opening = inflected("# <class occurs|classes occur>", len(missing))
    advice = _SPELL_ALIKE if renamed else _EXPORT_ALIKE
    spoils_scores = _lacks_a_common_class(draw) or _scores_only(survey, others, frozenset(missing))
    yield Flaw(
        None,
        f"{opening} in {listed(sorted(others))}, but never in {listed(training)}: {names}. {advice}",
        offenders=tuple(f"class {class_id}" for class_id in missing),
        is_fatal=may_be_fatal and (bool(renamed) or spoils_scores),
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
    draw = _Draw(survey, training, [split])
    lacking = draw.trained.keys() - draw.judged.keys()
    spellings = {spelling_key(config.class_name(i)) for i in lacking}

    def is_significant(count: int, images: int) -> bool:
        return len(draw.trained) * draw.chance(count, images) < _TOO_UNLIKELY

    has_a_gap = any(is_significant(draw.trained[i], draw.trained_images) for i in lacking)
    return [
        i
        for i in draw.missing
        if spelling_key(config.class_name(i)) in spellings
        or (has_a_gap and is_significant(draw.judged[i], draw.judged_images))
    ]


def _lacks_a_common_class(draw: _Draw) -> bool:
    """True if a class is common in the held-out splits, and no fair draw leaves it out of a large one."""
    common = (i for i in draw.missing if draw.judged[i] >= _COMMON * draw.judged_images)
    return draw.is_large and any(draw.chance_missing(i) < _NO_CHANCE for i in common)


def _scores_only(survey: Survey, held_out: list[str], missing: frozenset[int]) -> bool:
    """True if most of the images with a class, in some held-out split, show none but the missing ones."""
    for split in map(survey.all_splits.__getitem__, held_out):
        marked = split.images_beyond(frozenset())
        untrained = marked - split.images_beyond(missing)
        if untrained >= FEWEST_OBJECTS and is_most(untrained, marked):
            return True
    return False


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
