"""Checks what `fix` is asked for, and gives the planner the few things that it must know of the files."""

import json
from collections.abc import Sequence
from contextlib import closing, suppress

from labelguard._base.errors import ScanError
from labelguard._base.wording import listed
from labelguard._fix.plan import Plan
from labelguard._fix.planning.applying import steps_of
from labelguard._fix.planning.planner import Planner
from labelguard._formats import optional
from labelguard._measure.meter import Meter, Options
from labelguard._model.change import MANIFEST
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts
from labelguard._model.fix_task import LINK, FixTask
from labelguard._model.realignment import Realignment
from labelguard._model.request import Request
from labelguard._model.results import Finding
from labelguard._model.value_map import Value
from labelguard._pipeline.judge import fitted, judge
from labelguard._pipeline.source import Source
from labelguard._storage import FileProblem, join, read_limited
from labelguard._survey import Survey

_MANIFEST_BYTES = 1 << 30


def plan_repairs(source: Source, survey: Survey, task: FixTask, options: Options) -> Plan:
    findings = judge(survey)
    _refuse_misfits(source, survey, task)
    if task.apply_config:
        _refuse_to_apply(source, survey, task, findings)
    realignment, after_realignment = Realignment(), findings
    if task.deep:
        from labelguard._diagnose.realign import realign
        from labelguard._fix.planning.realigned import foresee

        realignment = realign(survey, findings)
        if realignment.undone or realignment.unplaced:
            after_realignment = judge(foresee(survey, realignment))

    def measure_snaps(labels: Sequence[str], colors: tuple[int, ...]) -> list[Facts]:
        request = Request("snap", max_pixels=survey.config.max_pixels, colors=colors)
        with (
            closing(Meter(source.store, options)) as meter,
            options.progress("snapping", len(labels)) as advance,
        ):
            return meter.measure(labels, request, advance)

    def is_object(sample: Sample, place: Value) -> bool:
        traits = survey.config.traits
        if test := optional(traits, "is_object"):
            with source.store.open(sample.label) as file:
                return bool(test(file, place))
        return True

    commands = fitted(source.commands, survey)
    return Planner(
        survey, findings, task, commands, realignment, after_realignment, measure_snaps, is_object
    ).plan()


def _refuse_misfits(source: Source, survey: Survey, task: FixTask) -> None:
    """Raise ScanError for an option that this dataset has no use for."""
    config = survey.config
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
    if task.with_images == LINK and not source.commands.can_link:
        raise ScanError("images in a zip file or at a URL cannot be linked to. Use --with-images copy.")
    if config.read_as == "color" and task.maps:
        are_colors = all(pair.strip().startswith("#") for word in task.maps for pair in word.split(","))
        if are_colors != task.apply_config:
            raise ScanError(
                "under `read_as: color`, masks hold colors and `fix` writes ids. Give each OLD of --map as "
                "#rrggbb, and add --apply-config."
            )


def _refuse_to_apply(source: Source, survey: Survey, task: FixTask, findings: Sequence[Finding]) -> None:
    config = survey.config
    steps = steps_of(config)
    if steps and config.traits.classes_by != "id":
        raise ScanError(
            f"--apply-config stores ids, and {config.traits.name} files store names or categories. Use --map."
        )
    is_applied = any(_says_applied(source, root) for root in source.paths)
    if steps and (is_applied or any(finding.rule == "double-remap" for finding in findings)):
        raise ScanError(
            f"these labels have been through {listed([f'`{key}`' for key in steps])} already, and a second "
            "time would give wrong classes. Check them under a config without that."
        )


def _says_applied(source: Source, root: str) -> bool:
    """True if the folder is the output of a `fix --apply-config`."""
    with suppress(FileProblem, ValueError, AttributeError, RecursionError):
        return bool(
            json.loads(read_limited(source.store, join(root, MANIFEST), _MANIFEST_BYTES)).get("applied")
        )
    return False
