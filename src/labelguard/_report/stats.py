"""The output of `labelguard stats`."""

from collections.abc import Iterator
from dataclasses import asdict

from labelguard._base.json_text import dump
from labelguard._base.wording import counted, listed, printable, spelled
from labelguard._model.results import ReportData
from labelguard._report.json import opening
from labelguard._report.sections import verdict
from labelguard._report.tables import aligned
from labelguard._report.text import Paint, describe
from labelguard._survey.stats import Frequencies, Stats
from labelguard._survey.values import Values

_BAR_CELLS = 24
_NAME_WIDTH = 24
_MOST_VALUES = 64
_LISTED_MISSING_CLASSES = 10
# The name and the bar. The other columns hold numbers.
_LEFT_ALIGNED_COLUMNS = (1, 2)


def render_json(report: ReportData, stats: Stats) -> str:
    return dump(document_of(report, stats))


def document_of(report: ReportData, stats: Stats) -> dict[str, object]:
    splits = [
        {
            "split": name,
            "labels": split.labels,
            "missing": stats.missing.get(name, []),
            "classes": _classes_in_split(report, split),
            "ignored": _ignored(split),
        }
        for name, split in stats.splits.items()
    ]
    document = {
        **opening(report),
        "classes": [asdict(entry) for entry in report.classes],
        "ignored": _ignored(stats.overall),
        "repeats": stats.repeats,
        "splits": splits,
        "weighed_on": stats.weighed_on,
        "weights": stats.weights,
    }
    if values := stats.values:
        document["values"] = [
            {"value": value, "count": count, "files": values.files[value]}
            for value, count in values.in_order()
        ]
        document["unlisted"] = values.unlisted
    return document


def _ignored(found: Frequencies) -> dict[str, float]:
    return {"count": found.ignored, "share": round(found.ignored_share, 6)}


def _classes_in_split(report: ReportData, split: Frequencies) -> list[dict[str, object]]:
    """Return the JSON entry of each class, with the counts of one split."""
    return [
        {**asdict(entry), "count": split.counts[entry.id], "files": split.files[entry.id]}
        for entry in report.classes
    ]


def render_text(report: ReportData, stats: Stats, paint: Paint, bar: str) -> str:
    """Return the table of classes and the class weights. `bar` is the character that draws the bars."""
    table = _value_table(report, stats.values, bar) if stats.values else _class_table(report, stats, bar)
    heading, *rows = aligned(table, _LEFT_ALIGNED_COLUMNS)
    lines = [*describe(report._inputs, paint), "", paint(heading, "dim"), *rows, ""]
    if stats.overall.ignored:
        lines.append(_ignored_line(report, stats))
    for label, twin in stats.repeats.items():
        lines.append(printable(f"not counted: {label}, whose objects are all in {twin}"))
    for split, class_ids in stats.missing.items():
        if class_ids:
            names = [report.classes[class_id].name for class_id in class_ids]
            title = paint(f"missing from {printable(split)}:", "warning")
            lines.append(f"{title} {printable(listed(names, _LISTED_MISSING_CLASSES))}")
    if stats.values:
        lines += _notes_on_values(stats.values)
    else:
        lines.append(paint(f"# class weights, from {printable(stats.weighed_on)}", "dim"))
    lines += [f"{name} = {weights}" for name, weights in stats.weights.items()]
    if not report.ok:
        lines += [
            "",
            paint(verdict(report), "error"),
            "These figures leave out what is wrong. `labelguard scan` shows it.",
        ]
    return "\n".join(lines) + "\n"


def _ignored_line(report: ReportData, stats: Stats) -> str:
    line = f"ignored: {stats.overall.ignored_share:.2%} of all {report._extras.unit}s"
    if len(stats.splits) > 1:
        shares = (f"{printable(name)} {split.ignored_share:.2%}" for name, split in stats.splits.items())
        line += f" ({', '.join(shares)})"
    return line


def _class_table(report: ReportData, stats: Stats, bar: str) -> list[list[str]]:
    """Return the cells of the table: a heading, then a row for each class."""
    counts = [entry.count for entry in report.classes]
    total = sum(counts) or 1
    largest = max(counts, default=0) or 1
    # The column of a single split would only repeat the totals.
    splits = stats.splits if len(stats.splits) > 1 else {}
    heading = ["id", "name", "", "share", report._extras.unit + "s", "files"]
    heading += [f"{printable(name)} (files)" for name in splits]
    table = [heading]
    for entry in report.classes:
        row = [
            str(entry.id),
            printable(entry.name)[:_NAME_WIDTH],
            bar * _bar_length(entry.count, largest),
            f"{entry.count / total:.2%}",
            f"{entry.count:,}",
            f"{entry.files:,}",
        ]
        for split in splits.values():
            share = split.counts[entry.id] / (split.counts.total() or 1)
            row.append(f"{share:.2%} ({split.files[entry.id]:,})")
        table.append(row)
    return table


def _value_table(report: ReportData, values: Values, bar: str) -> list[list[str]]:
    """Return the cells of the table of stored values: a heading, then the commonest in their own order."""
    commonest = dict(values.counts.most_common(_MOST_VALUES))
    total = values.counts.total() + values.unlisted or 1
    largest = max(commonest.values(), default=1)
    table = [["value", "", "", "share", report._extras.unit + "s", "files"]]
    for value, count in values.in_order():
        if value in commonest:
            color = "#" + bytes(value[:3]).hex() if isinstance(value, tuple) and len(value) > 2 else ""
            figures = [f"{count / total:.2%}", f"{count:,}", f"{values.files[value]:,}"]
            table.append([printable(spelled(value)), color, bar * _bar_length(count, largest), *figures])
    return table


def _notes_on_values(values: Values) -> Iterator[str]:
    if len(values.counts) > _MOST_VALUES:
        yield f"{len(values.counts) - _MOST_VALUES:,} rarer values are not shown (--format json lists them)."
    if values.unlisted:
        yield f"{counted(values.unlisted, 'pixel')} hold values that are too many to list, or several bands."
    yield "With --n-classes or --config, these are judged and weighed. `labelguard init` drafts a config."


def _bar_length(count: int, largest: int) -> int:
    """Return the number of cells in a class's bar. A class that occurs at all gets at least one."""
    if not count:
        return 0
    return max(1, round(_BAR_CELLS * count / largest))
