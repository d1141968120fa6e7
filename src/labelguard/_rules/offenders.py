"""Lists the offending values of masks, for the rules that judge values."""

import zlib
from collections.abc import Callable, Iterator, Sequence

from labelguard._base.wording import position, spelled
from labelguard._model.facts import LabelFacts
from labelguard._model.flaws import Flaw
from labelguard._model.results import Shown, ValueCount
from labelguard._model.value_map import Status, Value, unpack
from labelguard._survey import Survey
from labelguard._survey.groups import Group

MAX_VALUES = 256
_QUOTED = 6


def value_flaws(survey: Survey, status: Status, complaint: str) -> Iterator[Flaw]:
    """One problem for each mask that holds a value with this status."""
    for group in survey.groups_with(status) if survey.masks else ():
        sources = _sources(group, status)
        for sample, facts in group.members:
            values = _counted(sources, facts)
            distinct = len(values) + sum(n for kind, n, _ in facts.omitted if kind == status)
            kept = tuple(values[:MAX_VALUES])
            unlisted = (_digest(values[MAX_VALUES:], facts),) if distinct > len(kept) else ()
            yield Flaw(
                sample.label,
                f"{complaint}: {quote(kept, distinct)}",
                offenders=unlisted,
                values=kept,
                distinct_values=distinct,
            )


def _digest(unlisted: Sequence[ValueCount], facts: LabelFacts) -> str:
    """Stands for the values that a finding has no room for, so that a baseline notices when they change."""
    summary = repr((sorted(repr(entry[:2]) for entry in unlisted), facts.omitted))
    return f"further values {zlib.crc32(summary.encode()):08x}"


def quote(values: Sequence[ValueCount], distinct: int) -> str:
    """`21 (x331,208, first at row 0, col 412), 23 (x90), 26`."""
    top = values[0]
    origin = "" if top.stored is None else f"stored as {spelled(top.stored)}, "
    place = f", first at {position(top.first)}" if top.first else ""
    parts = [f"{spelled(top.value)} ({origin}x{top.count:,}{place})"]
    parts += [f"{spelled(entry.value)} (x{entry.count:,})" for entry in values[1:2]]
    parts += [spelled(entry.value) for entry in values[2:_QUOTED]]
    return ", ".join(parts) + (f" and {distinct - _QUOTED:,} more" if distinct > _QUOTED else "")


_Source = tuple[Shown, list[int], Callable[[int], Shown | None]]


def _sources(group: Group, status: Status) -> list[_Source]:
    """Each value with that status, and the columns of the stored values that become it."""
    columns: dict[Value, list[int]] = {}
    for column, (value, its_status) in enumerate(zip(group.values, group.statuses)):
        if its_status is status:
            columns.setdefault(value, []).append(column)

    def source(value: Value) -> _Source:
        shown: Shown = unpack(int(value)) if status is Status.UNKNOWN_COLOR else value
        stored = {column: _stored(group, column) for column in columns[value]}
        return shown, columns[value], {c: s for c, s in stored.items() if s != shown}.get

    return [source(value) for value in columns]


def _stored(group: Group, column: int) -> Shown:
    value = group.stored[column]
    return unpack(int(value), group.channels) if group.channels > 1 else value


def _counted(sources: list[_Source], facts: LabelFacts) -> list[ValueCount]:
    counts, firsts, unravel = facts.counts, facts.firsts, facts.unravel
    found = []
    for value, columns, stored in sources:
        earliest = columns[0]
        count = counts[earliest]
        if len(columns) > 1:
            earliest = min(columns, key=firsts.__getitem__)
            count = sum(counts[column] for column in columns)
        found.append(ValueCount(value, count, unravel(firsts[earliest]), stored(earliest)))
    found.sort(key=lambda entry: -entry.count)
    return found
