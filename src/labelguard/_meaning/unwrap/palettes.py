"""Masks whose palette tells the classes, because their indices do not."""

from labelguard._meaning.areas import areas_in, filling_areas, has_ramps, most_varied
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part, count_files, pixels_by_value
from labelguard._model.choices import Assumption
from labelguard._model.levels import GRAY, WHITE
from labelguard._survey.palettes import ids_in_grays, shown_colors


def read_palettes(reading: Interpretation) -> None:
    survey = reading.survey
    shown = {
        part: colors for part in reading.parts if (colors := shown_colors(part.group)) and not part.steps
    }
    if not shown or not reading.loader_keeps_values:
        return
    has_shades = _has_shades(reading, {part: colors for part, colors in shown.items() if part.illegal})
    grays = {} if has_shades else ids_in_grays(survey.groups, reading.config)
    quantized = set() if has_shades or grays else _quantized_grays(reading, shown)
    for part, colors in shown.items():
        if part in quantized:
            part.view = "gray"
            reading.take_values(part, [color // GRAY for color in colors], "palette-order")
        elif part.group in grays:
            # An optimizer has listed the ids that occur as grays, and stored places in that list.
            part.view = "gray"
            ids = grays[part.group]
            reading.take_values(part, ids, None if ids == list(part.group.stored) else "palette-order")
            part.true_ids = True
        elif has_shades or part.group in survey.palette_conflicts:
            part.view, part.in_color = "color", True
            reading.take_values(part, colors, "palette-shades" if has_shades else None)


def _quantized_grays(reading: Interpretation, shown: dict[Part, list[int]]) -> set[Part]:
    """Return the few masks that show the illegal grays of most others, through a palette in another order."""
    plain = [part for part in reading.faulty if part not in shown and not part.in_color]
    colors = {GRAY * value for value in pixels_by_value(plain) if isinstance(value, int)}
    # Black also pads palettes, so it must not stand for several indices, or alone for any but 0.
    telling = (
        part for part, own in shown.items() if own.count(0) < 2 and (any(own) or part.group.stored == (0,))
    )
    alike = {part for part in telling if colors.issuperset(shown[part])}
    is_in_order = all(shown[part] in ([0], [0, WHITE * GRAY]) for part in alike)
    are_few = count_files(alike) < count_files(plain) or Assumption.COLORS in reading.assumed
    return alike if are_few and not (is_in_order and reading.n_classes == 2) else set()


def _has_shades(reading: Interpretation, shown: dict[Part, list[int]]) -> bool:
    """True if some masks spread a few colors over many indices: by repeating them, or by blending."""
    most_colors = (reading.n_classes or 2) + 1
    suspects = [
        part
        for part, colors in shown.items()
        if len(colors) > most_colors and _indices_are_arbitrary(part, colors)
    ]
    if any(len(set(shown[part]) - {0}) <= len(shown[part]) / 2 for part in suspects):
        return True
    measured = areas_in(reading.survey, most_varied(suspects), "color")
    real = filling_areas(measured.values())
    return any(has_ramps(facts) and len(set(shown[part]) - real) > 1 for (part, _), facts in measured.items())


def _indices_are_arbitrary(part: Part, colors: list[int]) -> bool:
    """False if the indices mean something themselves, whatever colors show them."""
    indices = list(map(int, part.group.stored))
    is_ramp = colors in ([GRAY * i for i in indices], [GRAY * (WHITE - i) for i in indices])
    are_intensities = set(sorted(part.pixels, key=part.pixels.__getitem__)[-2:]) == {0, WHITE}
    # Black pads palettes, and stands for indices past their end.
    is_padding = 2 * colors.count(0) > len(colors)
    # Palettes that a program builds have no gaps, so a 255 apart from the others was chosen to be void.
    has_void = WHITE in indices and 2 * len(indices) < WHITE
    return not (is_ramp or are_intensities or is_padding or has_void)
