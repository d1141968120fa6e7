"""Finds the values that labels mean as classes and as void. What looks like a defect is left out."""

from dataclasses import dataclass, field
from itertools import pairwise

from labelguard._meaning.causes import binary_255, blended, nodata
from labelguard._meaning.evidence import Case, Evidence, files_by_value, pixels_by_value
from labelguard._model.value_map import Value
from labelguard._scan.draft.areas import MANY_VALUES, filling_much, real_values, split_off_blended
from labelguard._scan.draft.trials import ANY_ID, try_cause

_USUAL_VOIDS = (255, -1, -100)
_WHITE = 255
_VISIBLE_STEP = 20
"""Gray levels that were chosen for the eye are at least this far apart."""
_MAX_STRAY_SHARE = 0.01
_TRACE_PIXELS = 4
_MANY_TRACES = 10


@dataclass
class Ids:
    """What the values of the labels mean."""

    classes: set[int]
    voids: list[int] = field(default_factory=list)
    markers: set[Value] = field(default_factory=set)
    """Values that mark missing data, and that no loss takes as its ignore index."""
    blended: list[Case] = field(default_factory=list)


def find_ids(evidence: Evidence, cases: list[Case]) -> Ids:
    """Return what the values of these cases mean, and take the invented ones out of the evidence."""
    if not evidence.masks:
        usual = _usual_ids(evidence, cases)
        voids = _voids_among(usual, cases)
        return Ids({value for value in usual if value >= 0} - set(voids), voids)

    sharp, soft = split_off_blended(cases, _evidently_blended(evidence, cases))
    usual = _usual_ids(evidence, sharp) | real_values(soft, lambda value: (value,))
    evidence.set_aside(soft, pixels_by_value(soft).keys() - usual)
    usual |= _rare_classes(cases, usual)
    markers = _markers(evidence, usual)
    usual -= markers
    if _is_white_on_black(evidence, cases, usual):
        return Ids({0, _WHITE}, [void for void in _USUAL_VOIDS if void < 0 and void in usual], markers, soft)
    voids = _voids_among(usual, cases)
    classes = {value for value in usual if value >= 0} - set(voids)
    # This white is no void, so it never stands beside 1: they are ways to save one foreground.
    if classes - {1, *binary_255.WHITES} == {0} and not classes.isdisjoint(binary_255.WHITES):
        classes = {0, _WHITE}
    return Ids(classes, voids, markers, soft)


def _evidently_blended(evidence: Evidence, cases: list[Case]) -> list[Case]:
    """Return the masks that are lossy, have a long ramp, or have a short one that a threshold undoes."""
    as_binary = try_cause(blended.diagnose, evidence, n_classes=2)
    found = []
    for case in cases:
        values = case.unexplained
        has_long_ramp = len(values) > MANY_VALUES and blended.has_ramp(values, values)
        threshold = as_binary[case].threshold if case in as_binary else None
        # Between low ids, a short ramp may as well be a few small classes.
        if case.facts.lossy or has_long_ramp or _has_many_traces(case) or (threshold or 0) > MANY_VALUES:
            found.append(case)
    return found


def _has_many_traces(case: Case) -> bool:
    """True if the mask has many values of a few pixels each, as around an object too small for a ramp."""
    traces = [count for count in case.unexplained.values() if count <= _TRACE_PIXELS * case.n_files]
    return len(traces) >= max(_MANY_TRACES, len(case.unexplained) / 2)


def _usual_ids(evidence: Evidence, cases: list[Case]) -> set[int]:
    """Return the ids that many labels hold, and the long tail of rare classes that goes with them."""
    files = {value: count for value, count in files_by_value(cases).items() if isinstance(value, int)}
    ids = {value for value, count in files.items() if count > evidence.few_files}
    # A long tail of real classes is rare too, but it covers areas and stays close to the other ids.
    near = [value for value in files.keys() - ids if 0 <= value <= 3 * len(files)]
    tail = {value for value in near if not evidence.is_speck(cases, [value])}
    if len(tail) >= 3:
        return ids | tail
    return ids | {value for value in tail if files[value] >= 3}


def _rare_classes(cases: list[Case], usual: set[int]) -> set[int]:
    """Return the rare values that fill much of a mask and fit the way in which the others are numbered."""
    rare = {value for value in pixels_by_value(cases) if isinstance(value, int)} - usual
    large = {int(value) for value in filling_much(cases, rare)}
    if usual <= {0} or are_levels(usual):
        return large
    highest = max(usual - {_WHITE}, default=0)
    # A far value among ids comes from another numbering, which a scan should report.
    return {value for value in large if 0 <= value <= 2 * highest + 2}


def are_levels(ids: set[int]) -> bool:
    """True if the values are grays that the eye can tell apart, and not ids."""
    steps = [high - low for low, high in pairwise(sorted(ids | {0}))]
    # The ids 0 and 21 with a void of 255 are far apart too.
    return bool(steps) and min(steps) >= _VISIBLE_STEP and steps[0] > MANY_VALUES


def _markers(evidence: Evidence, usual: set[int]) -> set[Value]:
    """Return the values that mark missing data, apart from those that serve as an ignore index."""
    explained = try_cause(nodata.diagnose, evidence, ANY_ID)
    markers: set[Value] = set()
    for case, copy in explained.items():
        markers |= case.unexplained.keys() - copy.unexplained.keys()
    return markers - usual.intersection(_USUAL_VOIDS)


def _is_white_on_black(evidence: Evidence, cases: list[Case], usual: set[int]) -> bool:
    """True if 255 is the one foreground, and any other value is a stray."""
    if _WHITE not in usual:
        return False
    files = files_by_value(cases)
    strays = usual - {0, 1, _WHITE}
    for value in strays:
        pixels = pixels_by_value(case for case in cases if value in case.unexplained)
        # Void goes with classes, so a 255 that mostly stands alone is none.
        looks_black = value < _VISIBLE_STEP and 1 not in usual and 2 * files[value] < files[_WHITE]
        is_trace = pixels[value] < _MAX_STRAY_SHARE * pixels[_WHITE]
        # A small class with a low id is no trace of a large void.
        if not looks_black and not (is_trace and value >= _VISIBLE_STEP and 1 not in usual):
            return False
    rare = files.keys() - usual - {1}
    return bool(try_cause(binary_255.diagnose, evidence, n_classes=2, without={*strays, *rare}))


def _voids_among(ids: set[int], cases: list[Case]) -> list[int]:
    """Return the usual void values among the ids that some label holds beside a class other than 0."""
    steps = [high - low for low, high in pairwise(sorted(ids))]
    # Among grays such as 0, 127, 255, the last is a class like the others.
    if are_levels(ids) or (steps and max(steps) - min(steps) <= 2):
        return []
    # Ids times 255 wrap around to 255, 254 and so on.
    if 254 in ids and ids - {0} == set(range(min(ids - {0}), 256)):
        return []
    foreground = ids - {0, *_USUAL_VOIDS}
    with_foreground = [case for case in cases if case.unexplained.keys() & foreground]
    candidates = [void for void in _USUAL_VOIDS if void in ids]
    return [void for void in candidates if any(void in case.unexplained for case in with_foreground)]
