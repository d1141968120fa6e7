"""Reads masks of several channels as gray, whatever their alpha."""

from labelguard._meaning.evidence import Case, Evidence
from labelguard._model.value_map import Value, unpack
from labelguard._rasters.decoders import pillow_gray

_MAX_TINT = 24
"""The channels of a color that passes for gray differ by no more."""
_MAX_TINT_OF_A_TRACE = 80
_TRACE_PIXELS = 8
"""A color with fewer pixels than this in each mask is noise along a border, and may be more tinted."""
_DARK, _BRIGHT = 32, 224


def with_alpha(case: Case) -> bool:
    """True if the last channel of the masks is alpha."""
    return case.group.channels in (2, 4)


def grays_of(evidence: Evidence, case: Case) -> list[Value] | None:
    """Return the gray level of each stored value, or None if the mask is in color."""
    if not case.facts.complete:
        return None
    if case.group.channels == 2:
        return [int(value) >> 8 for value in case.group.stored]
    levels: list[Value] = []
    is_tinted = False
    for value, count in zip(case.group.stored, case.pixels):
        red, green, blue = unpack(int(value), case.group.channels)[:3]
        if red == green == blue:
            levels.append(red)
            continue
        is_trace = count < _TRACE_PIXELS * case.n_files
        if max(red, green, blue) - min(red, green, blue) > (_MAX_TINT_OF_A_TRACE if is_trace else _MAX_TINT):
            return None
        is_tinted = True
        levels.append(pillow_gray(red, green, blue))
    if is_tinted and not _is_black_and_white(evidence, case, levels):
        return None
    return levels


def _is_black_and_white(evidence: Evidence, case: Case, levels: list[Value]) -> bool:
    """True if a slight tint cannot be what tells classes apart, as it is in ids such as (0, 0, 1)."""
    if evidence.n_classes != 2 or evidence.config.colors():
        return False
    dark = sum(count for level, count in zip(levels, case.pixels) if int(level) < _DARK)
    bright = sum(count for level, count in zip(levels, case.pixels) if int(level) >= _BRIGHT)
    return (bright > 0 or case.facts.lossy) and dark + bright > 0.8 * sum(case.pixels)
