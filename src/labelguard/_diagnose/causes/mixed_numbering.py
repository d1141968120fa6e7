"""`one-based` or `id-gaps` in part of a dataset. Which legal labels belong to that part cannot be told."""

from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._diagnose.advice import subject
from labelguard._diagnose.causes.id_gaps import renumbering
from labelguard._diagnose.causes.one_based import shift_table
from labelguard._diagnose.evidence import Case, Evidence, few_of, files, holders
from labelguard._diagnose.numbering import resembles
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_ENOUGH_FILES = 3


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.plain or not evidence.faulty:
        return
    shift = shift_table(evidence)
    shifted = [case for case in evidence.faulty if case.wrong == {len(shift)} and 0 not in case.open]
    if 4 * files(shifted) > 3 * files(case for case in evidence.faulty if len(shift) in case.wrong):
        yield from _report(evidence, "one-based", shifted, shift, "count their ids from 1")
    held = holders(evidence.faulty)
    common = {value for value, count in held.items() if count > few_of(files(evidence.faulty))}
    if table := renumbering(evidence, common):
        cases = [case for case in evidence.faulty if not case.wrong.isdisjoint(table)]
        yield from _report(evidence, "id-gaps", cases, table, f"number the classes {listed(list(table), 8)}")


def _report(
    evidence: Evidence, name: str, cases: list[Case], table: dict[Value, int], what: str
) -> Iterator[Cause]:
    others = [
        case
        for case in evidence.sound
        if not case.open.keys() - {*evidence.config.ignore_index} <= table.keys()
    ]
    if min(files(cases), files(others)) >= _ENOUGH_FILES and resembles(cases, table, others):
        yield evidence.conclude(
            name,
            cases,
            f"{subject(evidence, cases, what)}, unlike the others. Training fails on them, and more "
            f"{evidence.noun}s from the same source may be legal but wrong.",
            ["Put that source's labels in a folder of their own, and run `labelguard fix` on it."],
        )
        evidence.settle(cases)
