from collections.abc import Iterator

from labelguard._model.flaws import Flaw, checksum
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.naming import reference


def check(survey: Survey) -> Iterator[Flaw]:
    found = reference(survey.object_labels)
    # Where the position is the class, another order is a `class-map-mismatch`.
    if found is None or survey.config.category_ids == "listed":
        return
    reference_sample, reference_facts = found
    expected = [category[:2] for category in reference_facts.categories]
    all_agree = True
    for sample, facts in survey.object_labels:
        actual = [category[:2] for category in facts.categories]
        if actual != expected and sorted(actual) == sorted(expected):
            all_agree = False
            message = f"lists its categories in another order than {reference_sample.label}"
            yield Flaw(sample.label, message, identity=(checksum((actual, expected)),))
    if all_agree and expected != sorted(expected) and survey.config.category_ids == "contiguous":
        message = (
            "does not list its categories by id, so trainers number them differently: detectron2 by id, and "
            "MMDetection by position, which is `category_ids: listed`"
        )
        yield Flaw(reference_sample.label, message, offenders=(f"unsorted {checksum(expected)}",))


RULE = Rule(
    name="category-order",
    severity="warning",
    check=check,
    headline="# <file lists its|files list their> categories in another order",
    summary="A COCO file lists its categories in another order than the training split, or than their ids.",
    why=(
        "MMDetection and maskrcnn-benchmark number classes by their position in the list, so the splits, or "
        "the model and its class names, silently disagree."
    ),
    example="Training lists `cat, dog`, and validation lists `dog, cat`, with the same ids.",
    remedy="Sort `categories` by id in every file.",
)
