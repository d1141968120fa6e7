"""Surveys what `fix` has written."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace

from msgspec import structs
from msgspec.structs import replace as replace_fields

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted, listed
from labelguard._fix.decisions.table import KEEP
from labelguard._fix.plan import Plan, WholePlan
from labelguard._fix.planning.realigned import rearranged
from labelguard._fix.writing.class_names import renamed_lists
from labelguard._fix.writing.contents import Contents
from labelguard._fix.writing.new_config import config_of_output, own_settings
from labelguard._measure.meter import Options
from labelguard._model.config import LOADER_STEPS
from labelguard._model.dataset import Dataset, concatenate
from labelguard._model.flaws import Flaw
from labelguard._model.results import Finding
from labelguard._rules import RULES
from labelguard._scan.collect import collect, measure
from labelguard._scan.discovery import PathDataset
from labelguard._scan.judge import findings_of, judge
from labelguard._scan.source import open_source
from labelguard._storage import join
from labelguard._survey import Survey

# These need the config that the values were stored under, so they cannot show once the values are converted.
_OF_THE_STORED_VALUES = ("converted-twice", "shifted-classes", "inflated-classes", "double-remap")
# A trainer takes these from its own file, whatever labelguard.yaml says.
_OF_THE_TRAINER = (
    "n_classes",
    "ignore_index",
    *LOADER_STEPS,
    "label_format",
    "kpt_shape",
    "labels",
    "images",
)


def survey_of_output(whole: WholePlan, out: str, unopened: Collection[str], options: Options) -> Survey:
    """Survey a whole dataset as `labelguard scan` would, and mere labels with the source's images."""
    if not whole.task.with_images:
        return _survey_of_labels(whole, out, unopened, options)
    try:
        survey = collect(
            open_source([out], None, {}, store=whole.source.store), options, deep=whole.task.deep
        )
    except ScanError as error:
        raise ScanError(f"the new dataset could not be checked, so nothing was kept: {error}") from None
    # What is not in the output cannot show there, and is no less wrong for that.
    absent = [
        Flaw(finding.path, finding.message, rule=finding.rule)
        for finding in whole.remaining
        if finding.rule in ("unreadable", "class-map-mismatch") and not _is_there(finding.path, whole, out)
    ]
    survey.dataset = survey.dataset.with_flaws([*absent, *_hidden_by_converting(whole)])
    return survey


def trainer_conflicts(
    whole: WholePlan, after: Survey, findings: Sequence[Finding], contents: Contents, options: Options
) -> list[Finding]:
    """Return an error if the trainer's file has faults that the labelguard.yaml over it hides."""
    out, rule = contents.out, RULES["config-conflict"]
    if not contents.trainer_name or after.config.is_off(rule.name):
        return []
    file = join(out, contents.trainer_name)
    own = own_settings(whole.plans[0], file, [out])
    differing = [key for key in _OF_THE_TRAINER if getattr(own, key) != getattr(after.config, key)]
    if not differing:
        return []
    config = replace(after.config, **{key: getattr(own, key) for key in (*differing, "classes", "lists")})
    source = structs.replace(open_source([out], None, {}, store=whole.source.store), config=config)
    known = {(one.rule, one.path, one.line) for one in findings}
    try:
        found = judge(collect(source, options, deep=False))
        errors = [
            one for one in found if one.severity == "error" and (one.rule, one.path, one.line) not in known
        ]
        fault = errors and f"{counted(len(errors), 'error')}, such as: {errors[0]}"
    except ScanError as error:
        fault = f"this: {str(error).splitlines()[0]}"
    if not fault:
        return []
    keys = listed([f"`{key}`" for key in differing])
    message = f"does not fit the new labels, and differs from your settings in {keys}"
    message += f". Under this file alone, a scan finds {fault}"
    return findings_of(rule, [Flaw(file, message)], after)


def kept_paths(whole: WholePlan, out: str) -> set[str]:
    """Return what a scan of the output calls the labels and images that the user has decided to keep."""
    paths = set()
    for plan in whole.plans:
        names = {output.label: output.name for output in plan.outputs} if plan.decisions else {}
        for sample, image, _ in (one.target for one in plan.decisions if one.row.verdict == KEEP):
            if image:
                paths.add(join(out, plan.layout.name(image)) if whole.task.with_images else image)
            elif sample.label in names:
                paths.add(join(out, names[sample.label]))
    return paths


def _is_there(path: str | None, whole: WholePlan, out: str) -> bool:
    layout = whole.layout
    if not path or not layout.holds(path):
        return False
    is_a_split = any(path in plan.survey.dataset.class_folders for plan in whole.plans)
    return is_a_split or whole.source.store.kind(join(out, layout.name(path))) == "file"


def _hidden_by_converting(whole: WholePlan) -> list[Flaw]:
    return [
        Flaw(finding.path, finding.message, rule=finding.rule)
        for plan in whole.plans
        if plan.translation or plan.applied_steps
        for finding in plan.remaining
        if finding.rule in _OF_THE_STORED_VALUES
    ]


def _survey_of_labels(whole: WholePlan, out: str, unopened: Collection[str], options: Options) -> Survey:
    """Survey the new labels. Unless they moved, they keep their old images, so flaws of pairing show."""
    dataset = concatenate([_with_new_labels(plan, out, set(unopened)) for plan in whole.plans])
    count = len(whole.outputs) - len(unopened)
    dataset = dataset.described(labels=[f"{out}{os.sep} ({count:,})"], left_out=[], junk=[])
    config = config_of_output(whole)
    for plan in whole.plans:
        dataset = replace(dataset, class_lists={**dataset.class_lists, **renamed_lists(plan)})
    if any(plan.new_names for plan in whole.plans):
        # The sources' lists of names no longer speak of these labels.
        dataset = replace(dataset, class_lists={})
        config = replace(config, trainer=config.trainer and structs.replace(config.trainer, names=()))
    source = whole.source
    survey = measure(source, [PathDataset(dataset.with_flaws(_hidden_by_converting(whole)))], config, options)
    if whole.task.deep:
        from labelguard._scan.deep import measure_deep

        measure_deep(source.store, survey, options)
    return survey


def _with_new_labels(plan: Plan, out: str, unopened: set[str]) -> Dataset:
    dataset, drops = rearranged(plan.survey.dataset, plan.realignment), plan.drops
    samples = []
    for output in plan.outputs:
        label = output.label if output.label in unopened else join(out, output.name)
        samples.append(replace_fields(drops.without_images(output.place), label=label))
    samples += [sample for sample in dataset.unlabeled if sample.path not in drops.files]
    settled = {(finding.path, finding.message) for drop in drops.entries for finding in drop.findings}
    flaws = [
        one for one in dataset.flaws if (one.path, one.message) not in settled and one.path not in drops.files
    ]
    return replace(dataset, samples=samples, flaws=flaws)
