"""Writes a plan's files, scans them, and puts them in place once they are proved to be the same dataset."""

from typing import NamedTuple

from labelguard._base.errors import ScanError
from labelguard._fix.decisions.settling import overrule
from labelguard._fix.plan import WholePlan
from labelguard._fix.proof import prove
from labelguard._fix.rescan import kept_paths, survey_of_output, trainer_conflicts
from labelguard._fix.writing.contents import Contents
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

    contents: Contents
    report: Report
    proved: str


def carry_out(whole: WholePlan, out: str, options: Options) -> Written:
    """Write the plan to the folder `out`. Unless all of it is written and proved, nothing is kept."""
    store = whole.source.store
    target = destination(out, _dataset_folders(whole))
    shown = store.resolve(out)
    try:
        with staged(target) as folder, shown_as(store, folder, shown):
            contents = Contents(folder, shown)
            _write(whole, contents, options)
            survey = survey_of_output(whole, shown, contents.unopened, options)
            proved = prove(whole, survey, shown, contents.lists)
            overrule(survey, kept_paths(whole, shown))
            findings = judge(survey)
            findings += trainer_conflicts(whole, survey, findings, contents, options)
            report = build_report(survey, findings, whole.source.commands.after_fix(shown))
            (folder / MANIFEST).write_text(manifest_of(whole, contents, proved), encoding="utf-8")
            originals = {name: path for path, name in (contents.images | contents.lists).items()}
            originals |= {output.name: output.label for output in whole.outputs}
            restrict(folder, store, whole.source.paths, originals, whole.layout.base)
    except OSError as error:
        raise ScanError(
            f"{out} could not be written, and nothing was kept: {error.strerror or error}."
        ) from None
    return Written(contents, report, proved)


def _dataset_folders(whole: WholePlan) -> list[str]:
    """Linked folders may lead anywhere, so each folder that holds a sample counts as the dataset."""
    folders = []
    for plan in whole.plans:
        dataset = plan.survey.dataset
        paths = (*(sample.label for sample in dataset.labeled), *plan.survey.images)
        folders += [*dataset.roots, *sorted({path.rpartition("/")[0] for path in paths} - {""})]
    return folders


def _write(whole: WholePlan, contents: Contents, options: Options) -> None:
    if whole.task.to_masks:
        from labelguard._fix.writing.to_masks import write_as_masks

        (plan,) = whole.plans
        write_as_masks(plan, contents, options)
        return
    for plan in whole.plans:
        contents.unopened += write_labels(plan, contents.folder, options)
    if whole.task.with_images:
        from labelguard._fix.writing.dataset import add_dataset_files

        add_dataset_files(whole, contents, options)
