"""The ways in which a picture or a volume can be mirrored and turned."""

from itertools import combinations, permutations
from typing import NamedTuple


class Turn(NamedTuple):
    """`numpy.flip(numpy.transpose(pixels, axes), flipped)`, on an array without its axes of length 1."""

    axes: tuple[int, ...]
    flipped: tuple[int, ...] = ()

    def shape_after(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(shape[axis] for axis in self.axes)

    def within_slices(self, slice_axis: int) -> "Turn":
        """Return what a volume's turn does to each of the slices that lie along this axis."""
        kept = [(place, axis) for place, axis in enumerate(self.axes) if axis != slice_axis]
        axes = (0, 1) if kept[0][1] < kept[1][1] else (1, 0)
        return Turn(axes, tuple(i for i, (place, _) in enumerate(kept) if place in self.flipped))

    def inverse(self) -> "Turn":
        axes = tuple(self.axes.index(axis) for axis in range(len(self.axes)))
        return Turn(axes, tuple(sorted(self.axes[place] for place in self.flipped)))


AS_STORED = Turn((0, 1))
# Rotations are counterclockwise, as in NumPy and Pillow.
FLAT_TURNS = {
    "flip-left-right": Turn((0, 1), (1,)),
    "flip-top-bottom": Turn((0, 1), (0,)),
    "rotate-180": Turn((0, 1), (0, 1)),
    "transpose": Turn((1, 0)),
    "rotate-90": Turn((1, 0), (0,)),
    "rotate-270": Turn((1, 0), (1,)),
    "transverse": Turn((1, 0), (0, 1)),
}
TURN_NAMES = {turn: name for name, turn in FLAT_TURNS.items()}
EXIF_TURNS = {
    2: FLAT_TURNS["flip-left-right"],
    3: FLAT_TURNS["rotate-180"],
    4: FLAT_TURNS["flip-top-bottom"],
    5: FLAT_TURNS["transpose"],
    6: FLAT_TURNS["rotate-270"],
    7: FLAT_TURNS["transverse"],
    8: FLAT_TURNS["rotate-90"],
}
"""What each EXIF orientation does to a picture."""


def all_turns(dimensions: int) -> list[Turn]:
    """Return every turn of an array with so many axes. The first leaves it as it is."""
    axes = range(dimensions)
    flips = [flipped for count in range(dimensions + 1) for flipped in combinations(axes, count)]
    return [Turn(order, flipped) for order in permutations(axes) for flipped in flips]
