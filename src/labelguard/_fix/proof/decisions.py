"""Proves that each decision has been followed. The new classes themselves are proved with all the others."""

from collections.abc import Iterator

from labelguard._fix.decisions.table import DROP, KEEP
from labelguard._fix.plan import WholePlan
from labelguard._storage import join
from labelguard._survey import Survey


def decision_differences(whole: WholePlan, after: Survey, out: str) -> Iterator[str]:
    if not any(plan.decisions for plan in whole.plans):
        return
    found = {(one.label, name) for one in after.dataset.labeled for name in ("", *one.image_names)}
    for plan in whole.plans:
        outputs = {output.label: output for output in plan.outputs}
        relabeled = {one.target.key for output in plan.outputs for one in output.relabelings}
        for row, target in plan.decisions:
            output = outputs.get(target.sample.label)
            is_there = output and (join(out, output.name), target.image_name) in found
            is_changed = target.key in relabeled or bool(output and output.undo)
            if row.verdict == DROP:
                is_followed = not is_there
            elif row.verdict == KEEP:
                is_followed = not is_changed
            else:
                is_followed = is_changed or output is None
            if not is_followed:
                yield f"{target.path} would not follow `{row.verdict}` in line {row.line} of {row.file}"
