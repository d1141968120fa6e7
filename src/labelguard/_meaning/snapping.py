"""Decides which blended masks get the classes of the nearest colors.

A palette's shades are mapped as values, where that cannot give a third class. Other masks go by their pixels.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from labelguard._base.wording import listed
from labelguard._meaning.evidence import Case, Evidence, label_paths
from labelguard._meaning.regions import Point, areas_among
from labelguard._meaning.shades import alike, nearest
from labelguard._model.shades import mixtures_stay_apart
from labelguard._model.value_map import unpack

# The masks of a dataset share most of their shades.
_nearest = lru_cache(maxsize=1 << 17)(nearest)


def colors_to_snap_to(
    case: Case, colors: Sequence[int], true_colors: Iterable[int], table: Mapping[int, int]
) -> dict[int, int] | None:
    """Return the colors of the table that a mask's shades belong to, or None if some shade is in doubt."""
    if any(alike(color, table) is None for color in true_colors):
        return None
    if _has_another_area(case, colors, table):
        return None
    if mixtures_stay_apart(table):
        return dict(table)
    # Classes that the mask lacks are no rivals. Any color that some pixel is near counts as present.
    distinct = set(colors)
    present = {color: value for color, value in table.items() if alike(color, distinct) is not None}
    return present if mixtures_stay_apart(present) else None


def _has_another_area(case: Case, colors: Sequence[int], table: Mapping[int, int]) -> bool:
    """True if a shade that the table lacks fills an area of one of the masks."""
    if not table:
        return False
    points = [unpack(color) for color in colors]
    real = [unpack(color) for color in table]
    for _, facts in case.group.members:
        pixels: Counter[Point] = Counter()
        for point, count in zip(points, facts.counts):
            pixels[point] += count
        if areas_among(pixels, real, len(facts.shape)):
            return True
    return False


def left_alone(cases: Iterable[Case]) -> str:
    """Return the sentence on those of these masks that were not snapped."""
    paths = sorted(label_paths(case for case in cases if not case.true_ids))
    return (
        f"`fix` leaves {listed(paths, 3)} alone: a mixture of two colors can pass for a third there, or "
        "another shade fills an area."
    )


def snap(evidence: Evidence, case: Case, colors: Sequence[int], table: Mapping[int, int], cause: str) -> None:
    """Give each stored value, whose color is in `colors`, the id of the nearest color in the table."""
    targets = tuple(table)
    evidence.replace_values(case, (table[_nearest(color, targets)] for color in colors), cause)
    case.true_ids = True
