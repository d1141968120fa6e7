"""Holds the scan of the output against the scan of the source and the plan.

It shares no code with the writers, so that no slip of theirs can vouch for itself.
"""

from collections.abc import Mapping

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted
from labelguard._fix.plan import WholePlan
from labelguard._fix.proof.classes import class_differences
from labelguard._fix.proof.copies import copy_differences
from labelguard._fix.proof.decisions import decision_differences
from labelguard._fix.proof.lists import list_differences
from labelguard._fix.proof.names import name_differences
from labelguard._fix.proof.samples import sample_differences
from labelguard._survey import Survey

_SHOWN = 5


def prove(whole: WholePlan, after: Survey, out: str, lists: Mapping[str, str]) -> str:
    """Return a sentence on what holds, or raise ScanError. `lists` has each list's new name."""
    differences = list(sample_differences(whole, after, out)) or [
        *decision_differences(whole, after, out),
        *class_differences(whole, after, out),
        *name_differences(whole, after, out),
        *copy_differences(whole),
        *list_differences(whole, out, lists),
    ]
    if not differences:
        return _statement(whole)
    lines = [f"{out} would not have been the same dataset, so nothing was kept:"]
    lines += [f"  {difference}" for difference in differences[:_SHOWN]]
    if len(differences) > _SHOWN:
        lines.append(f"  ... and {len(differences) - _SHOWN:,} more")
    lines.append(
        "The originals are untouched. If nothing in them explains this, it is a fault of labelguard."
    )
    raise ScanError("\n".join(lines))


def _statement(whole: WholePlan) -> str:
    task, config = whole.task, whole.plans[0].survey.config
    noun = "sample" if task.with_images and config.traits.per_image else "label"
    samples = f"the same {counted(len(whole.outputs), noun)}"
    if task.with_images:
        samples += " in the same splits"
    if any(plan.drops.entries for plan in whole.plans):
        samples += ", less what was dropped"
    changes = [output.change for output in whole.outputs if output.change]
    if task.to_masks:
        contents = "only the classes of its shapes"
    elif any(change.size for change in changes):
        contents = "the same classes"
    else:
        contents = f"the same {config.unit}s of each class"
    as_planned = ", after the changes above" if changes else ""
    return f"Proved: {samples}, and in each label {contents}{as_planned}."
