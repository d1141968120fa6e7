"""Finds the few masks of two classes that look like the inverse of all the others.

Sound masks are often mostly white, so their share alone shows nothing. But the background nearly always
lies along the rim, so a mask is in doubt if both its rim and its share stand apart from all the others'.
"""

from collections.abc import Mapping
from itertools import pairwise
from statistics import mean, median, median_low

from labelguard._base.wording import listed
from labelguard._meaning.areas import Mask, areas_in, some_masks
from labelguard._meaning.interpretation import MAPPED, Interpretation
from labelguard._meaning.parts import Part, label_paths
from labelguard._model.choices import Assumption, Choice

_RIM_GAP = 0.4
"""In 38 real datasets, no sound masks were this far from all the others in how white their rims are."""
_COMPARED = 200
_TO_BLACK_AND_WHITE = {"binary-255", "blended"}


def find_inverted(reading: Interpretation) -> None:
    if reading.n_classes != 2 or not reading.of_masks or not reading.loader_keeps_values:
        return
    parts = [part for part in reading.parts if _is_black_and_white(part)]
    is_repaired = any(_TO_BLACK_AND_WHITE.intersection(part.steps) for part in parts)
    if not is_repaired or Assumption.NOT_INVERTED in reading.assumed:
        return
    suspects = _suspects(reading, parts)
    labels = {label for _, label in suspects}
    odd = [reading.split_off(part, labels) for part in dict.fromkeys(part for part, _ in suspects)]
    if odd and Assumption.INVERTED in reading.assumed:
        _invert(odd)
    elif odd and Assumption.REST_INVERTED in reading.assumed:
        _invert([part for part in parts if part not in odd and any(_shares(part).values())])
    else:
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


def _is_black_and_white(part: Part) -> bool:
    is_gray = part.view != "color" and not part.is_left and {MAPPED, "id-gaps"}.isdisjoint(part.steps)
    return is_gray and bool(part.values) and set(part.values.values()) <= {0, 1}


def _shares(part: Part) -> dict[Mask, float]:
    """Return how much of each mask is foreground."""
    if part.shades is None:
        is_foreground = [value == 1 for value in part.values.values()]
    else:
        middle = mean(map(float, part.values))
        is_foreground = [float(shade) > middle for shade in part.shades]
    return {
        (part, sample.label): sum(n for n, counts in zip(facts.counts, is_foreground) if counts)
        / sum(facts.counts)
        for sample, facts in part.group.members
        if facts.stored
    }


def _suspects(reading: Interpretation, parts: list[Part]) -> list[Mask]:
    shares = {mask: share for part in parts for mask, share in _shares(part).items() if share}
    usual = median_low(shares.values() or [0])
    # Inverting brings only those nearer to the rest that lie on the other side of a half.
    opposite = [mask for mask, share in shares.items() if (share - 0.5) * (usual - 0.5) < 0]
    if not opposite:
        return []
    masks = [mask for mask in dict.fromkeys([*opposite, *some_masks(parts, _COMPARED)]) if mask in shares]
    rims = {mask: facts.white_rim for mask, facts in areas_in(reading.survey, masks).items()}
    rest = [rims[mask] for mask in rims.keys() - set(opposite)]
    apart = _across_a_gap(rims, median(rest or [0]))
    return [mask for mask in opposite if mask in apart] if apart <= set(opposite) else []


def _across_a_gap(rims: Mapping[Mask, float], usual: float) -> set[Mask]:
    for low, high in pairwise(sorted(rims.values())):
        if high - low >= _RIM_GAP:
            return {mask for mask, rim in rims.items() if (rim >= high) != (usual >= high)}
    return set()


def _invert(parts: list[Part]) -> None:
    for part in parts:
        part.values = {key: 1 - int(value) for key, value in part.values.items()}
        part.decided.update(part.values)
        part.steps.append("inverted")
