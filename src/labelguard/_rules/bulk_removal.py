from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from labelguard._base.wording import counted
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule

if TYPE_CHECKING:
    from labelguard._survey.comparison import Comparison

_FEWEST = 10
_LEAST_SHARE = 0.1
_MANY = 100


def compare(comparison: "Comparison") -> Iterator[Flaw]:
    removed = Counter(one.item.sample.split for one in comparison.differences if one.new is None)
    for split in comparison.splits:
        count, before = removed[split], comparison.old.sizes[split]
        if count and (count == before or count >= _MANY or count >= max(_FEWEST, _LEAST_SHARE * before)):
            where = split or ("no split" if len(comparison.splits) > 1 else "the dataset")
            verb = "was" if count == 1 else "were"
            samples = f"{count:,} of the {counted(before, 'sample')} of {where}"
            yield Flaw(None, f"{samples} {verb} removed ({count / before:.0%})")


RULE = Rule(
    name="bulk-removal",
    severity="warning",
    compare=compare,
    headline="many samples were removed",
    summary=(
        "In `diff`: a split that has lost a hundred samples, or at least ten that are a tenth of it, or all."
    ),
    why="A copy or an export that stopped early leaves a smaller dataset, in which every label is legal.",
    example="A sync was interrupted, and 200 of the 367 training pairs are gone.",
    remedy="Restore the samples, unless they are meant to go.",
)
