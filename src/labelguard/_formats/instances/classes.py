"""Gives each numbered object its class."""

from collections.abc import Callable, Collection
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from labelguard._formats.objects import Collector
from labelguard._model.config import ClassInfo, Config
from labelguard._model.facts import Facts, ObjectFacts
from labelguard._model.levels import CLASS_STEP

_IN_THOUSANDS = (
    f"the numbers are read as class * {CLASS_STEP} + object, and those under {CLASS_STEP} as no object"
)


def settle(config: Config, facts: list[Facts]) -> Config:
    """Fill in the facts' `decoded`, drop the numbers that are no objects, and return the class map."""
    records = {i: record for i, record in enumerate(facts) if type(record) is ObjectFacts}
    numbers = {int(number) for record in records.values() for number in record.stored}
    numbers.difference_update(config.ignore_index)
    has_classes = _hold_classes(numbers)
    notes = [_IN_THOUSANDS] if has_classes else []
    if has_classes:
        numbers.difference_update(range(CLASS_STEP))
    if has_classes and (config.n_classes or 1) > 1:
        classes = {number: number // CLASS_STEP for number in numbers}
        config = replace(config, placeholders=frozenset([0]))
    else:
        # A model of several outputs keeps the first for the background.
        only_class = int((config.n_classes or 1) > 1 or 0 in config.ignore_index)
        classes = {number: only_class if number > 0 else number for number in numbers}
        config = _with_one_class(config, only_class)
        if (config.n_classes or 0) > 2:
            notes.append("these masks do not say which class an object is, so all are counted as class 1")
    for i, record in records.items():
        if not numbers.issuperset(record.stored):
            record = _with_only(record, numbers.__contains__)
        facts[i] = replace_fields(record, decoded=tuple(classes[int(number)] for number in record.stored))
    return replace(config, notes=(*config.notes, *notes))


def _hold_classes(numbers: Collection[int]) -> bool:
    """True if the count starts anew at each thousand. Numbers that merely run on fill the thousands."""
    counts = {number % CLASS_STEP for number in numbers if number >= CLASS_STEP}
    return bool(counts & {0, 1}) and 2 * max(counts) < CLASS_STEP and CLASS_STEP - 1 not in numbers


def _with_one_class(config: Config, class_id: int) -> Config:
    if config.n_classes is None:
        config = replace(
            config, n_classes=class_id + 1, classes={class_id: ClassInfo("object")}, names_found=True
        )
    return replace(config, placeholders=frozenset(range(config.n_classes or 0)))


def _with_only(record: ObjectFacts, is_object: Callable[[object], bool]) -> ObjectFacts:
    kept = Collector()
    for _, number, mark in record.objects():
        if is_object(number):
            kept.add(number, number, mark)
    kept.flaws = [one for one in record.flaws if one.annotation_id is None or is_object(one.annotation_id)]
    return kept.facts(record.shape)
