"""Turn a header's geometry into a Grid."""

from collections.abc import Iterable, Sequence

from labelguard._model.facts import Grid

LPS_TO_RAS = (-1, -1, 1)
"""The signs that turn ITK's left-posterior-superior coordinates into NIfTI's right-anterior-superior."""


def make_grid(
    size: Sequence[int],
    origin: Iterable[float],
    steps: Iterable[Iterable[float]],
    signs: Sequence[int] = (1, 1, 1),
) -> Grid:
    """Return a grid of three axes in three dimensions, with each coordinate multiplied by its sign.

    Missing axes are filled in, so that a slice compares with a volume of depth 1.
    """

    def point(coordinates: Iterable[float]) -> tuple[float, ...]:
        return tuple(float(value) * sign for value, sign in zip([*coordinates, 0, 0], signs))

    vectors = [*map(point, steps), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)][:3]
    lengths = [*size, 1, 1][:3]
    return Grid(tuple(map(int, lengths)), point(origin), tuple(vectors))
