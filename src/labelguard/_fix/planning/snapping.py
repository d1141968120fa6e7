"""Decides from its measured pixels whether a blended mask may be snapped to colors."""

from collections.abc import Mapping

from labelguard._config.command_lines import shell_line
from labelguard._meaning.evidence import Evidence
from labelguard._meaning.regions import MIN_AREA
from labelguard._model.change import Change, Snapping
from labelguard._model.facts import Facts, LabelFacts, SnapFacts
from labelguard._model.value_map import Value

_MOST_FAR = 0.1


def snapped(facts: LabelFacts, measured: Facts, table: Mapping[int, int], evidence: Evidence) -> Change | str:
    """Return the change that snaps a blended mask to the table's colors, or the reason why none may."""
    if not isinstance(measured, SnapFacts):
        return "They cannot be read as flat pictures in color."
    pixels = sum(measured.counts) + measured.far
    void = evidence.void_value()
    if measured.foreign >= MIN_AREA:
        color = f"#{measured.foreign_color:06x}"
        flag = shell_line(["--map", f"{color}=CLASS"])
        return f"A color that no class has fills areas, about {color}. Say what it is: {flag}."
    if measured.far > _MOST_FAR * pixels:
        return f"Over {_MOST_FAR:.0%} of their pixels are far from every class. Export them again, as PNG."
    if measured.far and void is None:
        return "Some pixels are far from every class. To ignore those, give --ignore-index 255."
    occurring: dict[Value, Value] = {
        color: value for (color, value), count in zip(table.items(), measured.counts) if count
    }
    far_value = int(next(iter(occurring.values()))) if void is None or not measured.far else void
    snapping = Snapping(tuple(table), tuple(table.values()), far_value, measured.far, measured.counts)
    return Change(("color-mask", "blended"), occurring, None, facts, pixels, {}, snapping=snapping)
