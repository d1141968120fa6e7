"""Finds the few gray masks that look like the inverse of all the others.

Sound masks are often mostly white, so their share alone shows nothing. But the background nearly always
lies along the rim, so a mask is in doubt if both its rim and its share stand apart from all the others'.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import pairwise
from operator import mul
from statistics import median, median_low

from labelguard._base.wording import listed
from labelguard._meaning.areas import Mask, measure, some_masks
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part, label_paths
from labelguard._model.choices import Assumption, Choice
from labelguard._model.facts import RimFacts
from labelguard._model.levels import WHITE
from labelguard._model.request import Request
from labelguard._model.review import SWAPPED_CLASSES, Review

_RIM_GAP = 0.4
"""In 38 real datasets, no sound masks were this far from all the others in how white their rims are."""
_COMPARED = 200


def find_inverted(reading: Interpretation, decided: Collection[str]) -> None:
    """Invert masks as the user has assumed, or ask about those that neither they nor their images settle."""
    if not reading.of_masks or not reading.loader_keeps_values or Assumption.NOT_INVERTED in reading.assumed:
        return
    parts = [part for part in reading.parts if _is_gray_and_legal(part, reading.n_classes)]
    if not any(_last_class_was_white(reading, part) for part in parts):
        return
    review = reading.survey.review or Review()
    suspects = {label for _, label in _suspects(reading, parts)} - review.confirmed
    swapped = _inverted_by_evidence(reading, review)
    unsettled = suspects.difference(swapped, decided)
    if Assumption.INVERTED in reading.assumed and unsettled:
        _invert(_parts_of(reading, parts, unsettled), reading.n_classes)
        reading.oriented = unsettled
    elif Assumption.REST_INVERTED in reading.assumed and (suspects or swapped):
        filled = [part for part in parts if any(_shares(part, reading.n_classes).values())]
        reading.oriented = set(label_paths(parts))
        rest = reading.oriented.difference(suspects, swapped, decided)
        _invert(_parts_of(reading, filled, rest), reading.n_classes)
    elif odd := _parts_of(reading, parts, unsettled):
        message = (
            f"{reading.subject(odd, '<looks|look>')} like the inverse of the others, with foreground and "
            f"background exchanged: {listed(sorted(label_paths(odd)), 3)}."
        )
        choices = [
            Choice("If these are inverted", flags=[Assumption.INVERTED.flag]),
            Choice("If all the others are", flags=[Assumption.REST_INVERTED.flag]),
            Choice("If all are sound", flags=[Assumption.NOT_INVERTED.flag]),
        ]
        reading.report("inverted", odd, message, choices, is_doubt=True)


def _inverted_by_evidence(reading: Interpretation, review: Review) -> set[str]:
    """Return the masks whose reported swaps amount to an inversion. `fix` undoes those like any swap."""
    last = reading.n_classes - 1
    swaps = defaultdict(set)
    for swap in review.swaps_with() if SWAPPED_CLASSES in reading.reported_rules else ():
        swaps[swap.sample.label].add(swap.classes)
    inversion = {(low, last - low) for low in range(reading.n_classes // 2)}
    return {label for label, its in swaps.items() if its == inversion}


def _parts_of(reading: Interpretation, parts: list[Part], labels: set[str]) -> list[Part]:
    """Return parts that have these labels, and no others."""
    return [reading.split_off(part, labels) for part in parts if not labels.isdisjoint(label_paths([part]))]


def _is_gray_and_legal(part: Part, n_classes: int) -> bool:
    is_gray = part.view != "color" and not part.is_left and not part.true_ids
    return is_gray and bool(part.values) and all(value in range(n_classes) for value in part.values.values())


def _last_class_was_white(reading: Interpretation, part: Part) -> bool:
    """True if a repair makes the last class of what was white. Only such masks get inverted by accident."""
    last = reading.n_classes - 1
    if last == 1 and ({"binary-255", "blended"} & {*part.steps}) and "id-gaps" not in part.steps:
        return True
    is_white = WHITE in reading.used_maps or reading.renumbering.get(WHITE) == last
    return bool(part.steps) and is_white and part.values.get(WHITE, last) == last


def _shares(part: Part, n_classes: int) -> dict[Mask, float]:
    """Return how bright each mask is on average, from 0 to 1."""
    if part.shades is None:
        brightness = [int(value) / (n_classes - 1) for value in part.values.values()]
    else:
        white = max(map(float, part.values))
        brightness = [
            round(float(shade) / white * (n_classes - 1)) / (n_classes - 1) for shade in part.shades
        ]
    return {
        (part, sample.label): sum(map(mul, facts.counts, brightness)) / sum(facts.counts)
        for sample, facts in part.group.members
        if facts.stored
    }


def _suspects(reading: Interpretation, parts: list[Part]) -> list[Mask]:
    shares = {
        mask: share for part in parts for mask, share in _shares(part, reading.n_classes).items() if share
    }
    usual = median_low(shares.values() or [0])
    # Inverting brings only those nearer to the rest that lie on the other side of a half.
    opposite = {mask: None for mask, share in shares.items() if (share - 0.5) * (usual - 0.5) < 0}
    if not opposite:
        return []
    masks = [mask for mask in dict.fromkeys([*opposite, *some_masks(parts, _COMPARED)]) if mask in shares]
    measured = measure(reading.survey, masks, Request("rim"))
    rims = {mask: facts.white for mask, facts in measured.items() if isinstance(facts, RimFacts)}
    usual_rim = median([rim for mask, rim in rims.items() if mask not in opposite] or [0])
    # Scenes of several classes have no background, so there the usual rim must be all of one kind.
    if reading.n_classes > 2 and usual_rim not in (0, 1):
        return []
    apart = _across_a_gap(rims, usual_rim)
    return [mask for mask in opposite if mask in apart] if apart <= opposite.keys() else []


def _across_a_gap(rims: Mapping[Mask, float], usual: float) -> set[Mask]:
    for low, high in pairwise(sorted(rims.values())):
        if high - low >= _RIM_GAP:
            return {mask for mask, rim in rims.items() if (rim >= high) != (usual >= high)}
    return set()


def _invert(parts: list[Part], n_classes: int) -> None:
    for part in parts:
        part.values = {key: n_classes - 1 - int(value) for key, value in part.values.items()}
        part.decided.update(part.values)
        part.steps.append("inverted")
