"""`one-based` or `id-gaps` in part of a dataset.

There is no repair, because which legal labels belong to that part cannot be told.
"""

from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._meaning.advice import subject
from labelguard._meaning.causes.id_gaps import gap_closing_table
from labelguard._meaning.causes.one_based import shift_table
from labelguard._meaning.evidence import (
    Case,
    Evidence,
    count_files,
    few_files_among,
    files_by_value,
    make_cause,
)
from labelguard._meaning.numbering import resembles
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_ENOUGH_FILES = 3
_MIN_SHARE_WITHOUT_ZERO = 0.75


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.loader_keeps_values or not evidence.faulty:
        return
    yield from _partly_one_based(evidence)
    yield from _partly_with_gaps(evidence)


def _partly_one_based(evidence: Evidence) -> Iterator[Cause]:
    table = shift_table(evidence)
    highest = len(table)
    with_highest = [case for case in evidence.faulty if highest in case.illegal]
    shifted = [case for case in with_highest if case.illegal == {highest} and 0 not in case.unexplained]
    if count_files(shifted) > _MIN_SHARE_WITHOUT_ZERO * count_files(with_highest):
        yield from _confirm(evidence, "one-based", shifted, table, "count their ids from 1")


def _partly_with_gaps(evidence: Evidence) -> Iterator[Cause]:
    faulty = evidence.faulty
    few_files = few_files_among(count_files(faulty))
    common = {value for value, count in files_by_value(faulty).items() if count > few_files}
    if table := gap_closing_table(evidence, common):
        cases = [case for case in faulty if not case.illegal.isdisjoint(table)]
        yield from _confirm(evidence, "id-gaps", cases, table, f"number the classes {listed(list(table), 8)}")


def _confirm(
    evidence: Evidence, name: str, cases: list[Case], table: dict[Value, int], verb_phrase: str
) -> Iterator[Cause]:
    """Yield the cause if the table makes these labels resemble the legal ones that cannot follow it."""
    possible = {*table, *evidence.config.ignore_index}
    others = [case for case in evidence.sound if not case.unexplained.keys() <= possible]
    if min(count_files(cases), count_files(others)) < _ENOUGH_FILES or not resembles(cases, table, others):
        return
    message = (
        f"{subject(evidence, cases, verb_phrase)}, unlike the others. Training fails on them, "
        f"and more {evidence.noun}s from the same source may be legal but wrong."
    )
    advice = ["Put that source's labels in a folder of their own, and run `labelguard fix` on it."]
    if evidence.config.from_shards:
        advice = ["Find the rows from that source, and renumber them with `Dataset.map`."]
    yield make_cause(name, cases, message, advice)
    evidence.set_aside(cases)
