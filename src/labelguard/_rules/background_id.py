from collections.abc import Iterator

from labelguard._base.wording import counted
from labelguard._model.flaws import Flaw
from labelguard._rules import no_objects
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    config = survey.config
    if config.traits.classes_by != "category" or config.category_ids != "raw":
        return
    # A config that names its classes says what 0 is, and `class-map-mismatch` holds the files to that.
    if not config.names_found and 0 in config.classes:
        return
    count = survey.totals.counts.get(0)
    if count and not no_objects.all_are_background(survey):
        message = (
            f"class {config.class_label(0)} has {counted(count, 'object')}, and torchvision's detectors "
            "take 0 for the background. For those, number the categories from 1. If 0 is a class in your "
            "model, name it in `classes`"
        )
        yield Flaw(None, message, offenders=(config.class_name(0),))


RULE = Rule(
    name="background-id",
    severity="warning",
    check=check,
    headline="objects have class id 0, which some trainers use for the background",
    summary="Under `category_ids: raw`, objects of class 0, unless `classes` names that class.",
    why="torchvision's detectors train such objects as background, and never predict them. DETR does not.",
    example="An export numbers its categories from 0, and the loader hands `category_id` to Faster R-CNN.",
    remedy="Number the categories from 1. If 0 is a class in your model, name it in `classes`.",
)
