"""Ids that were multiplied within a byte, so that they wrapped around past 255."""

from collections.abc import Iterator, Set
from itertools import product
from typing import NamedTuple

from labelguard._meaning.advice import by_fix, subject
from labelguard._meaning.evidence import Evidence, make_cause
from labelguard._meaning.numbering import has_one_numbering, usual_values
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_BYTE = 256
_MAX_PRINTED_CLASSES = 24


class Wrapping(NamedTuple):
    """Ids that count from `first_id`, times `factor`, plus `added`."""

    factor: int
    first_id: int = 0
    added: int = 0

    def products(self, n_classes: int) -> list[int]:
        """Return each class's value before it wraps around."""
        return [(self.first_id + index) * self.factor + self.added for index in range(n_classes)]


def find_wrapping(values: Set[Value]) -> Wrapping | None:
    """Return how as many ids wrap around to these values, unless some factor gives them without wrapping."""
    found = None
    for (first_id, added), factor in product([(0, 0), (1, 0), (0, 1)], range(1, _BYTE)):
        wrapping = Wrapping(factor, first_id, added)
        products = wrapping.products(len(values))
        if {value % _BYTE for value in products} != values:
            continue
        if products[-1] < _BYTE:
            return None
        found = found or wrapping
    return found


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.masks or not evidence.faulty or not has_one_numbering(evidence):
        return
    if not 2 <= evidence.n_classes < _BYTE // 2 or any(case.facts.lossy for case in evidence.faulty):
        return
    values = usual_values(evidence)
    wrapping = _wrapping_of_classes(values, evidence)
    cases = [case for case in evidence.faulty if case.illegal & values]
    if wrapping is None or not cases:
        return
    factor = wrapping.factor
    products = wrapping.products(evidence.n_classes)
    table: dict[Value, Value] = {value % _BYTE: class_id for class_id, value in enumerate(products)}
    if factor == 255 and 1 in values:
        table[1] = 255
    first_wrapped = -(-_BYTE // factor)
    ids, term = "ids", "i"
    if wrapping.first_id:
        ids, term = "ids that count from 1,", "(i + 1)"
    message = (
        f"{subject(evidence, cases)} {ids} times {factor}, which wrap around in a byte: "
        f"{first_wrapped} became {first_wrapped * factor % _BYTE}. "
        "Numbering the values in their order would mix the classes up."
    )
    advice = [
        f"If that is what happened, map each value v to the id i for which {term} * {factor} % 256 is v."
    ]
    if evidence.n_classes <= _MAX_PRINTED_CLASSES:
        moves = {old: new for old, new in table.items() if old != new and old in values}
        advice = by_fix(evidence, "If that is what happened, undo it", moves)
    yield make_cause("wrapped", cases, message, advice)
    evidence.set_aside(evidence.cases, table.keys())


def _wrapping_of_classes(values: set[Value], evidence: Evidence) -> Wrapping | None:
    """Return the wrapping that gives these values from the class ids, if it is likely enough to name."""
    # Times 255, ids count down from 255, and a void of 255 becomes 1. That shows even where some never occur.
    counted_down = {i * 255 % _BYTE for i in range(evidence.n_classes)} | {1}
    if values <= counted_down and len(values - {0, 1}) >= 2:
        return Wrapping(255)
    classes = values - set(evidence.config.ignore_index)
    if len(classes) != evidence.n_classes:
        return None
    wrapping = find_wrapping(classes)
    # Adding 1 afterwards also gives 0, 1 and 255, which is far more often two classes and void.
    if wrapping and wrapping.added:
        return None
    return wrapping
