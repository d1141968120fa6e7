"""Reads the sources, checks what `fix` is asked for, and has each source planned."""

import math
import posixpath
from collections.abc import Sequence

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import ScanError
from labelguard._base.wording import dimensions, listed
from labelguard._config.textfiles import read_text
from labelguard._config.trainers import merged
from labelguard._fix.classes.nearby import manifest_in
from labelguard._fix.classes.origins import origins_of, refuse_differing_names
from labelguard._fix.classes.remaining_names import with_remaining_declared_names
from labelguard._fix.decisions.matching import Decision, match_rows
from labelguard._fix.decisions.settling import overrule
from labelguard._fix.decisions.table import REPAIR, read_rows
from labelguard._fix.output import Output
from labelguard._fix.plan import Plan, WholePlan
from labelguard._fix.planning.numbering_of_masks import name_masks
from labelguard._fix.planning.one_form import store_uniformly
from labelguard._fix.planning.output_names import OutputLayout, absolute, refuse_shared_names
from labelguard._fix.planning.planner import fill_in
from labelguard._formats import optional
from labelguard._measure.meter import Options
from labelguard._model.choices import Assumption
from labelguard._model.facts import ObjectFacts
from labelguard._model.fix_task import COPY, LINK, FixTask
from labelguard._scan.category_ids import require_settled_ids
from labelguard._scan.collect import collect
from labelguard._scan.judge import judge
from labelguard._scan.source import Source
from labelguard._survey import Survey


def plan_repairs(source: Source, task: FixTask, options: Options) -> WholePlan:
    rows = [] if task.decisions is None else read_rows(source.store, task.decisions)
    origins = origins_of(source, options, task.maps)
    surveys = [collect(origin.source, options, deep=task.deep, to_rewrite=True) for origin in origins]
    if named := with_remaining_declared_names(source, surveys[0], task.maps):
        return plan_repairs(replace_fields(source, config=named), task, options)
    _refuse_to_mix(source, surveys)
    if surveys[0].dataset.class_folders and not task.with_images:
        # The images are the labels.
        task = replace_fields(task, with_images=COPY)
    require_settled_ids(source, surveys[0])
    layout = _layout(surveys, task)
    decisions = match_rows(rows, surveys)
    for survey, its in zip(surveys, decisions):
        _settle_review(survey, its, task)
    findings = list(map(judge, surveys))
    if len(source.paths) > 1:
        refuse_differing_names(surveys, [finding for its in findings for finding in its])
    plans = []
    for origin, survey, its_findings, its_decisions in zip(origins, surveys, findings, decisions):
        foreign = {name for other in surveys if other is not survey for name in other.config.names().values()}
        outputs = list(map(Output, survey.dataset.labeled, survey.facts))
        plan = Plan(origin, survey, its_findings, task, layout, its_decisions, outputs)
        _refuse_misfits(plan)
        if task.apply_config:
            _refuse_to_apply(plan)
        fill_in(plan, foreign)
        _refuse_huge_masks(plan)
        if task.to_masks:
            name_masks(plan)
        plans.append(plan)
    store_uniformly(plans)
    whole = WholePlan(source, task, layout, plans)
    refuse_shared_names([(output.label, output.name) for output in whole.outputs])
    return whole


def _settle_review(survey: Survey, decisions: Sequence[Decision], task: FixTask) -> None:
    """Let the user's decisions and assumptions overrule what `--deep` has found."""
    overrule(survey, {one.target.path for one in decisions if one.row.verdict != REPAIR})
    if survey.review and Assumption.SWAPPED in task.assumed:
        survey.review = survey.review.uncontested()


def _layout(surveys: Sequence[Survey], task: FixTask) -> OutputLayout:
    samples = [sample for survey in surveys for sample in survey.dataset.labeled]
    files = [sample.label for sample in samples]
    if task.with_images:
        files += [image for survey in surveys for image in survey.dataset.image_paths()]
    return OutputLayout(list(dict.fromkeys(sample.root for sample in samples)), files)


