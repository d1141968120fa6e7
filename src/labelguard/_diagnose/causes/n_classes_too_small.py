"""Ids run without gaps from 0 past the limit, in many files."""

from collections.abc import Iterator
from itertools import pairwise

from labelguard._diagnose.advice import by_setting
from labelguard._diagnose.evidence import Case, Evidence, files, holders, pool, wrong_values
from labelguard._diagnose.numbering import usual_values
from labelguard._model.results import Cause

_GAINED_SHARE = 0.15
_TRACE_SHARE = 0.0003


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    config, count = evidence.config, evidence.n_classes
    if not evidence.faulty or config.read_as == "color":
        return
    present = {evidence.apply(value)[0] for value in pool(evidence.cases)}
    top = -1
    while top + 1 in present:
        top += 1
    beyond = {value for value in wrong_values(evidence.faulty) if evidence.apply(value)[0] in range(top + 1)}
    cases = [case for case in evidence.faulty if case.wrong & beyond]
    if files(cases) <= evidence.few or (wrong_values(cases) & usual_values(evidence)) - beyond:
        return
    if (
        evidence.is_speck(cases, beyond)
        or _are_numbered_otherwise(evidence, cases)
        or _is_overshoot(evidence, cases)
    ):
        return

    advice = by_setting(
        evidence, f"If they are all classes, give the model {top + 1} outputs", n_classes=top + 1
    )
    if evidence.masks and top == count:
        advice += by_setting(
            evidence, f"or, if {top} is void, ignore it", ignore_index=[*config.ignore_index, top]
        )
    if evidence.masks and top == count and evidence.plain:
        advice += by_setting(
            evidence,
            "or, if 0 is void and the loader shifts the rest down",
            reduce_zero_label=True,
            ignore_index=255,
        )
    if evidence.masks and count == 2 < top and evidence.plain:
        advice += by_setting(evidence, "or, if they number objects of one class", threshold=0)
    message = (
        f"The ids run without a gap from 0 to {top}, which makes {top + 1}, and `n_classes` is {count}. The "
        f"{evidence.noun}s look sound, and training fails on ids from {count} up."
    )
    yield evidence.conclude("n-classes-too-small", cases, message, advice)
    evidence.settle(cases, beyond)


def _are_numbered_otherwise(evidence: Evidence, cases: list[Case]) -> bool:
    """Labels in another numbering fill the range too. A further class only takes area from the legal ones."""
    sound, held = evidence.sound, holders(cases)
    if not evidence.masks or files(sound) < 3:
        return False
    usual = [value for value, count in holders(sound).items() if count > 0.6 * files(sound)]
    ours, theirs = pool(cases), pool(sound)
    our_total, their_total = ours.total(), theirs.total()
    gained = sum(max(0, ours[value] / our_total - count / their_total) for value, count in theirs.items())
    return gained > _GAINED_SHARE or any(5 * held[value] < files(cases) for value in usual)


def _is_overshoot(evidence: Evidence, cases: list[Case]) -> bool:
    """Bicubic resizing and JPEG leave every id in every mask, and a thin tail beyond the highest."""
    if not evidence.masks:
        return False
    pixels, held = pool(cases), holders(cases)
    size = pixels.total() / files(cases)
    traces = [value for value in wrong_values(cases) if pixels[value] < _TRACE_SHARE * size * held[value]]
    if sum(held[value] > 0.1 * files(cases) for value in traces) >= 2:
        return True
    last_legal = evidence.n_classes - (evidence.n_classes not in evidence.config.ignore_index)
    tail = [pixels[value] for value in range(last_legal, last_legal + 4) if value in pixels]
    thin = (
        all(2 * after < before for before, after in pairwise(tail)) and sum(tail[1:]) < 0.03 * pixels.total()
    )
    dense = files(case for case in cases if all(i in case.open for i in range(evidence.n_classes)))
    return thin and dense > 0.8 * files(cases)
