"""The colors that classes may have: those that the config declares, and PASCAL VOC's."""

from labelguard._diagnose.evidence import Evidence
from labelguard._model.colors import voc_color
from labelguard._model.value_map import Status, color_table, pack

_VOC_VOID = 255


def declared_colors(evidence: Evidence) -> dict[int, int]:
    """The value to store for each packed color."""
    found = {
        color: evidence.void() if owner is None else evidence.stored_for(owner)
        for color, owner in color_table(evidence.config).items()
    }
    owners = [
        info.color
        for i, info in evidence.config.classes.items()
        if info.color and i not in evidence.config.ignore_index
    ]
    shared = {pack(color) for color in owners if owners.count(color) > 1}
    return {color: value for color, value in found.items() if value is not None and color not in shared}


def voc_colors(evidence: Evidence) -> dict[int, int]:
    """VOC's palette colors stand for the stored index, whatever the loader then does with it."""
    void = evidence.void()
    table = {
        pack(voc_color(index)): index
        for index in range(_VOC_VOID)
        if evidence.apply(index)[1] <= Status.IGNORED
    }
    return table | {pack(voc_color(_VOC_VOID)): _VOC_VOID if void is None else void}
