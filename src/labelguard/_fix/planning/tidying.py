"""Decides which boxes `fix` clips to their image, and which copies of objects it removes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set

from labelguard._fix.plan import Plan
from labelguard._formats import optional, outlines_by_image
from labelguard._formats.objects import Outline, area_of, box_with, sides_of
from labelguard._formats.overlapping_boxes import find_repeats
from labelguard._model.change import Sides, Tidying
from labelguard._model.config import Config
from labelguard._model.facts import ObjectFacts
from labelguard._model.request import Request
from labelguard._model.results import Finding, place_of
from labelguard._model.value_map import Value

_OF_COPIES = ("duplicate-row", "near-duplicate")
_OF_THE_FRAME = ("corner-boxes", "size-mismatch", "exif-rotation", "not-normalized", "ambiguous-pair")
"""Beside these, a box leaves its image because its numbers are misread, and clipping would hide that."""
_LEAST_INSIDE = 2 / 3
"""A box with less of its area inside the image may be misplaced, and not merely too large."""


def tidy(plan: Plan) -> None:
    """Add to the changes what to clip and to remove."""
    survey, findings = plan.survey, plan.findings
    misframed = {finding.path for finding in findings if finding.rule in _OF_THE_FRAME}
    by_label: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in findings:
        is_leaving = finding.rule == "out-of-bounds" and not finding._reach
        if is_leaving or finding.rule in _OF_COPIES:
            by_label[finding.path].append(finding)
    request = Request.for_labels(survey.config, has_room=True)
    for sample, facts in survey.object_labels if by_label else ():
        label = sample.label
        own = by_label.get(label, [])
        if not misframed.isdisjoint([None, label, *sample.images]):
            own = [finding for finding in own if finding.rule in _OF_COPIES]
        if not own:
            continue
        output = plan.by_label[label]
        gone = output.gone_places()
        names = [""] if survey.config.traits.per_image else [image.name for image in facts.images]
        with plan.store.open(label) as file:
            by_image = outlines_by_image(survey.config.traits, file, request, names)
        staying = [[one for one in its if one.place not in gone] for its in by_image.values()]
        if any(tidying := _tidying(facts, staying, own, survey.config)):
            output.alter(tidying=tidying)
            output.drop(tidying.copies)


def _tidying(
    facts: ObjectFacts, by_image: Sequence[Sequence[Outline]], findings: Sequence[Finding], config: Config
) -> Tidying:
    # Objects that share a line or an id cannot be told apart.
    uses = Counter(facts.places)
    by_place = {one.box_place or one.place: one for its in by_image for one in its if uses[one.place] == 1}
    named = [(one.rule, by_place[place]) for one in findings if (place := place_of(one)) in by_place]
    reported = {outline.place for rule, outline in named if rule in _OF_COPIES}
    copies = frozenset(
        place for its in by_image for place in _copies(its, reported, config) if uses[place] == 1
    )
    leaving = [
        one for rule, one in named if rule not in _OF_COPIES and one.has_box and one.place not in copies
    ]
    return Tidying(dict(_clipped(facts, leaving)), copies)


def _copies(outlines: Sequence[Outline], reported: Set[Value], config: Config) -> Iterator[Value]:
    """Yield the places of one image's copies. They are found anew, since --drop may take an original."""
    if reported.isdisjoint(one.place for one in outlines):
        return
    outlines = [one for one in outlines if one.points and math.isfinite(sum(one.points))]
    # Later shapes are drawn over earlier ones, so only the last of its copies shows in a mask.
    if optional(config.traits, "draw_mask"):
        outlines.reverse()
    boxes = [box_with(*sides_of(one.points)) for one in outlines]
    for position, (rule, original) in find_repeats(outlines, boxes).items():
        place = outlines[position].place
        if (
            rule in _OF_COPIES
            and not config.is_off(rule)
            and not reported.isdisjoint([place, original.place])
        ):
            yield place


def _clipped(facts: ObjectFacts, outlines: Sequence[Outline]) -> Iterator[tuple[Value, Sides]]:
    """Yield the place and the new sides of each box that lies mostly inside its image."""
    sizes: dict[str, Sequence[float]] = {image.name: (image.height, image.width) for image in facts.images}
    sizes[""] = facts.shape if facts.shape and min(facts.shape) > 0 else (math.inf, math.inf)
    for outline in outlines:
        height, width = (1, 1) if outline.normalized else sizes[outline.image]
        left, top, right, bottom = old = sides_of(outline.points)
        new = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
        if area_of(new) >= _LEAST_INSIDE * area_of(old):
            yield outline.place, new
