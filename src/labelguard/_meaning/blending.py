"""Finds the masks that were resized, smoothed or compressed, and the photographs among them."""

import math
from collections.abc import Mapping, Sequence

from labelguard._base.wording import listed
from labelguard._meaning.areas import Mask, areas_in, filling_areas, has_ramps, most_varied, some_masks
from labelguard._meaning.color_tables import declared_colors
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part, count_files, label_paths
from labelguard._model.facts import AreaFacts
from labelguard._model.levels import SAME_LEVEL, WHITE
from labelguard._model.value_map import Value

_MOST_MEASURED = 500
"""So many masks show a dataset's levels. `fix` then holds every mask against those."""
_MEASURED_FIRST = 2
"""So many masks are measured before the others, which they may make needless."""
_MANY_VALUES = 8
"""A slip leaves a few illegal values in a mask, and blending more than this."""
_PHOTOGRAPH = 0.02
"""A mask's commonest value covers more of it than this, even after JPEG. That of a photograph does not."""
LARGE_SHARE = 0.05
"""A value that covers this share of one mask is no slip, however few masks hold it."""

Areas = Mapping[Mask, AreaFacts]


def find_blended(reading: Interpretation, parts: Sequence[Part]) -> tuple[Areas, list[Part]]:
    """Return the areas of some of these masks, and the blended parts. Photographs are reported and left."""
    measured, soft = _find_soft(reading, [part for part in parts if part.unexplained or _is_incomplete(part)])
    _report_photographs(reading, [part for part in soft if _is_a_photograph(part)])
    measured = {mask: facts for mask, facts in measured.items() if not mask[0].is_left}
    return measured, [part for part in soft if not part.is_left]


def _is_incomplete(part: Part) -> bool:
    return not part.facts.complete and part.group.has_ids and not part.is_left


def _find_soft(reading: Interpretation, parts: Sequence[Part]) -> tuple[Areas, list[Part]]:
    """Return the areas of some masks, and the parts that are lossy or have ramps of invented values."""
    has_lossy = any(part.facts.lossy and part.illegal for part in parts)
    lossy = [part for part in parts if part.facts.lossy and has_lossy]
    suspects = [
        part for part in parts if not part.facts.lossy and len(part.illegal) > 1 and len(part.values) > 2
    ]

    if not lossy and not _shows_ramps(reading, most_varied(suspects)):
        return {}, []
    masks = dict.fromkeys([*some_masks([*lossy, *suspects], _MOST_MEASURED), *most_varied(suspects)])
    measured = areas_in(reading.survey, list(masks))
    soft = _with_ramps(measured)
    sharp = {part for part, _ in measured}.difference(soft, lossy)
    if count_files(soft) > count_files(sharp):
        # Among blended masks, one with many invented values is blended too, even if its ramps do not show.
        soft = {part for part in suspects if part not in sharp or len(part.illegal) > _MANY_VALUES}
    return measured, [*lossy, *(part for part in suspects if part in soft)]


def _shows_ramps(reading: Interpretation, masks: Sequence[Mask]) -> bool:
    """True if one of these masks is blended. Where none is, the first few mostly show all values as real."""
    declared = declared_colors(reading).keys()
    if all(part.in_color and part.illegal <= declared for part, _ in masks):
        return False
    measured = areas_in(reading.survey, masks[:_MEASURED_FIRST])
    real = _real_values(measured)
    if not any(_has_invented_values(part, real) for part, _ in masks):
        return False
    return bool(_with_ramps(measured | areas_in(reading.survey, masks[_MEASURED_FIRST:])))


def _real_values(measured: Areas) -> set[Value]:
    # Low values are ids, however thin their shapes.
    return {*filling_areas(measured.values()), *range(SAME_LEVEL + 1), WHITE}


def _has_invented_values(part: Part, real: set[Value]) -> bool:
    return len(part.illegal - real) > 1


def _with_ramps(measured: Areas) -> set[Part]:
    real = _real_values(measured)
    has_areas = any(
        facts.areas and facts.areas[0].pixels >= LARGE_SHARE * math.prod(part.facts.shape)
        for (part, _), facts in measured.items()
    )
    ramped = (
        part for (part, _), facts in measured.items() if has_ramps(facts) and _has_invented_values(part, real)
    )
    return {part for part in ramped if has_areas or _is_a_photograph(part)}


def _is_a_photograph(part: Part) -> bool:
    # The record of a mask with countless floats lists only some of its values.
    commonest = max(part.unexplained.values(), default=0)
    is_listed = part.facts.complete or not part.facts.dtype.startswith("float")
    return is_listed and commonest < _PHOTOGRAPH * part.n_files * math.prod(part.facts.shape)


def _report_photographs(reading: Interpretation, parts: Sequence[Part]) -> None:
    opening = reading.subject(parts, "<looks like a photograph|look like photographs>")
    message = f"{opening}: {listed(sorted(label_paths(parts)), 3)}."
    reading.report(
        "stray", parts, message, advice="Put the right masks back, or name their folder with --labels."
    )
    reading.leave(parts)