def _refuse_to_mix(source: Source, surveys: Sequence[Survey]) -> None:
    first = surveys[0].config
    for survey in surveys[1:]:
        places = f"{surveys[0].dataset.roots[0]} and {listed(survey.dataset.roots)}"
        if survey.config.traits != first.traits:
            raise ScanError(
                f"{places} hold labels of different formats ({first.traits.name}, "
                f"{survey.config.traits.name}), which `fix` does not merge."
            )
        if survey.config.kpt_shape != first.kpt_shape:
            raise ScanError(f"{places} differ in `kpt_shape`, so no model trains on both.")
    if surveys[1:] and first.traits.merged_by:
        files = [survey.config.trainer.file for survey in surveys if survey.config.trainer]
        merged(first.traits.merged_by, {file: read_text(source.store, file) for file in files}, {}, ())


def _refuse_misfits(plan: Plan) -> None:
    """Raise ScanError for an option that this dataset has no use for."""
    survey, config, task = plan.survey, plan.config, plan.task
    if task.faint and not task.deep:
        raise ScanError("--faint decides about labels that --deep compares with their images. Add --deep.")
    if task.to_masks and not optional(config.traits, "draw_mask"):
        raise ScanError(f"--to masks converts LabelMe files, and these labels are {config.traits.name}.")
    if task.resize and config.unit != "pixel":
        raise ScanError(f"--resize scales masks, and these labels are {config.traits.name}.")
    if task.resize and not survey.images:
        raise ScanError(
            "--resize scales masks to their images, and none were found. Name them with --images."
        )
    if task.with_images and not survey.dataset.whole:
        raise ScanError("--with-images writes a whole dataset. Name its folder, not single files.")
    if task.with_images == LINK and not plan.origin.source.commands.can_link:
        raise ScanError("images in a zip file or at a URL cannot be linked to. Use --with-images copy.")
    if config.read_as == "color" and task.maps and not plan.origin.naming:
        are_colors = all(pair.strip().startswith("#") for word in task.maps for pair in word.split(","))
        if are_colors != task.apply_config:
            raise ScanError(
                "under `read_as: color`, masks hold colors and `fix` writes ids. Give each OLD of --map as "
                "#rrggbb, and add --apply-config."
            )


def _refuse_huge_masks(plan: Plan) -> None:
    """Raise ScanError if a mask would take the size of an image that is past `max_pixels`."""
    survey = plan.survey
    for output in plan.outputs:
        sizes = [output.change.size] if output.change and output.change.size else []
        if plan.task.to_masks and isinstance(output.facts, ObjectFacts):
            sizes = [survey.headers[one].shape for one in output.sample.images if one in survey.headers]
            sizes.append(output.facts.shape)
        for size in sizes:
            if math.prod(size) > survey.config.max_pixels:
                raise ScanError(
                    f"{output.label} would become a mask of {dimensions(size)}, and `max_pixels` is "
                    f"{survey.config.max_pixels:,}. Raise that, or leave the sample out with `exclude`."
                )


def _refuse_to_apply(plan: Plan) -> None:
    steps, traits = plan.origin.target.loader_steps(), plan.config.traits
    if not steps:
        return
    if traits.classes_by != "id":
        raise ScanError(
            f"--apply-config stores ids, and {traits.name} files store names or categories. Use --map."
        )
    is_applied = any(finding.rule == "double-remap" for finding in plan.findings)
    if is_applied or any(manifest_in(plan.store, one).get("applied") for one in _folders_around(plan.survey)):
        raise ScanError(
            f"these labels have been through {listed([f'`{key}`' for key in steps])} already, and a second "
            "time would give wrong classes. Check them under a config without that."
        )


def _folders_around(survey: Survey) -> set[str]:
    """Return the folders above the labels. In a bucket, the user may have no right to those above PATH."""
    folders = set()
    for folder, root in {(posixpath.dirname(one.label), one.root) for one in survey.dataset.labeled}:
        folder = absolute(folder or ".")
        while folder not in folders and ("://" not in folder or folder.startswith(root)):
            folders.add(folder)
            folder = posixpath.dirname(folder)
    return folders
