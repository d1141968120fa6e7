"""An illegal value, far from the classes, that marks missing data."""

from collections.abc import Iterator

from labelguard._meaning.advice import by_fix, by_setting, subject
from labelguard._meaning.evidence import (
    Case,
    Evidence,
    count_files,
    illegal_values,
    make_cause,
    ordered,
    pixels_by_value,
)
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_USUAL_MARKERS = frozenset(["nan", "inf", "-inf", 9999, 32767, 65535, 2**31 - 1, 2**32 - 1])
_FAR_BELOW = -99
_FAR_ABOVE = 1e30
_MAX_MARKERS = 2


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.masks or evidence.config.read_as == "color":
        return
    faulty = evidence.faulty
    markers = [value for value in ordered(illegal_values(faulty)) if _may_be_marker(value, faulty)]
    if len(markers) > _MAX_MARKERS:
        return
    for value in markers:
        cases = [case for case in faulty if value in case.illegal]
        if not _is_marker(evidence, value, cases):
            continue
        void = evidence.void_value()
        if void is None:
            action = "Give the loss an ignore index, and `fix` maps it there"
            advice = by_setting(evidence, action, ignore_index=255)
            evidence.set_aside(cases, [value])
        else:
            advice = by_fix(evidence, f"Map it to {void}, which is ignored")
            if isinstance(value, int) and evidence.loader_keeps_values:
                remap = {**evidence.config.remap, value: evidence.received(void)}
                advice += by_setting(evidence, "or, if your loader does that", remap=remap)
            evidence.repair(cases, {value: void}, "nodata")
        message = f"{subject(evidence, cases)} {value}, which marks missing data. The loss crashes on it."
        yield make_cause("nodata", cases, message, advice)


def _may_be_marker(value: Value, cases: list[Case]) -> bool:
    """True if the value is of a kind that marks missing data, or a file declares that it does."""
    if value in _USUAL_MARKERS:
        return True
    if not isinstance(value, str) and (value == -1 or value <= _FAR_BELOW or value > _FAR_ABOVE):
        return True
    return any(case.facts.nodata == value for case in cases)


def _is_marker(evidence: Evidence, value: Value, cases: list[Case]) -> bool:
    """True if the masks that hold a possible marker leave no better reading of it."""
    if isinstance(value, str) or any(case.facts.nodata == value for case in cases):
        return True
    if value == -1:
        if count_files(cases) <= evidence.few_files:
            return False
        # Without the highest class, the ids may have been shifted down.
        return {0, evidence.n_classes - 1} <= pixels_by_value(cases).keys()
    if value < 0:
        return True
    # Beside nothing but 0, a high value may well be the foreground.
    return any(case.unexplained.keys() - case.illegal - {0} for case in cases)
