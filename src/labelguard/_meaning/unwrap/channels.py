"""Masks with several channels, whose classes are in the alpha, in a gray, or in colors."""

from collections import Counter

from labelguard._meaning.color_tables import declared_colors
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part, count_files
from labelguard._model.choices import Assumption, Choice
from labelguard._model.levels import AREA_PIXELS, GRAY, SAME_LEVEL, WHITE
from labelguard._model.value_map import Value, unpack
from labelguard._rasters.decoders import pillow_gray

_MOST_MARGIN = 0.1
"""A transparent area up to this share of a mask is a margin, such as a plotting library leaves."""


def read_alpha(reading: Interpretation) -> None:
    """Take the alpha of masks in which nothing else varies."""
    with_alpha = [part for part in reading.with_channels if _has_alpha(part) and part.facts.complete]
    one_color = [part for part in with_alpha if len(set(colors_of(part))) == 1]
    parts = [part for part in one_color if len(part.group.stored) > 1]
    # Where most masks have gaps in their alpha and labels in their colors, these are just blank.
    with_gaps = [part for part in with_alpha if len(set(colors_of(part))) > 1 and _transparent_twins(part)]
    if count_files(parts) <= count_files(with_gaps):
        return
    # A mask in which nothing varies goes with the others, unless some keep their ids in the colors.
    blank = [part for part in with_alpha if len(part.group.stored) == 1]
    if len(one_color) == len(with_alpha):
        parts += blank
    else:
        reading.leave(part for part in blank if part.group.stored != (0,))
    for part in parts:
        part.view = "alpha"
        reading.take_values(part, (int(value) & 0xFF for value in part.group.stored), "alpha-mask")


def read_grays_and_colors(reading: Interpretation) -> None:
    """Take each mask's colors or, if they are gray and not among a dataset's colors, their brightness."""
    parts = reading.with_channels
    gray = {part for part in parts if _is_gray(reading, part)}
    declared = declared_colors(reading)
    grays = {color for part in gray for color in colors_of(part)}
    are_declared = declared.keys() >= grays and not all(reading.is_legal(color // GRAY) for color in grays)
    is_in_color = count_files(parts) - count_files(gray) > reading.few_files
    is_in_color |= are_declared or not grays.isdisjoint(reading.mapped_colors)
    split = []
    for part in parts:
        colors = colors_of(part)
        are_ids = 0 < max(colors) <= SAME_LEVEL * GRAY and not declared.keys() >= set(colors)
        if part in gray and (not is_in_color or (are_ids and not part.facts.lossy)):
            part.view = "gray"
            reading.take_values(part, (pillow_gray(*unpack(color)) for color in colors), "gray-as-rgb")
        else:
            part.view, part.in_color = "color", True
            reading.take_values(part, colors, None)
        twins = _transparent_twins(part)
        # Beside one brighter class, black is the background, whether it was painted or left empty.
        if reading.n_classes in (0, 2):
            del twins[0]
        if twins.total() > _MOST_MARGIN * sum(part.pixels.values()):
            split.append(part)
    if reading.n_classes and Assumption.COLORS not in reading.assumed:
        message = (
            f"In {reading.subject(split, '').lower()}one color is both opaque and, over a large area, "
            "transparent. Alpha may tell two classes apart there, and most loaders drop it."
        )
        choices = [Choice("If alpha means nothing", flags=[Assumption.COLORS.flag])]
        reading.report("alpha-mask", split, message, choices, "Or export them without alpha.", is_doubt=True)


def colors_of(part: Part) -> list[int]:
    """Return each stored value as a packed color without alpha."""
    if part.group.channels == 2:
        return [GRAY * (int(value) >> 8) for value in part.group.stored]
    return [int(value) >> 8 * (part.group.channels - 3) for value in part.group.stored]


def _has_alpha(part: Part) -> bool:
    return part.group.channels in (2, 4)


def _transparent_twins(part: Part) -> Counter[Value]:
    """Return the fully transparent pixels of each color that is also opaque somewhere."""
    pixels: Counter[Value] = Counter()
    if _has_alpha(part):
        alphas = (int(value) & 0xFF for value in part.group.stored)
        rows = list(zip(colors_of(part), alphas, part.pixels.values()))
        opaque = {color for color, alpha, _ in rows if alpha > WHITE // 2}
        for color, alpha, count in rows:
            pixels[color] += count if alpha == 0 and color in opaque else 0
    return +pixels


def _is_gray(reading: Interpretation, part: Part) -> bool:
    """True for equal channels. Black and white may be tinted, which is what tells ids such as (0, 0, 1)."""
    colors = colors_of(part)
    tinted = [(unpack(color), count) for color, count in zip(colors, part.pixels.values()) if color % GRAY]
    if not tinted:
        return True
    if reading.n_classes not in (0, 2) or reading.config.colors():
        return False
    visible = sum(count for color, count in tinted if max(color) - min(color) > SAME_LEVEL)
    has_white = any(min(unpack(color)) >= WHITE - SAME_LEVEL for color in colors)
    is_blank = part.facts.lossy and all(max(color) <= SAME_LEVEL for color, _ in tinted)
    return visible < AREA_PIXELS * part.n_files and (has_white or is_blank)
