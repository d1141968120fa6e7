"""The tables that the report formats for people share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from labelguard._base.ordering import alternating
from labelguard._base.wording import counted, escape_ci_command, printable
from labelguard._diff.comparison import KINDS, Comparison
from labelguard._diff.differences import Difference
from labelguard._diff.report.class_map import class_map_changes
from labelguard._diff.versions import Version
from labelguard._report.tables import aligned

_MOST_SPLITS = 6
_LONGEST_NAME = 40
_LEAST_SHIFT = 0.01
"""A share that moves by less than this part of itself is not shown."""


class Table(NamedTuple):
    title: str
    heading: Sequence[str]
    rows: Sequence[Sequence[str]]
    texts: tuple[int, ...]
    """The columns that hold no numbers."""
    left_out: int = 0

    def lines(self) -> list[str]:
        cells = [[printable(cell) for cell in row] for row in (self.heading, *self.rows)]
        lines = list(map(escape_ci_command, aligned(cells, self.texts)))
        if self.left_out:
            lines.append(f"... and {self.left_out:,} more (--format json lists them all)")
        return lines


def tables(comparison: Comparison, most_rows: int) -> list[Table]:
    """Return the tables that have something to show, each with its most telling rows."""
    found = [_class_map(comparison)]
    if comparison.differences:
        found += [_splits(comparison), _transitions(comparison), _shares(comparison)]
        found.append(_samples(comparison, most_rows))
    return [
        table._replace(rows=table.rows[:most_rows], left_out=table.left_out + len(table.rows[most_rows:]))
        for table in found
        if table.rows
    ]


def _class_map(comparison: Comparison) -> Table:
    rows = list(class_map_changes(comparison.old.config, comparison.new.config))
    return Table("The config", ["setting", "before", "after"], rows, (0, 1, 2))


def _split_name(split: str | None, comparison: Comparison) -> str:
    return split or ("no split" if len(comparison.splits) > 1 else "all")


def _splits(comparison: Comparison) -> Table:
    counts: Counter[tuple[str | None, str]] = Counter()
    for difference in comparison.differences:
        split = difference.item.sample.split
        if difference.kind in ("added", "removed"):
            counts[split, difference.kind] += 1
        elif difference.old and difference.old.sample.split != split:
            counts[split, "moved in"] += 1
            counts[difference.old.sample.split, "moved out"] += 1
        elif difference.is_moved:
            counts[split, "renamed"] += 1
        if difference.is_changed:
            counts[split, "changed"] += 1
    used = {column for _, column in counts}
    columns = [
        one for one in ("added", "removed", "moved in", "moved out", "renamed", "changed") if one in used
    ]
    rows = []
    for split in comparison.splits:
        numbers = [comparison.old.sizes[split], comparison.new.sizes[split]]
        numbers += [counts[split, column] for column in columns]
        rows.append([_split_name(split, comparison), *(f"{number:,}" for number in numbers)])
    return Table("Samples", ["split", "before", "after", *columns], rows, (0,))


def _transitions(comparison: Comparison) -> Table:
    rows = [
        [*(name[:_LONGEST_NAME] for name in comparison.names(move)), f"{amount:,}", f"{samples:,}"]
        for move, amount, samples in comparison.transitions
    ]
    heading = ["was", "is", f"{comparison.new.config.unit}s", f"{comparison.noun}s"]
    return Table("What became what", heading, rows, (0, 1))


def class_rows(comparison: Comparison) -> Iterator[tuple[str, int | None, int | None]]:
    """Yield the name, the old id and the new id of each class of either version."""
    old, new = comparison.old.config, comparison.new.config
    for old_id, new_id in comparison.counterparts.items():
        if new_id is not None and new_id < (new.n_classes or 0):
            yield new.class_name(new_id), old_id, new_id
        else:
            yield old.class_name(old_id), old_id, None
    for new_id in sorted(set(range(new.n_classes or 0)).difference(comparison.counterparts.values())):
        yield new.class_name(new_id), None, new_id


def count_of(side: Version, split: str | None, class_id: int | None) -> int:
    return 0 if class_id is None else side.counts[split][class_id]


def _shares(comparison: Comparison) -> Table:
    """Return each class's share of each split that has changed, with the largest shifts first."""
    old, new = comparison.old, comparison.new
    splits = [split for split in comparison.splits if old.counts[split] != new.counts[split]][:_MOST_SPLITS]
    totals = {split: (old.counts[split].total() or 1, new.counts[split].total() or 1) for split in splits}
    ranked = []
    for name, old_id, new_id in class_rows(comparison):
        shares = [
            (count_of(old, split, old_id) / totals[split][0], count_of(new, split, new_id) / totals[split][1])
            for split in splits
        ]
        cells = [(_percent(before), _percent(after)) for before, after in shares]
        shift = max((abs(after - before) / (max(before, after) or 1) for before, after in shares), default=0)
        if shift >= _LEAST_SHIFT:
            ranked.append(
                (shift, [name[:_LONGEST_NAME], *(f"{before} -> {after:>7}" for before, after in cells)])
            )
    rows = [row for _, row in sorted(ranked, key=lambda entry: -entry[0])]
    return Table("Class shares", ["class", *(_split_name(split, comparison) for split in splits)], rows, (0,))


def _percent(share: float) -> str:
    if not share:
        return "none"
    return "<0.01%" if share < 0.0001 else f"{share:.2%}"


def _samples(comparison: Comparison, most_rows: int) -> Table:
    """Return the largest changes, with some of each kind."""
    by_kind = ([one for one in comparison.largest_first if one.kind == kind] for kind in KINDS)
    shown = sorted(islice(alternating(*by_kind), most_rows), key=lambda one: KINDS.index(one.kind))
    rows = [[one.kind, one.item.place, describe(one, comparison)] for one in shown]
    return Table(
        "Changes", ["change", "sample", ""], rows, (0, 1, 2), len(comparison.differences) - len(rows)
    )


def describe(difference: Difference, comparison: Comparison) -> str:
    """Return what has happened to one sample."""
    old, new, edit = difference.old, difference.new, difference.edit
    parts = []
    if difference.copy_of:
        parts.append(f"a copy of {difference.copy_of.place}")
    if old and new and difference.is_moved:
        parts.append(f"from {old.place if old.key != new.key else old.sample.split or 'no split'}")
    if difference.image_change:
        parts.append(f"image {difference.image_change}")
    if edit.count and not edit.is_estimate:
        unit = comparison.new.config.unit
        amount = f"{counted(edit.count, unit)} ({_percent(edit.count / edit.total)})"
        if unit != "pixel":
            amount = f"{edit.count:,} of {counted(edit.total, unit)}"
        moves = Counter(edit.changed_moves)
        for move, count in moves.most_common(1):
            if 2 * count >= edit.count:
                amount += f", {'' if count == edit.count else 'mostly '}{' -> '.join(comparison.names(move))}"
        parts.append(amount)
    return "; ".join(filter(None, [*parts, edit.remark]))
