"""Looks at the pixels of the masks whose facts leave a question. The answers are cached like any facts."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from labelguard._meaning.parts import Part
from labelguard._model.dataset import Sample
from labelguard._model.facts import AreaFacts, Facts, Form
from labelguard._model.levels import AREA_PIXELS, View
from labelguard._model.request import Request
from labelguard._model.value_map import Value
from labelguard._survey import Survey
from labelguard._survey.groups import Group

Mask = tuple[Part, str]
"""One label of a part."""

FIRST_LOOK = 32
"""So many masks show whether a dataset is blended at all."""
_SOFT_RAMPS = 0.05
"""Sharp masks have ramps only where a sliver of one class parts two others. Resizing gives over 0.2."""
_FEW_VALUES = 8
"""A mask with more distinct values has noise or soft edges."""


def some_masks(parts: Sequence[Part], most: int) -> list[Mask]:
    """Return up to so many of the parts' masks, evenly spread."""
    masks = [(part, sample.label) for part in parts for sample in part.group.members.samples]
    return masks[:: -(-len(masks) // most) or 1]


def measure(
    survey: Survey, masks: Sequence[Mask], request: Request, view: View | None = None
) -> dict[Mask, Facts]:
    """Return the facts of each mask in its part's view, unless another is given."""
    alike: dict[tuple[View, Form], list[Mask]] = defaultdict(list)
    for mask in masks:
        alike[view or mask[0].view, mask[0].facts.form.reading()].append(mask)
    request = replace(request, max_pixels=survey.config.max_pixels, array_key=survey.config.array_key)
    found: dict[Mask, Facts] = {}
    for (its_view, form), its_masks in alike.items():
        labels = [label for _, label in its_masks]
        found.update(zip(its_masks, survey.measure_again(labels, replace(request.like(form), view=its_view))))
    return found


def areas_in(survey: Survey, masks: Sequence[Mask], view: View | None = None) -> dict[Mask, AreaFacts]:
    found = measure(survey, masks, Request("areas"), view)
    return {mask: facts for mask, facts in found.items() if isinstance(facts, AreaFacts)}


def filling_areas(measured: Collection[AreaFacts]) -> set[Value]:
    """Return the values that fill an area in some of these masks."""
    return {area.value for facts in measured for area in facts.areas if area.pixels >= AREA_PIXELS}


def has_ramps(facts: AreaFacts) -> bool:
    return facts.ramp_share >= _SOFT_RAMPS


def most_varied(parts: Sequence[Part]) -> list[Mask]:
    """Return masks with the most values, in which blending shows if it does in any."""
    by_values = sorted(parts, key=lambda part: -len(part.group.stored))
    return some_masks(by_values[:FIRST_LOOK], FIRST_LOOK)


def drawn_values(
    survey: Survey, groups: Sequence[Group], *, only_some: bool = False
) -> Iterator[tuple[Sample, Collection[Value]]]:
    """Yield the masks with the values that they were drawn in, which leaves out noise and soft edges.

    With `only_some`, no more than a first look is taken at those that have to be read again.
    """
    noisy = []
    for group in groups:
        facts = group.members[0][1]
        if facts.lossy or not facts.complete or len(group.decoded) > _FEW_VALUES:
            noisy.append(Part(group, {}, {}))
        else:
            yield from ((sample, group.decoded) for sample in group.members.samples)
    samples = {sample.label: sample for part in noisy for sample in part.group.members.samples}
    masks = some_masks(noisy, FIRST_LOOK if only_some else len(samples) or 1)
    view: View = "value" if survey.config.read_as == "raw" else "gray"
    for (_, label), found in areas_in(survey, masks, view).items():
        solid = [area.value for area in found.areas if area.is_solid and area.pixels >= AREA_PIXELS]
        yield samples[label], solid
