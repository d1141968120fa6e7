"""The illegal ids occur in some splits only."""

from collections import Counter
from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._diagnose.evidence import Case, Evidence, ordered, wrong_values
from labelguard._discover.lists import is_unlabeled
from labelguard._model.results import Cause


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    cases = evidence.faulty
    if not cases or evidence.is_speck(cases, wrong_values(cases)):
        return
    bad, good = _by_split(cases), _by_split(evidence.sound)
    clean = [split for split in good if split not in bad and not is_unlabeled(split, evidence.config)]
    if not clean or "" in bad or "" in clean:
        return
    rate = bad.total() / sum(bad[split] + good[split] for split in bad)
    # The clean splits must be large enough for their silence to mean something.
    if bad.total() < 2 or rate < 0.15 or rate * sum(good[split] for split in clean) < (2 if rate == 1 else 5):
        return
    yield evidence.conclude(
        "foreign-split",
        cases,
        f"The illegal values ({listed(ordered(wrong_values(cases)))}) occur only in {listed(sorted(bad))}, "
        f"and never in "
        f"{listed(sorted(clean))}. That points to another export, with another class list, so the legal ids "
        f"there "
        "may mean other classes too. Training or evaluation fails when it gets there.",
        ["Export all the splits again with one class list."],
    )
    evidence.settle(cases)


def _by_split(cases: list[Case]) -> Counter[str]:
    return Counter(sample.split or "" for case in cases for sample, _ in case.group.members)
