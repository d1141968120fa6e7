"""The repair that gives each shade the class of the nearest color, where that cannot be a third class."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from labelguard._diagnose.evidence import Case, Evidence
from labelguard._diagnose.shades import alike, mixtures_stay_apart, nearest

# The masks of a dataset share most of their shades.
_nearest = lru_cache(maxsize=1 << 17)(nearest)


def colors_to_snap_to(
    case: Case, colors: Sequence[int], true_colors: Iterable[int], table: Mapping[int, int]
) -> dict[int, int] | None:
    """Return the colors of the table that a mask's shades belong to, or None if some shade is in doubt."""
    if any(alike(color, table) is None for color in true_colors):
        return None
    if mixtures_stay_apart(table):
        return dict(table)
    if not case.facts.complete:
        return None
    # Classes that the mask lacks are no rivals. Any color that some pixel is near counts as present.
    distinct = set(colors)
    present = {color: value for color, value in table.items() if alike(color, distinct) is not None}
    return present if mixtures_stay_apart(present) else None


def snap(evidence: Evidence, case: Case, colors: Sequence[int], table: Mapping[int, int], cause: str) -> None:
    """Give each stored value, whose color is in `colors`, the id of the nearest color in the table."""
    targets = tuple(table)
    evidence.replace_values(case, (table[_nearest(color, targets)] for color in colors), cause)
    case.true_ids = True
    if not case.facts.complete:
        case.nearest = table
