"""The illegal ids occur in some splits only, which points to an export with another class list."""

from collections import Counter
from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._meaning.evidence import Case, Evidence, illegal_values, make_cause, ordered
from labelguard._model.results import Cause

_NO_SPLIT = ""
_MIN_FAULTY_FILES = 2
_MIN_FAULTY_RATE = 0.15


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    cases = evidence.faulty
    illegal = illegal_values(cases)
    if not cases or evidence.is_speck(cases, illegal):
        return
    faulty = _files_by_split(cases)
    sound = _files_by_split(evidence.sound)
    clean = [split for split in sound if split not in faulty and not evidence.config.is_unlabeled(split)]
    if not clean or _NO_SPLIT in faulty or _NO_SPLIT in clean:
        return
    if not _is_beyond_chance(faulty, sound, clean):
        return
    message = (
        f"The illegal values ({listed(ordered(illegal))}) occur only in {listed(sorted(faulty))}, "
        f"and never in {listed(sorted(clean))}. That points to another export, with another class list, "
        "so the legal ids there may mean other classes too. Training or evaluation fails when it gets there."
    )
    yield make_cause("foreign-split", cases, message, ["Export all the splits again with one class list."])
    evidence.set_aside(cases)


def _files_by_split(cases: list[Case]) -> Counter[str]:
    return Counter(sample.split or _NO_SPLIT for case in cases for sample, _ in case.group.members)


def _is_beyond_chance(faulty: Counter[str], sound: Counter[str], clean: list[str]) -> bool:
    """True if faulty files are so common in their splits that the clean splits should have had some too."""
    rate = faulty.total() / sum(faulty[split] + sound[split] for split in faulty)
    if faulty.total() < _MIN_FAULTY_FILES or rate < _MIN_FAULTY_RATE:
        return False
    expected_in_clean = rate * sum(sound[split] for split in clean)
    if rate == 1:
        return expected_in_clean >= 2
    return expected_in_clean >= 5
