"""Looks up the ids of masks that mark their classes by color, in RGB or through a palette."""

from collections.abc import Mapping, Sequence

from labelguard._meaning.color_tables import declared_colors, palette_colors, swap_red_and_blue, voc_colors
from labelguard._meaning.interpretation import MAPPED, Interpretation
from labelguard._meaning.parts import Part, count_files, files_by_value, pixels_by_value
from labelguard._meaning.unknown_colors import flags_for_colors, report_unknown, spelled_color
from labelguard._model.choices import Assumption, Choice
from labelguard._model.levels import GRAY, SAME_LEVEL, WHITE, distance
from labelguard._model.value_map import Value
from labelguard._survey.groups import few_files_among

_Table = Mapping[int, int]


def look_up_colors(reading: Interpretation) -> None:
    parts = [part for part in reading.parts if part.in_color and part.unexplained]
    if reading.config.read_as == "color":
        parts = _faulty_under_read_as_color(reading, parts)
    _report_loose_palettes(reading)
    if not parts:
        return
    is_declared = bool(reading.config.colors() or reading.mapped_colors)
    table = declared_colors(reading) if is_declared else _guessed_table(reading, parts)
    # In a set such as VOC's, a swapped color is another class's, and only the palette masks tell.
    parts = _without_swapped(reading, parts, {} if reading.mapped_colors else palette_colors(reading))
    if is_declared:
        parts = _without_swapped(reading, parts, table)
        parts = _without_display_palettes(reading, parts, table)
    unknown = []
    for part in parts:
        colors = {
            key: _match(part, value, table) for key, value in part.values.items() if key not in part.decided
        }
        if None in colors.values():
            unknown.append(part)
        elif reading.config.read_as != "color" or reading.applies_config:
            _take_ids(reading, part, colors, table)
    report_unknown(reading, unknown, table if is_declared or len(unknown) < len(parts) else {})


def _faulty_under_read_as_color(reading: Interpretation, parts: list[Part]) -> list[Part]:
    """Return the parts that are at fault even so. Blended ones can only be repaired as ids."""
    soft = [] if reading.applies_config else [part for part in parts if part.is_soft]
    invented = "colors that resizing, smoothing or JPEG compression invented along borders"
    choice = Choice(
        "Write ids, and give each border pixel the class of its neighbors", flags=["--apply-config"]
    )
    reading.report("blended", soft, f"{reading.subject(soft)} {invented}.", [choice])
    reading.leave(soft)
    return [part for part in parts if part.illegal or (part.is_soft and not part.is_left)]


def _report_loose_palettes(reading: Interpretation) -> None:
    """Where the loader maps ids, the mapping may be what is wrong, and not the masks."""
    if not reading.loader_keeps_values:
        parts = [part for part in reading.parts if part.group in reading.survey.palette_conflicts]
        message = f"{reading.subject(parts, '<gives|give>')} a color a different id than the other masks do."
        advice = (
            "Check first that the loader's mapping is right. If it is, export them again with one palette."
        )
        reading.report("palette-order", parts, message, advice=advice)
        reading.leave(parts)


def _match(part: Part, color: Value, table: _Table) -> int | None:
    """Return the table's color."""
    if color in table:
        return int(color)
    near = [other for other in table if _is_rough(part) and distance(color, other, "color") <= SAME_LEVEL]
    return near[0] if len({table[other] for other in near}) == 1 else None


def _take_ids(reading: Interpretation, part: Part, colors: Mapping[Value, int | None], table: _Table) -> None:
    """Give each of these keys the id of its color."""
    ids = part.values | {key: table[color] for key, color in colors.items() if color is not None}
    step: str | None = "palette-order" if part.facts.palette else "color-mask"
    if not reading.mapped_colors.keys().isdisjoint(colors.values()):
        step = None if MAPPED in part.steps else MAPPED
    elif "palette-shades" in part.steps:
        step = None
    part.in_color, part.true_ids = False, True
    part.mapped_colors = {key for key, color in colors.items() if color in reading.mapped_colors}
    reading.take_values(part, ids.values(), step)
    if part.facts.palette and not part.is_soft and all(key == value for key, value in ids.items()):
        part.steps.clear()
    # An id in place of a color needs no looking up.
    if reading.config.read_as == "color":
        reading.set_aside([part], list(part.unexplained))


