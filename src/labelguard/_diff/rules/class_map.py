"""Tells which changes to the labels a change to the class map accounts for."""

from labelguard._diff.comparison import Comparison
from labelguard._model.config import LOADER_STEPS
from labelguard._model.flaws import Flaw
from labelguard._model.value_map import Status

_READING_KEYS = ("ignore_colors", "category_ids", *LOADER_STEPS)


class Explained(Flaw, frozen=True):
    """A change that has a reason in sight, which makes it a warning."""


def redefined_ids(comparison: Comparison) -> set[int]:
    """Return the ids that do not mean what they did. Appending a class leaves the others alone."""
    old, new = comparison.old.config, comparison.new.config
    sizes = old.n_classes or 0, new.n_classes or 0
    ids = set(range(max(sizes)))
    if _redefines_all(comparison):
        return ids
    redefined = {i for i in ids if i >= min(sizes) or old.class_name(i) != new.class_name(i)}
    if new.read_as == "color":
        redefined |= {i for i in ids if old.classes.get(i) != new.classes.get(i)}
    return (
        redefined
        | _renamed_in_labels(comparison)
        | set(old.ignore_index).symmetric_difference(new.ignore_index)
    )


def retired_ids(comparison: Comparison) -> set[int]:
    """Return the old ids of the classes that the class map may have done away with."""
    if _redefines_all(comparison):
        return redefined_ids(comparison)
    old, names = comparison.old.config, set(comparison.new.config.names().values())
    gone = {i for i in redefined_ids(comparison) if old.class_name(i) not in names}
    return gone | _renamed_in_labels(comparison)


def _redefines_all(comparison: Comparison) -> bool:
    old, new = comparison.old.config, comparison.new.config
    # Without names, nothing says where a class was put in or taken out.
    is_resized = old.n_classes != new.n_classes and not (old.names() and new.names())
    return is_resized or any(getattr(old, key) != getattr(new, key) for key in _READING_KEYS)


def _renamed_in_labels(comparison: Comparison) -> set[int]:
    """Where the labels' own names are the class map, return the classes that took a new name throughout."""
    if not comparison.new.config.names_found:
        return set()
    totals = comparison.old.totals
    return {
        int(old.value)
        for (old, new), amount, _ in comparison.transitions
        if old and new and old.status is new.status is Status.CLASS
        if amount == totals[int(old.value)] and not totals[int(new.value)]
    }
