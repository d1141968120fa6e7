"""Decides which boxes `fix` clips to their image, and which copies of objects it removes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from labelguard._fix.plan import Plan
from labelguard._formats import outlines_by_image
from labelguard._formats.objects import Outline, area_of, sides_of
from labelguard._model.change import Sides, Tidying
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
        # What --drop takes may be the original of a copy.
        if is_leaving or (finding.rule in _OF_COPIES and finding.path not in plan.drops.places):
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
        outlines = [one for its in by_image.values() for one in its if one.place not in gone]
        if any(tidying := _tidying(facts, outlines, own)):
            output.alter(tidying=tidying)
            output.drop(tidying.copies)


def _tidying(facts: ObjectFacts, outlines: Sequence[Outline], findings: Sequence[Finding]) -> Tidying:
    # Objects that share a line or an id cannot be told apart.
    uses = Counter(facts.places)
    by_place = {one.box_place or one.place: one for one in outlines if uses[one.place] == 1}
    named = [(one.rule, by_place[place]) for one in findings if (place := place_of(one)) in by_place]
    copies = frozenset(outline.place for rule, outline in named if rule in _OF_COPIES)
    leaving = [outline for _, outline in named if outline.has_box and outline.place not in copies]
    return Tidying(dict(_clipped(facts, leaving)), copies)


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
