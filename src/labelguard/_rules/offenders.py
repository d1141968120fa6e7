"""Lists the offending values of masks, for the rules that judge values."""

import zlib
from collections.abc import Iterator, Sequence

from labelguard._base.wording import position, spelled
from labelguard._model.facts import LabelFacts
from labelguard._model.flaws import Flaw, Shown, ValueCount
from labelguard._model.value_map import Status, Value, unpack
from labelguard._survey import Survey
from labelguard._survey.groups import Group

MAX_VALUES = 256
_QUOTED = 6


def value_flaws(survey: Survey, status: Status, complaint: str) -> Iterator[Flaw]:
    """Yield one flaw for each mask that holds a value with this status."""
    if not survey.masks:
        return
    for group in survey.groups_with(status):
        sources = _sources(group, status)
        for sample, facts in group.members:
            values = _value_counts(sources, facts)
            distinct = len(values) + sum(n for its_status, n, _ in facts.omitted if its_status == status)
            kept = tuple(values[:MAX_VALUES])
            unlisted: tuple[str, ...] = ()
            if distinct > len(kept):
                unlisted = (_digest(values[MAX_VALUES:], facts),)
            yield Flaw(
                sample.label,
                f"{complaint}: {quote(kept, distinct)}",
                offenders=unlisted,
                values=kept,
                distinct_values=distinct,
            )


def _digest(unlisted: Sequence[ValueCount], facts: LabelFacts) -> str:
    """Return a checksum of the values that a finding has no room for, so that a baseline sees changes."""
    summary = repr((sorted(repr(entry[:2]) for entry in unlisted), facts.omitted))
    return f"further values {zlib.crc32(summary.encode()):08x}"


def quote(values: Sequence[ValueCount], distinct: int) -> str:
    """Return the values as a message lists them: `21 (x331,208, first at row 0, col 412), 23 (x90), 26`."""
    top = values[0]
    details = f"x{top.count:,}"
    if top.stored is not None:
        details = f"stored as {spelled(top.stored)}, {details}"
    if top.first:
        details += f", first at {position(top.first)}"
    parts = [f"{spelled(top.value)} ({details})"]
    parts += [f"{spelled(entry.value)} (x{entry.count:,})" for entry in values[1:2]]
    parts += [spelled(entry.value) for entry in values[2:_QUOTED]]
    text = ", ".join(parts)
    if distinct > _QUOTED:
        text += f" and {distinct - _QUOTED:,} more"
    return text


_Source = tuple[Shown, list[int], dict[int, Shown]]
"""An offending value, the columns that become it, and by column the stored values that differ from it."""


def _sources(group: Group, status: Status) -> list[_Source]:
    """Return each value with this status, and the stored values that become it."""
    columns_by_value: dict[Value, list[int]] = {}
    for column, (value, its_status) in enumerate(zip(group.values, group.statuses)):
        if its_status is status:
            columns_by_value.setdefault(value, []).append(column)

    sources = []
    for value, columns in columns_by_value.items():
        shown: Shown = value
        if status is Status.UNKNOWN_COLOR:
            shown = unpack(int(value))
        stored_as = {}
        for column in columns:
            stored = _stored(group, column)
            if stored != shown:
                stored_as[column] = stored
        sources.append((shown, columns, stored_as))
    return sources


def _stored(group: Group, column: int) -> Shown:
    """Return a column's stored value as users see it."""
    value = group.stored[column]
    if group.channels > 1:
        return unpack(int(value), group.channels)
    return value


def _value_counts(sources: list[_Source], facts: LabelFacts) -> list[ValueCount]:
    """Return the count and the first position of each offending value in one mask, most frequent first."""
    counts = facts.counts
    firsts = facts.firsts
    found = []
    for value, columns, stored_as in sources:
        earliest = columns[0]
        count = counts[earliest]
        if len(columns) > 1:
            earliest = min(columns, key=firsts.__getitem__)
            count = sum(counts[column] for column in columns)
        found.append(ValueCount(value, count, facts.unravel(firsts[earliest]), stored_as.get(earliest)))
    found.sort(key=lambda entry: -entry.count)
    return found
