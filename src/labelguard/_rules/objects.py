"""Flaws of single objects, for the rules that judge them against the class map."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from labelguard._model.dataset import Sample
from labelguard._model.facts import MALFORMED, ROW_FLAG_BITS, ObjectFacts
from labelguard._model.flaws import Flaw, ValueCount
from labelguard._model.value_map import Status, Value
from labelguard._survey import Survey
from labelguard._survey.groups import Group


def object_flaw(
    survey: Survey, sample: Sample, facts: ObjectFacts, place: Value, mark: int, message: str
) -> Flaw:
    """Return the flaw of one object, placed and named as its label format does."""
    traits = survey.config.traits
    checksum_or_image = mark >> ROW_FLAG_BITS
    subject = f"{traits.noun} {place}"
    if traits.per_image:
        known_by = f"row {checksum_or_image:08x}"
    else:
        known_by = subject
    if traits.placed_by == "path":
        return Flaw(sample.label, message, offenders=(known_by,))
    if traits.placed_by == "line" and isinstance(place, str):
        line = int(place.partition("#")[0])
        return Flaw(sample.label, message, line, offenders=(known_by,), annotation_id=place)
    if traits.placed_by == "line":
        return Flaw(sample.label, message, int(place), offenders=(known_by,))
    if not traits.per_image and checksum_or_image:
        subject += f" on {_image_name(facts, mark)}"
    return Flaw(sample.label, f"has {subject}, which {message}", offenders=(known_by,), annotation_id=place)


def _image_name(facts: ObjectFacts, mark: int) -> str:
    """Return the name of an object's image, in a label of many images."""
    number = mark >> ROW_FLAG_BITS
    return facts.images[number - 1].name if number else "no image"


def class_flaws(survey: Survey, status: Status, complain: Callable[[Value, Value], str]) -> Iterator[Flaw]:
    """Yield a flaw for each object whose class has this status.

    `complain` takes what is stored and what the loss receives, and returns the message.
    """
    if not survey.object_labels:
        return
    for group in survey.groups_with(status):
        complaints = _complaints(group, status, complain)
        for sample, facts in group.members:
            assert isinstance(facts, ObjectFacts)
            checksums = memoryview(facts.checksum_bytes).cast("I")
            for position, (column, place, mark) in enumerate(facts.objects()):
                if column in complaints and not mark & MALFORMED:
                    message, values = complaints[column]
                    flaw = object_flaw(survey, sample, facts, place, mark, message)
                    # Exporters number annotations afresh, so an id says little about which one it is.
                    if checksums:
                        flaw = replace(
                            flaw, identity=(f"{_image_name(facts, mark)} {checksums[position]:08x}",)
                        )
                    yield replace(flaw, values=values, distinct_values=1)


def _complaints(
    group: Group, status: Status, complain: Callable[[Value, Value], str]
) -> dict[int, tuple[str, tuple[ValueCount]]]:
    """Return the message and the offending value for each column of the group that has this status."""
    complaints = {}
    for column, stored in enumerate(group.stored):
        if group.statuses[column] is not status:
            continue
        value = group.values[column]
        if status is Status.UNKNOWN_CLASS:
            entry = ValueCount(stored, 1)
        elif value == stored:
            entry = ValueCount(value, 1)
        else:
            entry = ValueCount(value, 1, stored=stored)
        complaints[column] = complain(stored, value), (entry,)
    return complaints
