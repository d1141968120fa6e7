"""Says in plain words why a label is doubtful."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from labelguard._deep.looks.evidence import Evidence
from labelguard._deep.looks.examples import REST, Targets
from labelguard._model.review import CELLS, Suspicion
from labelguard._rasters.raster import Array

_THIRDS = (
    ("at the top left", "at the top", "at the top right"),
    ("on the left", "in the middle", "on the right"),
    ("at the bottom left", "at the bottom", "at the bottom right"),
)
_LEAST_LOOK = 0.25
"""A region is not said to look like a class of which it shows less."""


class Reason(NamedTuple):
    """The fields of a `Doubtful` that say what is doubted."""

    suspicion: Suspicion
    reason: str
    cells: tuple[int, ...] = ()
    class_map: tuple[tuple[int, int], ...] = ()


class Wording:
    """Names the columns. `areas` has that of each in the dataset."""

    def __init__(self, targets: Targets, class_name: Callable[[int], str], areas: Array) -> None:
        self._class_ids = targets.class_ids
        self._has_cells = targets.n_cells > 1
        self._class_name = class_name
        self._background: int | None = REST
        """The column of what nobody has marked: around objects, or class 0 where it is most of the masks."""
        if targets.rest_is_void:
            largest = int(areas.argmax())
            is_background = targets.class_ids[largest] == 0 and areas[largest] > areas.sum() / 2
            self._background = largest if is_background else None

    def name(self, column: int) -> str:
        return "background" if column == REST else self._class_name(self._class_ids[column])

    def of_swap(self, first: int, second: int) -> Reason:
        one, other = self._class_ids[first], self._class_ids[second]
        text = f"{self.name(first)} and {self.name(second)} look swapped"
        return Reason(Suspicion.SWAPPED, text, class_map=((one, other), (other, one)))

    def of_size(self, column: int, area: float, *, is_larger: bool) -> Reason:
        if not area:
            return Reason(Suspicion.UNUSUAL, f"it has no {self.name(column)}, which most labels have")
        amount = "more" if is_larger else "less"
        return Reason(Suspicion.UNUSUAL, f"it has far {amount} {self.name(column)} than most labels")

    def of_spot(self, evidence: Evidence, row: int) -> Reason:
        """Describe the place where a label and its image differ most."""
        cell, own, other = evidence.spot[row].tolist()
        labeled, apparent = self.name(own), self.name(other)
        own_look, other_look = evidence.spot_looks[row].tolist()
        is_told = other_look >= max(own_look, _LEAST_LOOK)
        ids = (self._class_ids[own], self._class_ids[other])
        if not self._has_cells:
            if is_told:
                text = f"the image is marked {labeled}, and looks like {apparent}"
                return Reason(Suspicion.OTHER_CLASS, text, class_map=(ids,))
            return Reason(Suspicion.UNUSUAL, f"the image looks little like the others marked {labeled}")
        cells = _connected(evidence.spot_cells[row], cell)
        rows, columns = np.divmod(cells, CELLS)
        place = _THIRDS[int((np.mean(rows) + 0.5) * 3 / CELLS)][int((np.mean(columns) + 0.5) * 3 / CELLS)]
        if own == self._background:
            verb = "looks like" if is_told else "may hold"
            text = f"the region {place} {verb} {apparent}, and is not marked so"
            return Reason(Suspicion.LEFT_OUT, text, cells)
        region = f"the region marked {labeled} {place}"
        if not is_told:
            return Reason(Suspicion.OTHER_CLASS, f"{region} looks little like {labeled}", cells)
        # A map changes all of a class, so it is offered only where the region is most of it. Where the label
        # has the other class too, the two may be swapped, and a map would merge them for good.
        is_whole = len(cells) >= 0.7 * evidence.area[row, own] and REST not in (own, other)
        class_map = (ids,) if is_whole and not evidence.area[row, other] else ()
        return Reason(Suspicion.OTHER_CLASS, f"{region} looks like {apparent}", cells, class_map)


def _connected(marked: Array, start: int) -> tuple[int, ...]:
    """Return the marked cells that hang together with one cell."""
    remaining = set(np.flatnonzero(marked).tolist()) - {start}
    found = [start]
    for cell in found:
        beside = [cell + step for step in (-1, 1) if (cell + step) // CELLS == cell // CELLS]
        neighbors = remaining.intersection([cell - CELLS, cell + CELLS, *beside])
        remaining -= neighbors
        found += neighbors
    return tuple(sorted(found))
