"""Finds the gray masks that look like the inverse of all the others.

Sound masks are often mostly white, so their share alone shows nothing. But the background nearly always
lies along the rim, so a mask is in doubt if both its rim and its share stand apart from all the others'.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from itertools import pairwise
from operator import mul
from statistics import median, median_low

from labelguard._base.wording import listed
from labelguard._meaning.areas import Mask, measure, some_masks
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part, label_paths, looks_white
from labelguard._model.choices import Assumption, Choice
from labelguard._model.facts import RimFacts
from labelguard._model.levels import WHITE
from labelguard._model.request import Request
from labelguard._model.review import SWAPPED_CLASSES, Review
from labelguard._model.value_map import Value
from labelguard._survey import Survey
from labelguard._survey.blanks import is_beyond_chance
from labelguard._survey.splits import chance_at_most

_RIM_GAP = 0.4
"""In 38 real datasets, no sound masks were this far from all the others in how white their rims are."""
_COMPARED = 200


def find_inverted(reading: Interpretation, decided: Collection[str]) -> None:
    """Invert masks as the user has assumed, or ask about those that neither they nor their images settle."""
    writes_classes = reading.loader_keeps_values or reading.applies_config
    if not reading.of_masks or not writes_classes or Assumption.NOT_INVERTED in reading.assumed:
        return
    parts = _invertible_parts(reading)
    if not parts:
        return
    review = reading.survey.review or Review()
    suspects = {label for _, label in _suspects(reading, parts)}
    swapped = _inverted_by_evidence(reading, review)
    unsettled = suspects.difference(swapped, decided)
    if Assumption.INVERTED in reading.assumed and unsettled:
        _invert(reading, _parts_of(reading, parts, unsettled))
        reading.oriented = unsettled
    elif Assumption.REST_INVERTED in reading.assumed and (suspects or swapped):
        filled = [part for part in parts if any(_shares(reading, part).values())]
        reading.oriented = set(label_paths(parts))
        rest = reading.oriented.difference(suspects, swapped, decided)
        _invert(reading, _parts_of(reading, filled, rest))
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


def masks_that_look_inverted(survey: Survey) -> list[str]:
    """Return the masks in doubt among those that are legal as they are stored."""
    reading = Interpretation(survey, (), ())
    parts = _invertible_parts(reading)
    return sorted(label for _, label in _suspects(reading, parts))


def _invertible_parts(reading: Interpretation) -> list[Part]:
    parts = [part for part in reading.parts if _is_gray_and_legal(reading, part)]
    return parts if any(_last_class_was_white(reading, part) for part in parts) else []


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


def _classes(reading: Interpretation, part: Part) -> dict[Value, Value]:
    """Return what the loss receives for each of the part's keys."""
    return {key: reading.outcome_of(part, key)[0] for key in part.values}


def _is_gray_and_legal(reading: Interpretation, part: Part) -> bool:
    is_gray = part.view != "color" and not part.is_left and not part.true_ids and bool(part.values)
    return is_gray and all(one in range(reading.n_classes) for one in _classes(reading, part).values())


def _last_class_was_white(reading: Interpretation, part: Part) -> bool:
    """True if white becomes the last class, by a repair or the loader. Only such masks get inverted."""
    last = reading.n_classes - 1
    if any(looks_white(value) and reading.received(value) == last != value for value in part.values.values()):
        return True
    if last == 1 and ({"binary-255", "blended"} & {*part.steps}) and "id-gaps" not in part.steps:
        return True
    is_white = WHITE in reading.used_maps or reading.renumbering.get(WHITE) == last
    return bool(part.steps) and is_white and part.values.get(WHITE, last) == last


def _shares(reading: Interpretation, part: Part) -> dict[Mask, float]:
    """Return how bright each mask is on average, from 0 to 1."""
    n_classes = reading.n_classes
    if part.shades is None:
        brightness = [int(one) / (n_classes - 1) for one in _classes(reading, part).values()]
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


def _suspects(reading: Interpretation, parts: list[Part]) -> set[Mask]:
    """Return the masks that stand apart, less those that `--deep` has confirmed."""
    shares = {mask: share for part in parts for mask, share in _shares(reading, part).items() if share}
    # Inverting brings only those nearer to the rest that lie on the other side of a half.
    opposite = _across_a_half(shares, median_low(shares.values() or [0]))
    if not opposite:
        return set()
    compared = opposite.union(some_masks(parts, _COMPARED))
    rims = _rims(reading.survey, [mask for mask in shares if mask in compared])
    usual_rim = median([rim for mask, rim in rims.items() if mask not in opposite] or [0])
    # Scenes of several classes have no background, so there the usual rim must be all of one kind.
    if reading.n_classes > 2 and usual_rim not in (0, 1):
        return set()
    confirmed = (reading.survey.review or Review()).confirmed
    unconfirmed = {(part, label) for part, label in opposite if label not in confirmed}
    if _across_a_half(rims, usual_rim) == opposite and _are_whole_splits(parts, opposite, shares):
        # The splits show which masks belong together, so the rims need no wide gap. So many masks teach
        # `--deep` their own look, so it clears them only all together.
        return opposite if unconfirmed else set()
    apart = _across_a_gap(rims, usual_rim)
    return apart & unconfirmed if apart <= opposite else set()


def _rims(survey: Survey, masks: list[Mask]) -> dict[Mask, float]:
    measured = measure(survey, masks, Request("rim"))
    return {mask: facts.white for mask, facts in measured.items() if isinstance(facts, RimFacts)}


def _are_whole_splits(parts: list[Part], some: Collection[Mask], masks: Collection[Mask]) -> bool:
    """True if some of the masks are all those of their splits, and too many for that to be chance."""
    splits = {(part, sample.label): sample.split for part in parts for sample in part.group.members.samples}
    theirs = {splits[mask] for mask in some}
    if sum(splits[mask] in theirs for mask in masks) > len(some):
        return False
    return is_beyond_chance(len(some), chance_at_most(0, len(masks) - len(some), len(some), len(masks)))


def _across_a_half(shares: Mapping[Mask, float], usual: float) -> set[Mask]:
    return {mask for mask, share in shares.items() if (share - 0.5) * (usual - 0.5) < 0}


def _across_a_gap(rims: Mapping[Mask, float], usual: float) -> set[Mask]:
    for low, high in pairwise(sorted(rims.values())):
        if high - low >= _RIM_GAP:
            return {mask for mask, rim in rims.items() if (rim >= high) != (usual >= high)}
    return set()


def _invert(reading: Interpretation, parts: list[Part]) -> None:
    # A loader's step may stand between a value and its class, so each class takes its commonest value.
    pixels: Counter[Value] = Counter()
    for part in reading.parts:
        for key, value in part.values.items() if _is_gray_and_legal(reading, part) else ():
            pixels[value] += part.pixels[key]
    value_of = {reading.received(value): value for value, _ in reversed(pixels.most_common())}
    for part in parts:
        inverse = {key: reading.n_classes - 1 - int(one) for key, one in _classes(reading, part).items()}
        part.values = {key: value_of.get(one, one) for key, one in inverse.items()}
        part.decided.update(part.values)
        part.steps.append("inverted")
