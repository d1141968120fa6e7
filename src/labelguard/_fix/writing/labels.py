"""Writes a plan's labels."""

from pathlib import Path

from labelguard._base.errors import ScanError
from labelguard._fix.output import Output
from labelguard._fix.plan import Plan
from labelguard._fix.writing.one_file import LabelJob, write_label
from labelguard._fix.writing.parallel import in_parallel
from labelguard._fix.writing.texts import encoding_in_doubt, encoding_refusal
from labelguard._measure.meter import Options
from labelguard._model.facts import LabelFacts


def write_labels(plan: Plan, folder: Path, options: Options) -> list[str]:
    """Write the labels, and return those that could not be opened."""
    if plan.survey.dataset.class_folders:
        # They are written as images, which may be links.
        return []
    store = plan.store
    # Names in a guessed encoding must not go into labels, which are UTF-8.
    has_names = any(output.change and output.change.categories for output in plan.outputs)
    if has_names and not "".join(plan.new_names).isascii() and encoding_in_doubt(store, plan.file_of_names):
        raise encoding_refusal(plan.file_of_names)
    shapes = {output.facts.shape for output in plan.outputs if isinstance(output.facts, LabelFacts)}
    shapes.update(output.change.size for output in plan.outputs if output.change and output.change.size)
    jobs = [_job(plan, output, folder) for output in plan.outputs]
    written = in_parallel("writing", write_label, jobs, store, options, shapes)
    for output in plan.unplaced:
        if not write_label(store, _job(plan, output, folder)):
            raise ScanError(f"{output.label} can no longer be opened, so nothing was written.")
    return [job.label for job, is_written in zip(jobs, written) if not is_written]


def _job(plan: Plan, output: Output, folder: Path) -> LabelJob:
    return LabelJob(
        output.label,
        f"{folder}/{output.name}",
        plan.survey.dataset.label_format,
        output.change,
        output.data_file,
        output.undo.data_file if output.undo else None,
        is_realigned=output.undo is not None,
    )
