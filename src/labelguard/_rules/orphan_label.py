from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    for sample in survey.dataset.labeled:
        if sample.orphan:
            yield Flaw(sample.label, f"has no image{sample.lost_image}")


RULE = Rule(
    name="orphan-label",
    severity="warning",
    check=check,
    spoils="sample",
    headline="# <label has|labels have> no image",
    counts_labels=True,
    summary="A label with no image.",
    why=(
        "The label is never used, and a loader that pairs by position gives every later image the wrong "
        "label."
    ),
    example="An image was deleted or renamed, and its mask stayed.",
    remedy="Restore the image, or remove the label. If the images are elsewhere, name them with --images.",
)
