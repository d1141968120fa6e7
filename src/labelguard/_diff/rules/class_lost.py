from collections import Counter, defaultdict
from collections.abc import Iterator

from labelguard._base.wording import counted, listed
from labelguard._diff.comparison import Comparison
from labelguard._diff.rules.class_map import Explained, retired_ids
from labelguard._model.flaws import Flaw

_NEARLY_GONE = 0.1


def compare(comparison: Comparison) -> Iterator[Flaw]:
    old, new = comparison.old, comparison.new
    lost = _lost(old.totals, new.totals, comparison)
    yield from _flaws(lost, "the dataset", comparison)
    for split in comparison.splits:
        if split and new.sizes[split] and not new.config.is_unlabeled(split):
            lost_here = _lost(old.counts[split], new.counts[split], comparison)
            yield from _flaws(
                {i: counts for i, counts in lost_here.items() if i not in lost}, split, comparison
            )


def _lost(before: Counter[int], after: Counter[int], comparison: Comparison) -> dict[int, tuple[int, int]]:
    """Return the old and the new count of each class that shrank to nearly nothing, also as a share."""
    lost = {}
    # Where all classes shrink alike, samples were removed or resized.
    overall = min(1, after.total() / (before.total() or 1))
    for class_id, count in sorted(before.items()):
        counterpart = comparison.counterparts.get(class_id)
        left = 0 if counterpart is None else after[counterpart]
        if left <= _NEARLY_GONE * overall * count:
            lost[class_id] = count, left
    return lost


def _flaws(lost: dict[int, tuple[int, int]], where: str, comparison: Comparison) -> Iterator[Flaw]:
    config = comparison.old.config
    retired = retired_ids(comparison)
    phrases = defaultdict(list)
    for i, (was, left) in lost.items():
        name = config.class_name(i) if i in config.classes else f"class {i}"
        kind = Explained if i in retired else Flaw
        if left:
            phrases[kind, "nearly gone"].append(f"{name} ({left:,} of {counted(was, config.unit)} left)")
        else:
            phrases[kind, "gone"].append(f"{name} ({counted(was, config.unit)})")
    for (kind, state), classes in phrases.items():
        yield kind(None, f"{listed(classes)} {'is' if len(classes) == 1 else 'are'} {state} from {where}")
