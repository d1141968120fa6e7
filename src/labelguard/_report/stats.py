"""The output of `labelguard stats`."""

from dataclasses import asdict

from labelguard._base.json_text import dump
from labelguard._base.wording import listed, printable
from labelguard._model.results import Report
from labelguard._report.json import opening
from labelguard._report.sections import verdict
from labelguard._report.text import Paint, describe
from labelguard._survey.stats import Frequencies, Stats

_BAR_CELLS = 24
_NAME_WIDTH = 24


def render_json(report: Report, stats: Stats) -> str:
    def classes(split: Frequencies) -> list[dict[str, object]]:
        return [
            {**asdict(c), "count": split.counts[c.id], "files": split.files[c.id]} for c in report.classes
        ]

    splits = [
        {
            "split": name,
            "labels": split.labels,
            "missing": stats.missing.get(name, []),
            "classes": classes(split),
        }
        for name, split in stats.splits.items()
    ]
    return dump(
        {
            **opening(report),
            "classes": [asdict(entry) for entry in report.classes],
            "splits": splits,
            "weighed_on": stats.weighed_on,
            "weights": stats.weights,
        }
    )


def render_text(report: Report, stats: Stats, paint: Paint, bar: str) -> str:
    unit, total = report._extras.unit + "s", sum(entry.count for entry in report.classes) or 1
    largest = max((entry.count for entry in report.classes), default=0) or 1
    splits = stats.splits if len(stats.splits) > 1 else {}
    table = [["id", "name", "", "share", unit, "files", *(f"{printable(name)} (files)" for name in splits)]]
    for entry in report.classes:
        cells = bar * max(bool(entry.count), round(_BAR_CELLS * entry.count / largest))
        shares = (
            f"{s.counts[entry.id] / (s.counts.total() or 1):.2%} ({s.files[entry.id]:,})"
            for s in splits.values()
        )
        name = printable(entry.name)[:_NAME_WIDTH]
        table.append(
            [
                str(entry.id),
                name,
                cells,
                f"{entry.count / total:.2%}",
                f"{entry.count:,}",
                f"{entry.files:,}",
                *shares,
            ]
        )
    widths = [max(map(len, column)) for column in zip(*table)]
    heading, *rows = (
        "  ".join(
            cell.ljust(width) if i in (1, 2) else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths))
        )
        for row in table
    )
    lines = [*describe(report._inputs, paint), "", paint(heading, "dim"), *rows, ""]
    for split, ids in stats.missing.items():
        if ids:
            names = listed([report.classes[i].name for i in ids], 10)
            lines.append(f"{paint(f'missing from {printable(split)}:', 'warning')} {printable(names)}")
    lines.append(paint(f"# class weights, from {printable(stats.weighed_on)}", "dim"))
    lines += [f"{name} = {weights}" for name, weights in stats.weights.items()]
    if not report.ok:
        lines += [
            "",
            paint(verdict(report), "error"),
            "These figures leave out what is wrong. `labelguard scan` shows it.",
        ]
    return "\n".join(lines) + "\n"
