"""Says in words what a scan has read."""

from collections import Counter
from collections.abc import Iterator

from labelguard._base.secrets import masked
from labelguard._base.wording import inflected, listed
from labelguard._model.config import NO_FILE
from labelguard._model.dataset import Dataset, MissingLabel
from labelguard._model.facts import ROW_FLAG_BITS, ObjectFacts
from labelguard._model.results import Compared, Inputs
from labelguard._survey import Survey
from labelguard._survey.tasks import describe_task


def describe_inputs(survey: Survey) -> Inputs:
    config, description = survey.config, survey.dataset.description
    notes = [*description.notes, *_notes_on_unlabeled(survey.dataset), *_notes_on_objects(survey)]
    task = describe_task(survey)
    if config.task and not task:
        notes.append("`task` was not checked, because there are no YOLO rows")
    if silenced := [name for name, level in config.rules.items() if level == "off"]:
        notes.append("rules turned off: " + ", ".join(silenced))
    if compared := survey.alignment.counts():
        notes.append(_describe_comparison(compared))
    origin = config.origin
    if origin == NO_FILE and config.names_found:
        origin = "the labels' own classes"
    elif origin == NO_FILE and config.n_classes is None:
        origin = "none"
    class_map = config.describe_class_map() if config.n_classes else "no class map"
    return Inputs(
        config=origin,
        class_map=f"{class_map}, {task}" if task else class_map,
        labels=tuple(description.labels),
        images=tuple(description.images),
        left_out=tuple(description.left_out),
        notes=tuple(map(masked, notes)),
    )


def _describe_comparison(compared: Compared) -> str:
    text = f"compared with their images: {compared.fit:,} fit, {compared.misfit:,} misaligned"
    if compared.not_judged:
        text += f", {compared.not_judged:,} could not be judged"
    return text


def _notes_on_objects(survey: Survey) -> Iterator[str]:
    """Yield what is legal in labels of objects, and may yet surprise."""
    config, labels = survey.config, survey.object_labels
    if config.traits.per_image:
        # A label with flaws may hold objects that could not be read.
        empty = [sample for sample, facts in labels if not facts.places and not facts.flaws]
        count, subject = sum(not config.is_unlabeled(one.split) for one in empty), "<label holds|labels hold>"
    else:
        count = sum(_count_empty_images(facts) for one, facts in labels if not config.is_unlabeled(one.split))
        subject = "<image has|images have>"
    if count:
        yield inflected(f"# {subject} no object", count)
    if count := sum(facts.without_difficult for _, facts in labels):
        yield inflected(
            "# <object has|objects have> no `difficult`, which VOC's usual scoring code reads", count
        )


def _count_empty_images(facts: ObjectFacts) -> int:
    """Return how many images have no object, in a label of many images."""
    if any(flaw.rule == "malformed" for flaw in facts.flaws):
        return 0
    return len(facts.images) - len({mark >> ROW_FLAG_BITS for _, _, mark in facts.objects()} - {0})


def _notes_on_unlabeled(dataset: Dataset) -> list[str]:
    """Count the images that go without a label because of their split."""
    splits = Counter(s.split for s in dataset.unlabeled if s.missing_label is MissingLabel.UNLABELED_SPLIT)
    if not splits:
        return []
    images = inflected("# <image|images>", splits.total())
    verb = inflected("<has|have>", splits.total())
    names = listed(sorted(filter(None, splits)))
    return [f"{images} of {names} {verb} no label, which `unlabeled_splits` allows"]
