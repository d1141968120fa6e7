"""The rules of `diff`. Each is a pure function from a comparison to flaws."""

from collections.abc import Callable, Iterable

from labelguard._diff.comparison import Comparison
from labelguard._diff.rules import bulk_misplace, bulk_relabel, bulk_removal, class_lost, split_change
from labelguard._model.flaws import Flaw
from labelguard._rules import diff_manuals

CHECKS: dict[str, Callable[[Comparison], Iterable[Flaw]]] = {
    diff_manuals.BULK_RELABEL.name: bulk_relabel.compare,
    diff_manuals.BULK_MISPLACE.name: bulk_misplace.compare,
    diff_manuals.CLASS_LOST.name: class_lost.compare,
    diff_manuals.SPLIT_CHANGE.name: split_change.compare,
    diff_manuals.BULK_REMOVAL.name: bulk_removal.compare,
}
