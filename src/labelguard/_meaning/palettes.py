"""The colors that classes may have: those in the config, in the masks' palettes, and PASCAL VOC's."""

from collections import defaultdict
from collections.abc import Mapping

from labelguard._meaning.evidence import Evidence
from labelguard._model.colors import voc_color
from labelguard._model.config import Config
from labelguard._model.value_map import color_table, pack, unpack
from labelguard._survey.palettes import shown_colors

_VOC_VOID = 255


def declared_colors(evidence: Evidence) -> dict[int, int]:
    """Return the value to store for each packed color that the config declares and no two classes share."""
    shared = _shared_colors(evidence.config)
    table = {}
    for color, class_id in color_table(evidence.config).items():
        value = evidence.void_value() if class_id is None else evidence.stored_for(class_id)
        if value is not None and color not in shared:
            table[color] = value
    return {**table, **evidence.mapped_colors}


def pin_colors(evidence: Evidence, mapped: Mapping[int, int]) -> None:
    """Apply the colors of the user's `--map` to the masks with a palette, and to those read as colors."""
    evidence.mapped_colors = mapped
    for case in evidence.cases:
        colors = shown_colors(case.group)
        if evidence.config.read_as == "color":
            colors = list(map(int, case.group.decoded))
        if not colors or case.current is None or mapped.keys().isdisjoint(colors):
            continue
        for column, color in enumerate(colors):
            if color in mapped:
                case.current[column] = mapped[color]
                case.closed.add(column)
        evidence.replace_values(case, case.current, "--map")


def _shared_colors(config: Config) -> set[int]:
    """Return the packed colors that several classes have, not counting ignored classes."""
    colors = [color for class_id, color in config.colors().items() if class_id not in config.ignore_index]
    return {pack(color) for color in colors if colors.count(color) > 1}


def voc_colors(evidence: Evidence) -> dict[int, int]:
    """Return the value to store for each packed color of VOC's palette whose index is legal, and for void.

    A palette color stands for the stored index, whatever the loader then does with it.
    """
    table = {pack(voc_color(index)): index for index in range(_VOC_VOID) if evidence.is_legal(index)}
    void = evidence.void_value()
    if void is None:
        void = _VOC_VOID
    table[pack(voc_color(_VOC_VOID))] = void
    return table


def palette_colors(evidence: Evidence) -> dict[int, int]:
    """Return the index that each packed color has in the palette masks, unless they disagree on any."""
    indices: dict[int, set[int]] = defaultdict(set)
    for case in evidence.cases:
        for color, index in zip(shown_colors(case.group) or (), case.group.stored):
            indices[color].add(int(index))
    table = {color: min(found) for color, found in indices.items()}
    is_one_to_one = sum(map(len, indices.values())) == len(set(table.values()))
    return table if is_one_to_one else {}


def swap_red_and_blue(color: int) -> int:
    """Return the packed color as it is in the other of the orders RGB and BGR."""
    red, green, blue = unpack(color)
    return pack((blue, green, red))
