from collections.abc import Iterator

from labelguard._base.wording import inflected, listed
from labelguard._model.flaws import Flaw
from labelguard._rules import converted_twice, inflated_classes, no_objects, shifted_classes, single_class
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.remapping import find_double_remap
from labelguard._survey.splits import is_most, is_small_subset


def check(survey: Survey) -> Iterator[Flaw]:
    config = survey.config
    # Where most labels are wrong, the classes are in there under other values.
    if not survey.dataset.whole or 2 * survey.faulty_labels > len(survey.facts):
        return
    expected = [class_id for class_id in config.trained_classes() if class_id not in config.placeholders]
    unused = [class_id for class_id in expected if class_id not in survey.totals.counts]
    if not unused or _is_explained(survey):
        return
    names = listed([config.class_label(class_id) for class_id in unused])
    opening = inflected("# <class never occurs|classes never occur>", len(unused))
    is_binarized = (
        survey.totals.counts.keys() == {0, 1}
        and is_most(len(unused), len(expected))
        and not is_small_subset(len(survey.masks), len(expected))
    )
    message = f"{opening}: {names}{_explanation(survey, unused)}"
    if is_binarized and config.threshold is None:
        message += ". If there should be more classes, the masks were binarized: export them again"
    yield Flaw(None, message, offenders=tuple(f"class {i}" for i in unused), is_fatal=is_binarized)


def _is_explained(survey: Survey) -> bool:
    """True if another rule says why classes are missing."""
    if any(rule.applies(survey) for rule in (single_class, shifted_classes, inflated_classes)):
        return True
    if not survey.totals.counts and any(no_objects.check(survey)):
        return True
    is_converted_twice = any(
        flaw.offenders == converted_twice.EVERYWHERE for flaw in converted_twice.check(survey)
    )
    return is_converted_twice or bool(find_double_remap(survey))


def _explanation(survey: Survey, unused: list[int]) -> str:
    """Return a sentence to append, with the likely reason or the setting to change."""
    config = survey.config
    used = survey.totals.counts
    last = (config.n_classes or 0) - 1
    if config.threshold is not None:
        return ". `threshold` leaves only 0 and 1"
    if config.remap_default is not None:
        outputs = {*config.remap.values(), config.remap_default}
        if outputs.isdisjoint(unused):
            return ". `remap` maps nothing there"
    if config.reduce_zero_label and unused == [last]:
        advice = ". If the masks count from 0 already, turn `reduce_zero_label` off"
        return advice + config.trainers_key("reduce_zero_label")
    if unused == [0] and survey.dataset.probed:
        return f". If the ids count from 1, subtract 1 in the loader and set `n_classes: {last}`"
    if unused == [0] and survey.masks and not config.reduce_zero_label:
        advice = f". If the ids count from 1, set `reduce_zero_label: true` and `n_classes: {last}`"
        return advice + config.trainers_key("reduce_zero_label")
    if len(used) >= 2 and max(used) < unused[0]:
        return f". The labels fit `n_classes: {unused[0]}`" + config.trainers_key("n_classes")
    return ". Unless this is a subset, check that the class map is this dataset's"


RULE = Rule(
    name="unused-class",
    severity="warning",
    check=check,
    headline="some classes never occur",
    summary=(
        "Classes that never occur in the dataset: one finding for all. An error if masks hold only 0 and 1 "
        "of five or more classes, and there are two masks or more for each class."
    ),
    why=(
        "The model cannot learn them, and their IoU is NaN or 0. It often means that the class map belongs "
        "to other data."
    ),
    example="`n_classes` is 20, and the masks hold 0 to 18.",
    remedy=(
        "Correct the class map. For a subset that really lacks these classes, set `rules: {unused-class: "
        "off}`."
    ),
)
