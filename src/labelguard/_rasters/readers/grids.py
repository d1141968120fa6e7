"""From a header's geometry to a Grid."""

from collections.abc import Iterable, Sequence

from labelguard._model.facts import Grid

LPS_TO_RAS = (-1, -1, 1)


def make_grid(
    size: Sequence[int],
    origin: Iterable[float],
    steps: Iterable[Iterable[float]],
    signs: Sequence[int] = (1, 1, 1),
) -> Grid:
    """Always of three axes in three dimensions, so that a slice compares with a volume of depth 1."""

    def point(coordinates: Iterable[float]) -> tuple[float, ...]:
        return tuple(float(value) * sign for value, sign in zip([*coordinates, 0, 0], signs))

    vectors = [*map(point, steps), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)][:3]
    return Grid(tuple(map(int, [*size, 1, 1][:3])), point(origin), tuple(vectors))
