"""The ids that colors may have: those in the config, in the masks' palettes, and PASCAL VOC's."""

from collections import Counter, defaultdict

from labelguard._meaning.interpretation import Interpretation
from labelguard._model.colors import voc_color
from labelguard._model.levels import WHITE
from labelguard._model.value_map import color_table, pack, unpack
from labelguard._survey.palettes import shown_colors


def declared_colors(reading: Interpretation) -> dict[int, int]:
    """Return the value to store for each packed color that the config declares and no two classes share."""
    config = reading.config
    owners = Counter(pack(color) for i, color in config.colors().items() if i not in config.ignore_index)
    table = {}
    for color, class_id in color_table(config).items():
        value = reading.void_value() if class_id is None else reading.stored_for(class_id)
        if value is not None and owners[color] < 2:
            table[color] = value
    return {**table, **reading.mapped_colors}


def voc_colors(reading: Interpretation) -> dict[int, int]:
    """Return the value to store for each packed color of VOC's palette whose index is legal, and for void.

    A palette color stands for the stored index, whatever the loader then does with it.
    """
    table = {pack(voc_color(index)): index for index in range(WHITE) if reading.is_legal(index)}
    void = reading.void_value()
    return table | {pack(voc_color(WHITE)): WHITE if void is None else void}


def palette_colors(reading: Interpretation) -> dict[int, int]:
    """Return the index that each packed color has in the legal palette masks, unless they disagree on any."""
    indices: dict[int, set[int]] = defaultdict(set)
    for group in reading.survey.groups:
        if all(reading.is_legal(index) or index == WHITE for index in group.stored) and group.stored[1:]:
            for color, index in zip(shown_colors(group) or (), group.stored):
                indices[color].add(int(index))
    table = {color: min(found) for color, found in indices.items()}
    is_one_to_one = sum(map(len, indices.values())) == len(set(table.values()))
    return table if is_one_to_one else {}


def swap_red_and_blue(color: int) -> int:
    """Return the packed color as it is in the other of the orders RGB and BGR."""
    red, green, blue = unpack(color)
    return pack((blue, green, red))
