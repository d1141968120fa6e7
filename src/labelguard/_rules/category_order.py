from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.naming import reference


def check(survey: Survey) -> Iterator[Flaw]:
    found = reference(survey.object_labels)
    if found is None:
        return
    reference_sample, reference_facts = found
    expected = [category[:2] for category in reference_facts.categories]
    for sample, facts in survey.object_labels:
        actual = [category[:2] for category in facts.categories]
        if actual != expected and sorted(actual) == sorted(expected):
            yield Flaw(sample.label, f"lists its categories in another order than {reference_sample.label}")


RULE = Rule(
    name="category-order",
    severity="warning",
    check=check,
    headline="# <file lists its|files list their> categories in another order",
    summary="A COCO file lists the same categories in another order than the training split.",
    why=(
        "maskrcnn-benchmark and its descendants number classes by their position in the list, so the splits "
        "silently disagree."
    ),
    example="Training lists `cat, dog`, and validation lists `dog, cat`, with the same ids.",
    remedy="Sort `categories` by id in every file.",
)
