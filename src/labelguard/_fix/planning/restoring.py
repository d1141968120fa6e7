"""Decides from its measured pixels whether a blended mask may be given the classes of its levels."""

from collections import defaultdict
from collections.abc import Iterator

from labelguard._base.wording import inflected
from labelguard._fix.plan import Doubt, Plan
from labelguard._meaning.areas import Mask, measure
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.levels import AGAIN
from labelguard._meaning.parts import Part
from labelguard._model.change import Restoring
from labelguard._model.choices import Assumption, Choice
from labelguard._model.facts import Facts, RestoredFacts
from labelguard._model.levels import AREA_PIXELS, WHITE
from labelguard._model.request import Request
from labelguard._model.value_map import Value

_MOST_FAR = 0.1
"""Far pixels for each one along a border. JPEG's fringes give fewer, and an unknown thin class more."""
_MOST_FAINT = 0.25
"""A class with a larger share of pixels that are not near its level may have lost a third of its own."""
_FEWEST_JUDGED = 64
"""A share of fewer pixels than this is chance, so a smaller class counts as so many."""

_FOREIGN = "# blended <mask holds|masks hold> an area that is of no class"
_THIN = "# blended <mask has|masks have> shapes so thin or faint that a class could lose much of its pixels."
_UNREADABLE = "# blended <mask|masks> could not be read again."


def restorings(plan: Plan, reading: Interpretation) -> dict[Mask, Restoring]:
    """Return how to restore each blended mask. The others go into the plan's doubts."""
    by_levels: dict[tuple[Value, ...], list[Mask]] = defaultdict(list)
    for part in reading.parts:
        if part.is_soft and not part.is_left:
            by_levels[tuple(part.values)] += [(part, sample.label) for sample in part.group.members.samples]
    # The config that the masks are written under may ignore nothing, although their own does.
    void = reading.void_value() if plan.storing_config.ignore_index else None
    done = {}
    declined: dict[str, dict[Mask, Facts]] = defaultdict(dict)
    for levels, masks in by_levels.items():
        for mask, facts in measure(reading.survey, masks, Request("restored", levels=levels)).items():
            if not isinstance(facts, RestoredFacts):
                declined[_UNREADABLE][mask] = facts
            elif Assumption.NEAREST not in reading.assumed and (reason := _reason_to_ask(mask[0], facts)):
                declined[reason][mask] = facts
            else:
                done[mask] = _restoring(mask[0], facts, void)
    plan.doubts += [_doubt(reading, reason, masks) for reason, masks in declined.items()]
    return done


def _reason_to_ask(part: Part, facts: RestoredFacts) -> str | None:
    if facts.foreign and facts.foreign.pixels >= AREA_PIXELS:
        return _FOREIGN
    if list(part.values) == [0, WHITE] and facts.counts[1] > facts.border:
        # Beside areas of white, thin grays are faint foreground, and what counts is how much of that is lost.
        return _THIN if sum(facts.far) > _MOST_FAINT * facts.counts[1] else None
    if len(facts.counts) == 2:
        # A thin class has far more border than pixels.
        basis = max(min(facts.border, *facts.counts), _FEWEST_JUDGED / _MOST_FAR)
        return _THIN if max(sum(facts.far), sum(facts.faint)) > _MOST_FAR * basis else None
    if sum(facts.far) > _MOST_FAR * max(facts.border, _FEWEST_JUDGED / _MOST_FAR):
        return _THIN
    shares = (faint / max(count, _FEWEST_JUDGED) for faint, count in zip(facts.faint, facts.counts))
    # A sliver of one class between two others looks like their mixture.
    is_eaten = any(_FEWEST_JUDGED <= count < 2 * taken for taken, count in zip(facts.taken, facts.counts))
    return _THIN if is_eaten or max(shares) > _MOST_FAINT else None


def _restoring(part: Part, facts: RestoredFacts, void: int | None) -> Restoring:
    """Far pixels are ignored where the loss ignores any, and else get the nearest class."""
    values = tuple(map(int, part.values.values()))
    if void is None or void < 0 or void in values[:2] or not any(facts.far):
        return Restoring(part.view, tuple(part.values), values, facts.counts)
    pixels = tuple(count - far for count, far in zip(facts.counts, facts.far))
    return Restoring(part.view, tuple(part.values), values, pixels, void, sum(facts.far))


def _doubt(reading: Interpretation, reason: str, masks: dict[Mask, Facts]) -> Doubt:
    labels = [label for _, label in masks]
    message = inflected(reason, len(labels))
    choices: list[Choice] = []
    if reason == _FOREIGN:
        areas = [
            (part, one.foreign)
            for (part, _), one in masks.items()
            if isinstance(one, RestoredFacts) and one.foreign
        ]
        part, area = max(areas, key=lambda one: one[1].pixels)
        message += f", about {_spelled(area.value, part)}."
        choices += _places_for(reading, part, area.value)
    if reason != _UNREADABLE:
        choices.append(Choice("If each pixel may have the nearest class", flags=[Assumption.NEAREST.flag]))
    return Doubt(message, choices, labels, f"Or {AGAIN[0].lower()}{AGAIN[1:]}", stops_all=False)


def _spelled(level: Value, part: Part) -> Value:
    """Return a level as --map takes it."""
    return f"#{int(level):06x}" if part.view == "color" else level


def _places_for(reading: Interpretation, part: Part, value: Value) -> Iterator[Choice]:
    """Yield the readings of a foreign area. Each names all the levels, so that nothing is guessed anew."""
    maps = (
        {} if reading.config.colors() else {_spelled(level, part): new for level, new in part.values.items()}
    )
    old, void = _spelled(value, part), reading.void_value()
    if not reading.config.classes:
        settings = {"n_classes": reading.n_classes + 1}
        yield Choice("If that is a further class", {**maps, old: reading.n_classes}, settings=settings)
    settings = {"ignore_index": WHITE} if void is None else {}
    yield Choice("If it may be ignored", {**maps, old: WHITE if void is None else void}, settings=settings)
