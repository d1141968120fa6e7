"""One illegal, far value that marks missing data."""

from collections.abc import Iterator

from labelguard._diagnose.advice import by_fix, by_setting, subject
from labelguard._diagnose.evidence import Case, Evidence, files, ordered, pool, wrong_values
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_MARKERS = frozenset(["nan", "inf", "-inf", 9999, 32767, 65535, 2**31 - 1, 2**32 - 1])
_FAR_BELOW = -99


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    faulty = evidence.faulty if evidence.masks and evidence.config.read_as != "color" else []
    markers = [value for value in ordered(wrong_values(faulty)) if _may_be_marker(value, faulty)]
    if len(markers) > 2:
        return
    for value in markers:
        cases = [case for case in faulty if value in case.wrong]
        if not _is_marker(evidence, value, cases):
            continue
        void = evidence.void()
        if void is None:
            advice = by_setting(
                evidence, "Give the loss an ignore index, and `fix` maps it there", ignore_index=255
            )
            evidence.settle(cases, [value])
        else:
            advice = by_fix(evidence, f"Map it to {void}, which is ignored")
            if isinstance(value, int):
                remap = {**evidence.config.remap, value: evidence.apply(void)[0]}
                advice += by_setting(evidence, "or, if your loader does that", remap=remap) * evidence.plain
            evidence.repair(cases, {value: void}, "nodata")
        message = f"{subject(evidence, cases)} {value}, which marks missing data. The loss crashes on it."
        yield evidence.conclude("nodata", cases, message, advice)


def _may_be_marker(value: Value, cases: list[Case]) -> bool:
    if value in _MARKERS or (
        not isinstance(value, str) and (value == -1 or value <= _FAR_BELOW or value > 1e30)
    ):
        return True
    return any(case.facts.nodata == value for case in cases)


def _is_marker(evidence: Evidence, value: Value, cases: list[Case]) -> bool:
    if isinstance(value, str) or any(case.facts.nodata == value for case in cases):
        return True
    if value == -1:
        # Without the highest class, the ids may have been shifted down.
        return files(cases) > evidence.few and {0, evidence.n_classes - 1} <= pool(cases).keys()
    # Beside nothing but 0, a high value may well be the foreground.
    return value < 0 or any(case.open.keys() - case.wrong - {0} for case in cases)
