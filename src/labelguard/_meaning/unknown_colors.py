"""Reports the colors that have no id, with commands that give them one."""

import posixpath
from collections import Counter
from collections.abc import Mapping, Sequence

from labelguard._base.wording import inflected, listed, spelled
from labelguard._formats.class_files import COLOR_FILE
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.parts import Part, count_files, pixels_by_value
from labelguard._meaning.proposal import proposed_colors
from labelguard._model.choices import Choice
from labelguard._model.levels import SAME_LEVEL, WHITE, distance
from labelguard._model.value_map import Value, unpack

_MOST_PRINTED_COLORS = 40
_Table = Mapping[int, int]


def report_unknown(reading: Interpretation, parts: Sequence[Part], table: _Table) -> None:
    """Report the masks with colors that have no id, with a command that gives each one."""
    if not parts:
        return
    pixels = Counter({color: n for color, n in pixels_by_value(parts).items() if color not in table})
    colors = [int(color) for color, _ in pixels.most_common()]
    if table:
        cause = "stray" if count_files(parts) <= reading.few_files else "color-mask"
        message = f"{reading.subject(parts)} {inflected('<a color|colors>', len(colors))} that no class has"
        choices = _for_further_colors(reading, colors, table)
        advice = "Or give each color its class in `classes`, and list void colors in `ignore_colors`."
    else:
        cause, message = "color-mask", f"{reading.subject(parts)} colors where class ids belong"
        if all(part.facts.palette for part in parts):
            opening = reading.subject(parts, "<marks|mark>")
            cause, message = "palette-order", f"{opening} their classes by color, and their indices differ"
        if "palette-shades" in parts[0].steps:
            cause = "palette-shades"
        classes, voids = proposed_colors(reading)
        colors = classes or colors
        choices = _for_all_colors(reading, classes, voids)
        files = reading.survey.dataset.description.class_files
        if any(COLOR_FILE.fullmatch(posixpath.basename(file)) for file in files):
            choices = _with_the_files_order(choices)
        advice = f"{files[0]} may say which class has which color. " if files else ""
        advice += "`labelguard init` drafts a config with these colors, in which you can put them in order."
    message += f": {listed(list(map(spelled_color, colors)), 6)}."
    reading.report(cause, parts, message, choices, advice, is_doubt=True)


def _for_further_colors(reading: Interpretation, colors: Sequence[int], table: _Table) -> list[Choice]:
    if len(colors) > _MOST_PRINTED_COLORS:
        return []
    choices = []
    nearest = {color: min(table, key=lambda other: distance(color, other, "color")) for color in colors}
    if all(distance(color, other, "color") <= SAME_LEVEL for color, other in nearest.items()):
        maps: dict[Value, Value] = {f"#{color:06x}": table[other] for color, other in nearest.items()}
        choices.append(
            Choice("If each is the class whose color it nearly has", maps, flags_for_colors(reading))
        )
    void = reading.void_value()
    settings = {"ignore_index": WHITE} if void is None else {}
    maps = {f"#{color:06x}": WHITE if void is None else void for color in colors}
    return [*choices, Choice("If those pixels may be ignored", maps, flags_for_colors(reading), settings)]


def _for_all_colors(reading: Interpretation, classes: Sequence[int], voids: Sequence[int]) -> list[Choice]:
    if not 2 <= len(classes) <= _MOST_PRINTED_COLORS:
        return []
    maps: dict[Value, Value] = {f"#{color:06x}": class_id for class_id, color in enumerate(classes)}
    maps |= {f"#{color:06x}": WHITE for color in voids}
    settings: dict[str, object] = {"ignore_index": WHITE} if voids else {}
    condition = "If the classes are in this order"
    if len(classes) > reading.n_classes:
        if reading.config.classes:
            return []
        settings["n_classes"] = len(classes)
        condition = f"If there are {len(classes)} classes, in this order"
    return [Choice(condition, maps, flags_for_colors(reading), settings)]


def _with_the_files_order(choices: list[Choice]) -> list[Choice]:
    """Under another count a table of colors may apply, whose names would not fit an order of ours."""
    return [
        Choice(f"If there are {count} classes", settings=one.settings, flags=one.flags)
        if (count := one.settings.get("n_classes"))
        else one
        for one in choices
    ]


def flags_for_colors(reading: Interpretation) -> list[str]:
    """Under `read_as: color`, masks hold colors and `fix` writes ids."""
    return ["--apply-config"] if reading.config.read_as == "color" else []


def spelled_color(color: int) -> str:
    return spelled(unpack(color))
