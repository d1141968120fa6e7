from collections import defaultdict
from collections.abc import Iterator, Sequence

from labelguard._model.facts import ObjectFacts
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey

# In the order of `corner_misfits`: each reading, and the least share of such boxes that leaves the image
# when they are taken for a center and a size.
_READINGS = (("a top-left corner and a size", 0.02), ("two corners", 0.25))
_FEWEST_BOXES = 5
_FEWEST_LABELS = 3
_LEAVING_FOR_EACH_MISFIT = 10


def check(survey: Survey) -> Iterator[Flaw]:
    """Yield a flaw for the dataset, or else for each split, whose boxes fit only another reading."""
    if not survey.dataset.whole or "out-of-bounds" not in survey.flaws:
        return
    by_split: dict[str | None, list[ObjectFacts]] = defaultdict(list)
    for sample, facts in survey.object_labels:
        if facts.corner_misfits:
            by_split[sample.split].append(facts)
    if message := _other_reading([facts for labels in by_split.values() for facts in labels]):
        yield Flaw(None, message, offenders=("all splits",))
        return
    for split, labels in by_split.items():
        if split and (message := _other_reading(labels)):
            yield Flaw(None, f"in {split}, {message}", offenders=(split,))


def _other_reading(labels: Sequence[ObjectFacts]) -> str | None:
    """Return the message if many boxes leave the image, and next to none does under another reading."""
    by_label = [sum(flaw.rule == "out-of-bounds" for flaw in facts.flaws) for facts in labels]
    leaving = sum(by_label)
    if leaving < _FEWEST_BOXES or len(by_label) - by_label.count(0) < _FEWEST_LABELS:
        return None
    total = sum(len(facts.places) for facts in labels)
    fitting = []
    for column, (reading, least_share) in enumerate(_READINGS):
        misfits = sum(facts.corner_misfits[column] for facts in labels)
        if leaving >= least_share * total and misfits * _LEAVING_FOR_EACH_MISFIT <= leaving:
            fitting.append(reading)
    if not fitting:
        return None
    return (
        f"{leaving:,} of {total:,} boxes leave the image as a center and a size, "
        f"and the rows fit as {', or as '.join(fitting)}"
    )


RULE = Rule(
    name="corner-boxes",
    severity="error",
    check=check,
    headline="the boxes seem to start at a corner, and YOLO needs their center",
    summary="YOLO boxes that often leave the image, and that fit it when they are read from a corner.",
    why="Every number is legal, so training runs, and each box lies beside its object.",
    example="COCO's left, top, width and height were only divided by the image's size.",
    remedy=(
        "Look at a few boxes with `--report html=report.html`. If they miss their objects, convert them "
        "again with x = (left + right) / 2 and width = right - left, and likewise for y. If not, clip "
        "them."
    ),
)
