"""The plane of a mask that a picture shows: all of a flat mask, or one slice of a volume."""

from typing import NamedTuple

from labelguard._model.facts import LabelFacts
from labelguard._model.shapes import SLICES_LAST, Shape
from labelguard._model.turns import Turn
from labelguard._preview.canvas import SIDE
from labelguard._rasters.raster import Array
from labelguard._rasters.small import Cut, single_index, spaced_indices


class Plane(NamedTuple):
    """Two axes of an array, at one place along the others."""

    shape: Shape
    """That of the whole array."""
    place: tuple[int | None, ...]
    """An index for each axis, and None for the two that are shown."""

    def of(self, index: tuple[int, ...]) -> tuple[int, int]:
        """Return the two entries of an index or a shape that belong to the shown axes."""
        first, second = (value for value, fixed in zip(index, self.place) if fixed is None)
        return first, second

    @property
    def size(self) -> tuple[int, int]:
        return self.of(self.shape)

    @property
    def cut(self) -> Cut:
        """Enough of its pixels for a picture."""
        along = zip(self.shape, self.place)
        return tuple(
            spaced_indices(length, SIDE) if fixed is None else single_index(fixed) for length, fixed in along
        )

    def around(self, point: tuple[int, ...], radius: int) -> Cut:
        """Return its pixels that are near a point."""
        return tuple(
            range(max(at - radius, 0), min(at + radius + 1, length)) if fixed is None else single_index(fixed)
            for at, length, fixed in zip(point, self.shape, self.place)
        )

    def flat(self, view: Array) -> Array:
        """Return the pixels of one of its cuts without the axes that are not shown."""
        return view[tuple(slice(None) if fixed is None else 0 for fixed in self.place)]

    @property
    def caption(self) -> str:
        """Words such as ` at [:, :, 12]` for a slice of a volume, and nothing for a flat mask."""
        if len(self.place) == 2:
            return ""
        indexes = [":" if fixed is None else str(fixed) for fixed in self.place]
        return f" at [{', '.join(indexes)}]"

    def squeezed(self) -> "Plane":
        """Return the plane without the axes of length 1 that are not shown."""
        kept = [
            (length, fixed) for length, fixed in zip(self.shape, self.place) if length > 1 or fixed is None
        ]
        return Plane(*zip(*kept))

    def after(self, turn: Turn) -> "Plane":
        """Return where the pixels of a squeezed plane lie once the array is turned."""
        place = []
        for new_axis, axis in enumerate(turn.axes):
            fixed = self.place[axis]
            if fixed is not None and new_axis in turn.flipped:
                fixed = self.shape[axis] - 1 - fixed
            place.append(fixed)
        return Plane(turn.shape_after(self.shape), tuple(place))


def plane_through(facts: LabelFacts, point: tuple[int, ...] | None = None) -> Plane:
    """Return the slice that holds the point, or else the highest value: the middle slice may be empty."""
    shape = facts.shape
    if not point:
        point = facts.unravel(facts.firsts[-1]) if facts.stored else tuple(length // 2 for length in shape)
    axes = list(range(len(shape)))
    if facts.file_type not in SLICES_LAST:
        axes.reverse()
    shown = sorted(axes, key=lambda axis: shape[axis] == 1)[:2]
    return Plane(shape, tuple(None if axis in shown else index for axis, index in enumerate(point)))


def slice_of(shape: Shape, slice_axis: int, index: int) -> Plane:
    """Return one slice of a volume. `slice_axis` does not count axes of length 1."""
    long_axes = [axis for axis, length in enumerate(shape) if length > 1]
    place: list[int | None] = [None if length > 1 else 0 for length in shape]
    place[long_axes[slice_axis]] = index
    return Plane(shape, tuple(place))
