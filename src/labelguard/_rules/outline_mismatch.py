from collections import Counter
from collections.abc import Iterator

from labelguard._base.wording import counted, listed
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.splits import FEWEST_OBJECTS, is_most


def check(survey: Survey) -> Iterator[Flaw]:
    """Yield the files of each split that has no outline, where another split is for a trainer of masks."""
    if survey.config.traits.per_image:
        return
    labels = [(sample, facts) for sample, facts in survey.object_labels if sample.split in survey.splits]
    objects: Counter[str | None] = Counter()
    outlines: Counter[str | None] = Counter()
    for sample, facts in labels:
        objects[sample.split] += len(facts.places)
        outlines[sample.split] += facts.outlines
    for_masks = [split for split in sorted(survey.splits) if is_most(outlines[split], objects[split])]
    for sample, facts in labels:
        if for_masks and not outlines[sample.split] and len(facts.places) >= FEWEST_OBJECTS:
            message = (
                f"has no `segmentation` in any of its {counted(len(facts.places), 'annotation')}, unlike "
                f"{listed(for_masks)}, so segmentation training fails"
            )
            yield Flaw(sample.label, message, offenders=("no segmentation: all",), is_fatal=True)


RULE = Rule(
    name="outline-mismatch",
    severity="warning",
    check=check,
    spoils="object",
    headline="# <label has|labels have> a `segmentation` that is missing or far from its box",
    counts_labels=True,
    summary="A COCO object without an outline among objects that have one, or with one far outside its box.",
    why=(
        "Detection training is not affected. Segmentation training stops at an empty `segmentation`, and "
        "learns an empty or a wrong mask from one that lies elsewhere. An absent outline is an error where "
        "at least half of the objects have one, and where a whole split has none and another has them."
    ),
    example='A few objects were drawn with the box tool, and have `"segmentation": []`.',
    remedy=(
        "Draw those outlines again. If there are many, check the units and the box format of the export. If "
        "you train only on boxes, set `rules: {outline-mismatch: warning}`."
    ),
)
