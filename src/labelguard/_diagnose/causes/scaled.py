"""The ids went through floating point: divided by 255, or a hair off whole numbers."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_fix, subject
from labelguard._diagnose.evidence import Case, Evidence, ordered, wrong_values
from labelguard._model.results import Cause
from labelguard._model.value_map import Status, Value

_NOISE = 0.01


def _nearest(value: Value, factor: int = 1) -> int | None:
    if isinstance(value, str) or abs(value * factor - round(value * factor)) > _NOISE:
        return None
    return round(value * factor)


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    fractional = [
        c
        for c in evidence.faulty
        if evidence.masks
        and c.facts.complete
        and any(isinstance(v, float) and not v.is_integer() for v in c.wrong)
    ]
    if divided := [case for case in fractional if _is_divided(evidence, case)]:
        example = ordered(wrong_values(divided))[0]
        message = (
            f"{subject(evidence, divided)} ids divided by 255, as `ToTensor` leaves them: {example:.4} is "
            f"{_nearest(example, 255)}/255. A cast to integers makes every class 0, and training learns "
            f"nothing."
        )
        advice = ["Turn masks into tensors with `torch.from_numpy(np.array(mask)).long()`."]
        if evidence.commands.out:
            advice = by_fix(evidence, "Multiply them by 255")
        for case in divided:
            evidence.repair([case], {value: _nearest(value, 255) or 0 for value in case.open}, "scaled")
        yield evidence.conclude("scaled", divided, message, advice)

    if noisy := [case for case in fractional if case.wrong and _is_noisy(case)]:
        example = next(value for value in ordered(wrong_values(noisy)) if isinstance(value, float))
        message = (
            f"{subject(evidence, noisy)} ids that are a hair off whole numbers, such as {example}, as when "
            f"floats are "
            "saved under an integer header with a scale. A cast cuts them down to the class below, without "
            "an error."
        )
        for case in noisy:
            evidence.flatten(
                case, [v if isinstance(v, str) else round(v) for v in case.current or ()], "scaled"
            )
        yield evidence.conclude("scaled", noisy, message, by_fix(evidence, "Round them"))


def _is_divided(evidence: Evidence, case: Case) -> bool:
    ids = [_nearest(value, 255) for value in case.open]
    tiny = any(isinstance(value, float) and round(value * 255) == 0 for value in case.open)
    return (
        not tiny
        and all(i is not None and (i == 255 or evidence.apply(i)[1] <= Status.IGNORED) for i in ids)
        and (len(set(ids)) == len(ids) and not all(_nearest(value) for value in case.wrong))
    )


def _is_noisy(case: Case) -> bool:
    """Scaling moves each id to one value, and blending to many."""
    numbers = [value for value in case.open if not isinstance(value, str)]
    ids = [_nearest(value) for value in numbers]
    return None not in ids and len(set(ids)) == len(ids)
