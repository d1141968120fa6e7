"""A change, for programs. Its fields are a promise: later releases only add to them."""

from labelguard._base.json_text import dump
from labelguard._diff.comparison import Comparison, Transition
from labelguard._diff.differences import Difference
from labelguard._diff.report import DiffReport
from labelguard._diff.report.class_map import class_map_changes
from labelguard._diff.report.overview import class_rows, count_of
from labelguard._report import json as scan_json


def render(review: DiffReport) -> str:
    return dump(document_of(review))


def document_of(review: DiffReport) -> dict[str, object]:
    comparison, summary = review.comparison, review.report.summary
    of_scan = scan_json.document_of(review.report)
    settings = class_map_changes(comparison.old.config, comparison.new.config)
    return {
        "version": scan_json.VERSION,
        "ok": review.report.ok,
        "summary": {**comparison.summary, "errors": summary.errors, "warnings": summary.warnings},
        "old": review.old,
        "inputs": of_scan["inputs"],
        "config": [{"setting": setting, "from": was, "to": now} for setting, was, now in settings],
        "changes": [_change(difference) for difference in comparison.differences],
        "transitions": [_transition(transition, comparison) for transition in comparison.transitions],
        "splits": [_split(split, comparison) for split in comparison.splits],
        "findings": of_scan["findings"],
        "causes": of_scan["causes"],
    }


def _change(difference: Difference) -> dict[str, object]:
    item, edit = difference.item, difference.edit
    entry: dict[str, object] = {
        "path": item.sample.path,
        "change": difference.kind,
        "split": item.sample.split,
    }
    if item.image_name:
        entry["image"] = item.image_name
    if difference.old and difference.is_moved:
        entry |= {"from": difference.old.sample.path, "from_split": difference.old.sample.split}
    entry["count"] = edit.count
    if difference.copy_of:
        entry["copy_of"] = difference.copy_of.sample.path
    if difference.image_change:
        entry["image_change"] = difference.image_change
    if edit.remark:
        entry["note"] = edit.remark
    return entry


def _transition(transition: Transition, comparison: Comparison) -> dict[str, object]:
    old, new = transition.move
    return {
        "from": old and old.value,
        "to": new and new.value,
        "from_name": comparison.old.name(old),
        "to_name": comparison.new.name(new),
        "count": transition.amount,
        "files": transition.samples,
    }


def _split(split: str | None, comparison: Comparison) -> dict[str, object]:
    old, new = comparison.old, comparison.new
    classes = [
        {
            "id": new_id,
            "name": name,
            "before": count_of(old, split, old_id),
            "after": count_of(new, split, new_id),
        }
        for name, old_id, new_id in class_rows(comparison)
    ]
    return {"split": split, "before": old.sizes[split], "after": new.sizes[split], "classes": classes}
