"""Ids that were multiplied within a byte, so that they wrapped around past 255."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_fix, subject
from labelguard._diagnose.evidence import (
    Evidence,
    make_cause,
)
from labelguard._diagnose.numbering import has_one_numbering, usual_values
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_BYTE = 256
_MAX_PRINTED_CLASSES = 24


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.masks or not evidence.faulty or not has_one_numbering(evidence):
        return
    if not 3 <= evidence.n_classes < _BYTE // 2 or any(case.facts.lossy for case in evidence.faulty):
        return
    values = usual_values(evidence)
    factor = _factor(values, evidence)
    cases = [case for case in evidence.faulty if case.illegal & values]
    if factor is None or not cases:
        return
    table: dict[Value, Value] = {i * factor % _BYTE: i for i in range(evidence.n_classes)}
    if factor == 255 and 1 in values:
        table[1] = 255
    first_wrapped = _BYTE // factor + 1
    message = (
        f"{subject(evidence, cases)} ids times {factor}, which wrap around in a byte: {first_wrapped} became "
        f"{first_wrapped * factor % _BYTE}. Numbering the values in their order would mix the classes up."
    )
    advice = [f"If that is what happened, map each value v to the id i for which i * {factor} % 256 is v."]
    if evidence.n_classes <= _MAX_PRINTED_CLASSES:
        moves = {old: new for old, new in table.items() if old != new and old in values}
        advice = by_fix(evidence, "If that is what happened, undo it", moves)
    yield make_cause("wrapped", cases, message, advice)
    evidence.set_aside(evidence.cases, table.keys())


def _factor(values: set[Value], evidence: Evidence) -> int | None:
    """Return the factor that gives these values from the ids, if it wraps and no smaller one does without."""
    ids = range(evidence.n_classes)
    # Times 255, ids count down from 255, and a void of 255 becomes 1. That shows even where some never occur.
    counted_down = {i * 255 % _BYTE for i in ids} | {1}
    if values <= counted_down and len(values - {0, 1}) >= 2:
        return 255
    classes = values - set(evidence.config.ignore_index)
    if len(classes) != evidence.n_classes:
        return None
    for factor in range(2, _BYTE):
        if {i * factor % _BYTE for i in ids} == classes:
            return factor if factor * ids[-1] >= _BYTE else None
    return None
