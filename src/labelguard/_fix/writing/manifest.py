"""The file in which `fix` lists every change. Users keep it, so its fields are a promise."""

from labelguard._base.json_text import dump
from labelguard._base.version import VERSION
from labelguard._fix.classes.translation import LEFT_OUT
from labelguard._fix.drops import Drop
from labelguard._fix.output import Output
from labelguard._fix.plan import WholePlan
from labelguard._fix.writing.contents import Contents
from labelguard._model.results import place_of

MANIFEST_VERSION = 1


def manifest_of(whole: WholePlan, contents: Contents, proved: str) -> str:
    is_converted = whole.task.to_masks
    absent = set(contents.unopened)
    written = [output for output in whole.outputs if output.label not in absent]
    with_drops = {drop.source for plan in whole.plans for drop in plan.drops.entries}
    changed = [
        _entry(one, is_converted, has_drops=one.label in with_drops)
        for one in written
        if one.change or one.undo or is_converted
    ]
    manifest = {
        "version": MANIFEST_VERSION,
        "labelguard": VERSION,
        "source": whole.source.paths,
        "config": whole.source.config.origin,
        "applied": _applied(whole),
        "proved": proved,
        "copied": len(written) - len(changed),
        "left_out": contents.unopened,
        "files": changed,
        "dropped": [dropped_entry(drop) for plan in whole.plans for drop in plan.drops.entries],
        "left_behind": [{"source": path, "reason": reason} for path, reason in contents.left_behind.items()],
    }
    if names := _names_of_ids(whole):
        manifest["classes"] = names
    if whole.task.decisions is not None:
        manifest["decisions"] = {"file": whole.task.decisions, "rows": _decisions(whole)}
    if unplaced := [one for plan in whole.plans for one in plan.unplaced]:
        manifest["unplaced"] = [{"path": one.name, "source": one.label} for one in unplaced]
    if declined := _declined(whole):
        manifest["declined"] = [{"source": label, "reason": declined[label]} for label in sorted(declined)]
    return dump(manifest)


def _decisions(whole: WholePlan) -> list[dict[str, object]]:
    decisions = sorted((one for plan in whole.plans for one in plan.decisions), key=lambda one: one.row.line)
    return [
        {"line": row.line, "path": target.path, "decision": row.verdict, "map": row.map}
        for row, target in decisions
    ]


def _names_of_ids(whole: WholePlan) -> list[str]:
    """Return the name of each stored id, for labels that have no config with them to say it."""
    config = whole.plans[0].written_config
    if (
        whole.task.with_images
        or config.traits.classes_by != "id"
        or not config.names()
        or config.loader_steps()
    ):
        return []
    return config.names_by_id()


def _declined(whole: WholePlan) -> dict[str, str]:
    declined = {file: doubt.message for doubt in whole.doubts for file in doubt.files}
    for plan in whole.plans:
        declined |= plan.realignment.declined
    return declined


def _applied(whole: WholePlan) -> list[str]:
    keys = [key for plan in whole.plans for key in plan.applied_steps]
    if whole.task.apply_config:
        keys += whole.source.config.loader_steps()
    return list(dict.fromkeys(keys))


def _entry(output: Output, is_converted: bool, *, has_drops: bool) -> dict[str, object]:
    """Return what the manifest says of a label that was changed or moved."""
    change, undo = output.change, output.undo
    repairs = list(change.repairs) if change else []
    entry: dict[str, object] = {
        "path": output.name,
        "source": output.label,
        "repairs": repairs,
        "changed": 0,
        "map": [],
    }
    if change:
        entry["changed"] = change.changed
        table = {**change.table, **dict.fromkeys(sorted(change.left_out, key=str), LEFT_OUT)}
        entry["map"] = [[old, new] for old, new in table.items() if old != new]
        if change.by_image:
            entry["images"] = [
                {"image": name, "map": list(map(list, own.items()))} for name, own in change.by_image.items()
            ]
        if change.restoring:
            entry["far"] = change.restoring.far_pixels
        if change.size:
            repairs.append("--resize")
            entry["size"] = change.size
        if clipped := change.tidying.clipped:
            repairs.append("clip")
            entry["clipped"] = sorted(clipped, key=str)
        if copies := change.tidying.copies:
            repairs.append("copies")
            entry["copies"] = sorted(copies, key=str)
        if change.dropped_images or (has_drops and change.dropped - copies):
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
        entry["line" if first.annotation_id is None else "annotation_id"] = place_of(first)
    return entry | {"rule": first.rule, "reason": f"{first.path} {first.message}"}
