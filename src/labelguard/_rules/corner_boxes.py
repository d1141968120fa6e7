from collections import defaultdict
from collections.abc import Iterator, Sequence

from labelguard._model.facts import ObjectFacts
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey

# In the order of `corner_misfits`: the least share of misread boxes that leaves the image.
_LEAST_SHARES = (0.02, 0.25)
_FEWEST_BOXES = 5
_FEWEST_IMAGES = 3
_LEAVING_FOR_EACH_MISFIT = 10


def check(survey: Survey) -> Iterator[Flaw]:
    """Yield a flaw for the dataset, or else for each split, whose boxes fit only another reading."""
    if not survey.is_whole_split or "out-of-bounds" not in survey.flaws:
        return
    by_split: dict[str | None, list[ObjectFacts]] = defaultdict(list)
    for sample, facts in survey.object_labels:
        if facts.corner_misfits:
            by_split[sample.split].append(facts)
    anchor = survey.config.traits.box_anchor
    if message := _other_reading([facts for labels in by_split.values() for facts in labels], anchor):
        yield Flaw(None, message, offenders=("all splits",))
        return
    for split, labels in by_split.items():
        if split and (message := _other_reading(labels, anchor)):
            yield Flaw(None, f"in {split}, {message}", offenders=(split,))


def _other_reading(labels: Sequence[ObjectFacts], anchor: str) -> str | None:
    """Return the message if many boxes leave the image, and next to none does under another reading."""
    by_label = [[flaw.image for flaw in facts.flaws if flaw.rule == "out-of-bounds"] for facts in labels]
    leaving = sum(map(len, by_label))
    if leaving < _FEWEST_BOXES or sum(len(set(images)) for images in by_label) < _FEWEST_IMAGES:
        return None
    total = sum(len(facts.places) for facts in labels)
    fitting = []
    readings = (f"a {'top-left corner' if anchor == 'center' else 'center'} and a size", "two corners")
    for column, (reading, least_share) in enumerate(zip(readings, _LEAST_SHARES)):
        misfits = sum(facts.corner_misfits[column] for facts in labels)
        if leaving >= least_share * total and misfits * _LEAVING_FOR_EACH_MISFIT <= leaving:
            fitting.append(reading)
    if not fitting:
        return None
    return (
        f"{leaving:,} of {total:,} boxes leave the image as a {anchor} and a size, "
        f"and they fit as {', or as '.join(fitting)}"
    )


RULE = Rule(
    name="corner-boxes",
    severity="error",
    check=check,
    headline="the boxes seem to be written in another format",
    summary=(
        "Many YOLO or COCO boxes are out of bounds, but fit in another box format: center and size, "
        "top-left corner and size, or two corners."
    ),
    why="Every number is legal, so training runs, and each box lies beside its object.",
    example="COCO's left, top, width and height were only divided by the image's size, to make YOLO rows.",
    remedy=(
        "Look at a few boxes with `--report report.html`. If they miss their objects, convert them "
        "again: YOLO takes the center and the size, and COCO the top-left corner and the size. If not, clip "
        "them."
    ),
)
