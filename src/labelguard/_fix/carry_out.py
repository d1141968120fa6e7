"""Writes a plan's files, scans them, and puts them in place once they are proved to be the same dataset."""

import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from labelguard._base.errors import ScanError
from labelguard._fix.decisions.settling import overrule
from labelguard._fix.plan import WholePlan
from labelguard._fix.proof import prove
from labelguard._fix.rescan import kept_paths, survey_of_dataset, survey_of_labels
from labelguard._fix.writing.dataset import Additions, account_for_masks, add_dataset_files
from labelguard._fix.writing.labels import write_labels
from labelguard._fix.writing.manifest import manifest_of
from labelguard._fix.writing.permissions import restrict
from labelguard._fix.writing.staging import destination, shown_as, staged
from labelguard._measure.meter import Options
from labelguard._model.change import MANIFEST
from labelguard._report.report import Report
from labelguard._scan.judge import build_report, judge


class Written(NamedTuple):
    """What is in the output folder."""

    folder: str
    report: Report
    added: Additions
    proved: str


def carry_out(whole: WholePlan, out: str, options: Options) -> Written:
    """Write the plan to the folder `out`. Unless all of it is written and proved, nothing is kept."""
    store = whole.source.store
    target = destination(out, _dataset_folders(whole))
    shown = store.resolve(out)
    try:
        with staged(target) as folder, shown_as(store, folder, shown):
            unopened, added = _write(whole, folder, shown, options)
            if whole.task.with_images:
                survey = survey_of_dataset(whole, shown, options)
            else:
                survey = survey_of_labels(whole, shown, unopened, options)
            proved = prove(whole, survey, shown, added.account.lists)
            overrule(survey, kept_paths(whole, shown))
            report = build_report(survey, judge(survey), whole.source.commands.after_fix(shown))
            (folder / MANIFEST).write_text(
                manifest_of(whole, unopened, added.account, proved), encoding="utf-8"
            )
            originals = {name: image for image, name in added.images.items()}
            originals |= {name: path for path, name in added.account.lists.items()}
            originals |= {output.name: output.label for output in whole.outputs}
            restrict(folder, store, whole.source.paths, originals, whole.layout.base)
    except OSError as error:
        raise ScanError(
            f"{out} could not be written, and nothing was kept: {error.strerror or error}."
        ) from None
    return Written(shown, report, added, proved)


def _dataset_folders(whole: WholePlan) -> list[str]:
    """Linked folders may lead anywhere, so each folder that holds a sample counts as the dataset."""
    folders = []
    for plan in whole.plans:
        dataset = plan.survey.dataset
        paths = (*(sample.label for sample in dataset.labeled), *plan.survey.images)
        folders += [*dataset.roots, *sorted(set(map(posixpath.dirname, paths)) - {""})]
    return folders


def _write(whole: WholePlan, folder: Path, out: str, options: Options) -> tuple[Sequence[str], Additions]:
    """Fill the folder. Return the labels that could not be opened, and what was written beside the others."""
    if whole.task.to_masks:
        from labelguard._fix.writing.to_masks import write_as_masks

        (plan,) = whole.plans
        write_as_masks(plan, whole.source.store, folder, options)
        return [], account_for_masks(plan, folder, out)
    unopened = [
        label for plan in whole.plans for label in write_labels(plan, whole.source.store, folder, options)
    ]
    return unopened, add_dataset_files(whole, folder, out, options) if whole.task.with_images else Additions()