def _guessed_table(reading: Interpretation, parts: Sequence[Part]) -> _Table:
    """Return the ids that the colors have without `classes`, if all the usual readings that fit agree."""
    dataset = reading.survey.dataset
    has_shades = any("palette-shades" in part.steps for part in parts)
    # A class file may give these colors other ids.
    if dataset.description.class_files or (reading.survey.palette_conflicts and not has_shades):
        return {}
    holders = files_by_value(parts)
    usual = [color for color, files in holders.items() if files > few_files_among(count_files(parts))]
    example = next((part for part in parts if part.is_soft), parts[0])
    in_palettes, voc = palette_colors(reading), voc_colors(reading)
    is_voc = all(voc.get(color) == index for color, index in in_palettes.items())
    candidates = [in_palettes, voc if is_voc else {}, _binary_color_table(reading, parts, usual)]
    fitting = [
        table for table in candidates if all(_match(example, color, table) is not None for color in usual)
    ]
    ids = {tuple(table[_match(example, color, table) or 0] for color in usual) for table in fitting if table}
    return max(fitting, key=len) if len(ids) == 1 else {}


def _binary_color_table(reading: Interpretation, parts: Sequence[Part], colors: Sequence[Value]) -> _Table:
    """Return the ids 0 and 1 for two classes of which one is black."""
    if reading.n_classes != 2 or not reading.loader_keeps_values or not reading.survey.dataset.whole:
        return {}
    table = {int(color): int(distance(color, 0, "color") > SAME_LEVEL) for color in colors}
    bright = [color for color, class_id in table.items() if class_id]
    if not 0 < len(bright) < len(table) or (len(table) > 2 and not all(map(_is_rough, parts))):
        return {}
    # Any other mask that is not blank may hold another foreground, unless this one is white.
    has_others = any(len(part.unexplained) > 1 for part in set(reading.parts).difference(parts))
    foreground = WHITE * GRAY if has_others else bright[0]
    return table if all(distance(color, foreground, "color") <= SAME_LEVEL for color in bright) else {}


def _is_rough(part: Part) -> bool:
    """True if the part's colors are known only to within the noise of blending."""
    return part.is_soft or "palette-shades" in part.steps


def _without_swapped(reading: Interpretation, parts: list[Part], table: _Table) -> list[Part]:
    """Report the masks that have the table's colors only with red and blue exchanged. Return the others."""
    exchanged = {swap_red_and_blue(color): value for color, value in table.items()}
    fitting = [part for part in parts if not part.is_soft and part.unexplained.keys() <= exchanged.keys()]
    foreign = sorted(int(color) for part in fitting for color in part.unexplained if color not in table)
    if not foreign:
        return parts
    # A mask that fits both orders may be swapped too, so no lookup is safe for it.
    swapped = [
        part for part in fitting if any(swap_red_and_blue(int(one)) != one for one in part.unexplained)
    ]
    message = (
        f"{reading.subject(swapped)} the colors of the classes with red and blue swapped, such as "
        f"{spelled_color(foreign[0])} for {spelled_color(swap_red_and_blue(foreign[0]))}: "
        "OpenCV orders them BGR."
    )
    held = pixels_by_value(swapped)
    maps: dict[Value, Value] = {f"#{color:06x}": new for color, new in exchanged.items() if color in held}
    others = pixels_by_value(set(parts).difference(swapped))
    is_safe = all(
        table.get(int(color), exchanged[int(color)]) == exchanged[int(color)] for color in held & others
    )
    choices = [Choice("If that is what happened", maps, flags_for_colors(reading))] if is_safe else []
    advice = "Or write each color in `classes` as a viewer shows it, or save the masks again in that order."
    reading.report("swapped-channels", swapped, message, choices, advice, is_doubt=True)
    return [part for part in parts if not part.is_left]


def _without_display_palettes(reading: Interpretation, parts: list[Part], table: _Table) -> list[Part]:
    """Report it if all masks share one palette, which may then be only for display. Return the others."""
    palettes = {part.facts.palette for part in reading.parts}
    is_shared = len(palettes) == 1 and None not in palettes and not any(part.steps for part in parts)
    is_settled = reading.mapped_colors or Assumption.COLORS in reading.assumed
    if not is_shared or is_settled or reading.config.read_as == "color":
        return parts
    message = (
        f"{reading.subject(parts, '<gives|give>')} the colors other ids than `classes` does. All share one "
        "palette, so either it is only for display, or its indices are in another order."
    )
    rules = {**reading.config.rules, "palette-mismatch": "off"}
    choices = [Choice("If the ids are right", settings={"rules": rules}, checks_only=True)]
    if all(color in table for color in pixels_by_value(parts)):
        choices.append(Choice("If the colors are right", flags=[Assumption.COLORS.flag]))
    reading.report("palette-order", parts, message, choices, is_doubt=True)
    return []
