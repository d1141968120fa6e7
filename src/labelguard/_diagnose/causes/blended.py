"""Many rare values between a few common ones: resizing, anti-aliasing or JPEG."""

from bisect import bisect
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from statistics import median

from labelguard._diagnose.advice import CRASH, by_fix, by_setting, subject
from labelguard._diagnose.evidence import Case, Evidence, files, pool, wrong_values
from labelguard._model.results import Cause
from labelguard._model.value_map import Status, Value

_COMMON = 6
"""A value with so many times the pixels of the typical invented one is real."""


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    faulty = evidence.faulty if evidence.masks else []
    lossy = [case for case in faulty if case.facts.lossy]
    cases = lossy + _smoothed(evidence, [case for case in faulty if not case.facts.lossy])
    if not cases:
        return
    how = "JPEG compression" if len(lossy) == len(cases) else "resizing, smoothing or JPEG compression"
    message = f"{subject(evidence, cases)} values that {how} invented along class borders."
    middle = _midway(evidence, cases)
    if middle is None:
        message += " The loss crashes on the illegal ones, and the legal ones mark the wrong class."
        advice = ["Make the masks again from their source, as PNG and with nearest-neighbor resizing."]
        if evidence.survey.dataset.probed:
            advice = ["In the loader, resize and rotate masks with nearest-neighbor."]
        evidence.settle(cases)
    else:
        message += f" {CRASH}"
        setting = int(middle) if middle > 1 else middle
        advice = [
            *by_fix(evidence, f"Make values above {setting} class 1, and the rest class 0"),
            *by_setting(evidence, "or, if your loader does that", threshold=setting),
        ]
        for case in cases:
            case.threshold = middle
            evidence.repair([case], {value: int(float(value) > middle) for value in case.open}, "blended")
    yield evidence.conclude("blended", cases, message, advice)


def _smoothed(evidence: Evidence, faulty: list[Case]) -> list[Case]:
    if evidence.config.read_as == "color":
        return [
            c for c in faulty if len(c.wrong) >= 8 and sum(c.open[v] for v in c.wrong) < 0.2 * sum(c.pixels)
        ]
    cases = [case for case in faulty if has_ramp(case.open, case.wrong) or _has_countless_fractions(case)]
    invented = wrong_values(cases)
    if len(pool(cases)) <= evidence.n_classes + 2 and all(isinstance(value, int) for value in invented):
        return []
    # Small real classes look like a ramp in some masks. Blending does in nearly all that hold its values.
    taken = set(cases)
    others = [case for case in faulty if case not in taken and case.wrong <= invented]
    if files(case for case in others if len(case.wrong) >= 4) > files(cases) / 2:
        return []
    return cases + [case for case in others if len(case.wrong) > 1 and files(others) < files(cases)]


def _has_countless_fractions(case: Case) -> bool:
    """An incomplete record keeps too few of them to show a ramp."""
    omitted = sum(pixels for status, _, pixels in case.facts.omitted if status == Status.NON_INTEGER)
    return 0 < omitted < 0.5 * sum(case.facts.counts)


def has_ramp(pixels: Mapping[Value, int], doubtful: Collection[Value]) -> bool:
    """Whether rare values fill the gap between two neighbors among the real ones."""
    counts = {value: pixels[value] for value in doubtful if not isinstance(value, str)}
    if len(counts) < 3:
        return False
    limit = _COMMON * median(counts.values())
    rare = sorted(value for value, count in counts.items() if count < limit)
    if sum(counts[value] for value in rare) > 0.4 * sum(pixels.values()):
        return False
    real = sorted(value for value in pixels.keys() - set(rare) if not isinstance(value, str))
    for low, high in pairwise(real):
        inside = rare[bisect(rare, low) : bisect(rare, high)]
        if len(inside) >= 3 and inside[0] < (low + high) / 2 < inside[-1]:
            return True
    return False


def _midway(evidence: Evidence, cases: list[Case]) -> float | None:
    """The threshold, if the masks were made from 0 and one other value."""
    found = pool(cases)
    pixels = {float(value): count for value, count in found.items() if not isinstance(value, str)}
    if evidence.n_classes != 2 or not evidence.plain or len(pixels) < len(found) or 0 not in pixels:
        return None
    if max(pixels) <= 4:
        beyond = sum(count for value, count in pixels.items() if value > 1.5)
        return 0.5 if 4 * beyond < pixels.get(1, 0) else None
    high = max((value for value in pixels if value >= 0.4 * max(pixels)), key=pixels.__getitem__)
    between = [count for value, count in pixels.items() if 0.15 * high < value < 0.85 * high]
    typical = median(between or [0])
    third_class = any(count > _COMMON * typical and count > pixels[high] / 10 for count in between)
    # Beside a real class 1, the high value is void.
    real_one = pixels.get(1, 0) > _COMMON * (pixels.get(2, 0) + pixels.get(3, 0) + typical)
    void = any({1, high} <= case.open.keys() for case in evidence.sound)
    return None if third_class or real_one or void else high / 2
