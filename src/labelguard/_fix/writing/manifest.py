"""The file in which `fix` lists every change. Users keep it, so its fields are a promise."""

from collections.abc import Sequence

from labelguard._base.json_text import dump
from labelguard._base.version import VERSION
from labelguard._fix.drops import Drop
from labelguard._fix.plan import Output, Plan
from labelguard._fix.planning.applying import steps_of
from labelguard._pipeline.source import Source

MANIFEST_VERSION = 1


def manifest_of(plan: Plan, source: Source, outputs: Sequence[Output], written: Sequence[bool]) -> str:
    is_converted = plan.task.to_masks
    changed = [
        _entry(output, is_converted)
        for output, done in zip(outputs, written)
        if done and (output.change or output.undo or is_converted)
    ]
    manifest = {
        "version": MANIFEST_VERSION,
        "labelguard": VERSION,
        "source": source.paths,
        "config": source.config.origin,
        "applied": steps_of(plan.survey.config) if plan.task.apply_config else [],
        "copied": sum(written) - len(changed),
        "left_out": [output.sample.label for output, done in zip(outputs, written) if not done],
        "files": changed,
        "dropped": list(map(dropped_entry, plan.drops.entries)),
    }
    if plan.unplaced:
        manifest["unplaced"] = [{"path": one.name, "source": one.sample.label} for one in plan.unplaced]
    if declined := {**plan.realignment.declined, **plan.not_snapped}:
        manifest["declined"] = [{"source": label, "reason": declined[label]} for label in sorted(declined)]
    return dump(manifest)


def _entry(output: Output, is_converted: bool) -> dict[str, object]:
    """Return what the manifest says of a label that was changed or moved."""
    change, undo = output.change, output.undo
    repairs = list(change.repairs) if change else []
    entry: dict[str, object] = {
        "path": output.name,
        "source": output.sample.label,
        "repairs": repairs,
        "changed": 0,
        "map": [],
    }
    if change:
        entry["changed"] = change.changed
        entry["map"] = [[old, new] for old, new in change.table.items() if old != new]
        if change.snapping:
            entry["far"] = change.snapping.far_pixels
        if change.size:
            repairs.append("--resize")
            entry["size"] = change.size
        if change.dropped or change.dropped_images:
            repairs.append("--drop")
    if undo:
        repairs.append("turn" if undo.turn else "move")
        entry["fits"] = undo.fits
    if is_converted:
        repairs.append("--to masks")
    return entry


def dropped_entry(drop: Drop) -> dict[str, object]:
    first = drop.findings[0]
    entry: dict[str, object] = {"source": drop.source, "what": drop.kind}
    if drop.image_name:
        entry["image"] = drop.image_name
    if drop.place is not None:
        entry["line" if first.annotation_id is None else "annotation_id"] = drop.place
    return entry | {"rule": first.rule, "reason": f"{first.path} {first.message}"}
