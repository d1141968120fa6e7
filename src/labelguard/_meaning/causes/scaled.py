"""The ids went through floating point: they were divided by 255, or are slightly off whole numbers."""

from collections.abc import Iterator

from labelguard._meaning.advice import by_fix, subject
from labelguard._meaning.evidence import Case, Evidence, illegal_values, make_cause, ordered
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_TOLERANCE = 0.01
_MAX_HALF_STEP = 0.3


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.masks:
        return
    fractional = [case for case in evidence.faulty if case.facts.complete and _has_fractions(case)]
    if divided := [case for case in fractional if _is_divided(evidence, case)]:
        yield _repair_divided(evidence, divided)
    if noisy := [case for case in fractional if case.illegal and _is_noisy(case)]:
        yield _repair_noisy(evidence, noisy)


def _has_fractions(case: Case) -> bool:
    return any(isinstance(value, float) and not value.is_integer() for value in case.illegal)


def _nearest_id(value: Value, factor: int = 1, tolerance: float = _TOLERANCE) -> int | None:
    """Return the whole number that `value * factor` nearly is, or None."""
    if isinstance(value, str) or abs(value * factor - round(value * factor)) > tolerance:
        return None
    return round(value * factor)


def _is_divided(evidence: Evidence, case: Case) -> bool:
    """True if multiplying by 255 gives distinct legal ids, and mere rounding does not explain the values."""
    if any(isinstance(value, float) and round(value * 255) == 0 for value in case.unexplained):
        return False
    ids = [_nearest_id(value, 255) for value in case.unexplained]
    for class_id in ids:
        if class_id is None or (class_id != 255 and not evidence.is_legal(class_id)):
            return False
    if len(set(ids)) < len(ids):
        return False
    return any(_nearest_id(value) in (None, 0) for value in case.illegal)


def _is_noisy(case: Case) -> bool:
    """True if each value is nearly a whole number, and no two are nearly the same one.

    Scaling moves each id to one value, and blending to many.
    """
    numbers = [value for value in case.unexplained if not isinstance(value, str)]
    # Stored in a byte with a scale, an id is off by up to half a step of the range.
    half_step = (max(numbers) - min(*numbers, 0)) / 255 / 2
    tolerance = _TOLERANCE + min(half_step, _MAX_HALF_STEP)
    ids = [_nearest_id(value, tolerance=tolerance) for value in numbers]
    return None not in ids and len(set(ids)) == len(ids)


def _repair_divided(evidence: Evidence, cases: list[Case]) -> Cause:
    """Multiply the values by 255, and return the cause."""
    example = ordered(illegal_values(cases))[0]
    message = (
        f"{subject(evidence, cases)} ids divided by 255, as `ToTensor` leaves them: "
        f"{example:.4} is {_nearest_id(example, 255)}/255. "
        "A cast to integers makes every class 0, and training learns nothing."
    )
    if evidence.commands.out:
        advice = by_fix(evidence, "Multiply them by 255")
    else:
        advice = ["Turn masks into tensors with `torch.from_numpy(np.array(mask)).long()`."]
    for case in cases:
        table = {value: _nearest_id(value, 255) or 0 for value in case.unexplained}
        evidence.repair([case], table, "scaled")
    return make_cause("scaled", cases, message, advice)


def _repair_noisy(evidence: Evidence, cases: list[Case]) -> Cause:
    """Round the values, and return the cause."""
    example = min(value for value in illegal_values(cases) if isinstance(value, float))
    message = (
        f"{subject(evidence, cases)} ids that are a hair off whole numbers, such as {example}, "
        "as when floats are saved under an integer header with a scale. "
        "A cast cuts them down to the class below, without an error."
    )
    for case in cases:
        evidence.replace_values(case, map(_rounded, case.current or ()), "scaled")
    return make_cause("scaled", cases, message, by_fix(evidence, "Round them"))


def _rounded(value: Value) -> Value:
    if isinstance(value, str):
        return value
    return round(value)
