"""Decides from its measured pixels whether a blended mask may be given the classes of its levels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from labelguard._base.text import natural_order
from labelguard._base.wording import inflected, listed
from labelguard._fix.doubts import Doubt
from labelguard._meaning.areas import Mask, measure
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.levels import AGAIN
from labelguard._meaning.parts import Part
from labelguard._model.change import Restoring
from labelguard._model.choices import Assumption, Choice
from labelguard._model.facts import Area, Facts, RestoredFacts
from labelguard._model.levels import AREA_PIXELS, SAME_LEVEL, WHITE, distance, scale_of
from labelguard._model.request import Request
from labelguard._model.value_map import Value

_MOST_FAR = 0.1
"""Far pixels for each one along a border. JPEG's fringes give fewer, and an unknown thin class more."""
_MOST_FAINT = 0.25
"""A class with a larger share of pixels that are not near its level may have lost a third of its own."""
_FEWEST_JUDGED = 4 * AREA_PIXELS

_FOREIGN = "# blended <mask holds|masks hold> an area that is of no class, about {values}."
_THIN = "# blended <mask has|masks have> shapes so thin or faint that a class could lose much of its pixels."
_UNREADABLE = "# blended <mask|masks> could not be read again."


def restorings(reading: Interpretation) -> tuple[dict[Mask, Restoring], list[Doubt]]:
    """Return how to restore each blended mask, and the doubts about the others."""
    by_levels: dict[tuple[Value, ...], list[Mask]] = defaultdict(list)
    for part in reading.parts:
        if part.is_soft and not part.is_left:
            by_levels[tuple(part.values)] += [(part, sample.label) for sample in part.group.members.samples]
    done = {}
    declined: dict[str, dict[Mask, Facts]] = defaultdict(dict)
    for levels, masks in by_levels.items():
        for mask, facts in measure(reading.survey, masks, Request("restored", levels=levels)).items():
            if not isinstance(facts, RestoredFacts):
                declined[_UNREADABLE][mask] = facts
            elif Assumption.NEAREST not in reading.assumed and (reason := _reason_to_ask(mask[0], facts)):
                declined[reason][mask] = facts
            else:
                done[mask] = _restoring(mask[0], facts, reading.void_value())
    return done, [_doubt(reading, reason, masks) for reason, masks in declined.items()]


def _foreign_areas(part: Part, facts: RestoredFacts) -> list[Area]:
    tolerance = SAME_LEVEL / scale_of(part.values, part.view)
    return [
        area
        for area in facts.areas
        if not any(distance(area.value, one, part.view) <= tolerance for one in part.values)
    ]


def _reason_to_ask(part: Part, facts: RestoredFacts) -> str | None:
    if sum(area.pixels for area in _foreign_areas(part, facts)) >= AREA_PIXELS:
        return _FOREIGN
    is_white_on_black = list(part.values) == [0, WHITE] and any(area.value == WHITE for area in facts.areas)
    if is_white_on_black:
        # Whatever is gray there belongs to the foreground, and what counts is how much of that is lost.
        return _THIN if facts.far[0] > _MOST_FAINT * max(facts.counts[1], _FEWEST_JUDGED) else None
    if sum(facts.far) > _MOST_FAR * max(facts.border, _FEWEST_JUDGED / _MOST_FAR):
        return _THIN
    shares = (faint / max(count, _FEWEST_JUDGED) for faint, count in zip(facts.faint, facts.counts))
    return _THIN if len(facts.counts) > 2 and max(shares) > _MOST_FAINT else None


def _restoring(part: Part, facts: RestoredFacts, void: int | None) -> Restoring:
    """Far pixels are ignored where the loss ignores any, and else get the nearest class."""
    values = tuple(map(int, part.values.values()))
    if void is None or void < 0 or void in values[:2] or not any(facts.far):
        return Restoring(part.view, tuple(part.values), values, facts.counts)
    pixels = tuple(count - far for count, far in zip(facts.counts, facts.far))
    return Restoring(part.view, tuple(part.values), values, pixels, void, sum(facts.far))


def _doubt(reading: Interpretation, reason: str, masks: dict[Mask, Facts]) -> Doubt:
    labels = sorted((label for _, label in masks), key=natural_order)
    values = _foreign_values(masks) if reason == _FOREIGN else []
    message = inflected(reason, len(labels)).replace("{values}", listed(values))
    choices = list(_places_for(reading, values))
    if reason != _UNREADABLE:
        choices.append(Choice("If each pixel may have the nearest class", flags=[Assumption.NEAREST.flag]))
    return Doubt(message, choices, labels, f"Or {AGAIN[0].lower()}{AGAIN[1:]}", stops_all=False)


def _foreign_values(masks: dict[Mask, Facts]) -> list[Value]:
    """Return the value of the largest foreign area, as --map takes it."""
    measured = [(part, facts) for (part, _), facts in masks.items() if isinstance(facts, RestoredFacts)]
    found = [(area, part.view) for part, facts in measured for area in _foreign_areas(part, facts)]
    area, view = max(found, key=lambda entry: entry[0].pixels)
    return [f"#{int(area.value):06x}" if view == "color" else area.value]


def _places_for(reading: Interpretation, values: Sequence[Value]) -> Iterator[Choice]:
    void = reading.void_value()
    if values:
        settings = {"ignore_index": WHITE} if void is None else {}
        yield Choice(
            "If that area may be ignored",
            dict.fromkeys(values, WHITE if void is None else void),
            settings=settings,
        )
