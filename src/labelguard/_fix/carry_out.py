"""Writes a plan's files, records what changed, and scans the result."""

import os
import posixpath
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import ScanError
from labelguard._fix.plan import Output, Plan
from labelguard._fix.planning.output_names import refuse_shared_names
from labelguard._fix.planning.realigned import rearranged
from labelguard._fix.writing.images import kept_images, put_image
from labelguard._fix.writing.labels import in_parallel, write_labels
from labelguard._fix.writing.manifest import manifest_of
from labelguard._fix.writing.new_config import config_of_output, write_fitting_config
from labelguard._fix.writing.side_files import SideFiles
from labelguard._fix.writing.staging import destination, staged
from labelguard._measure.meter import Options
from labelguard._model.change import MANIFEST
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.flaws import Flaw
from labelguard._model.results import Report
from labelguard._pipeline.collect import collect, measure
from labelguard._pipeline.discovery import Part
from labelguard._pipeline.judge import build_report, judge
from labelguard._pipeline.source import Source, open_source
from labelguard._storage import join
from labelguard._survey import Survey


class Written(NamedTuple):
    """What is in the output folder."""

    report: Report
    outputs: Sequence[Output]
    trainer_name: str | None = None
    notes: Sequence[str] = ()


def carry_out(plan: Plan, source: Source, out: str, options: Options) -> Written:
    """Write the plan to the folder `out`, and scan what was written."""
    dataset = plan.survey.dataset
    # Linked folders may lead anywhere, so each folder that holds a sample counts as the dataset.
    paths = (*(sample.label for sample in dataset.labeled), *plan.survey.images)
    target = destination(out, [*dataset.roots, *sorted(set(map(posixpath.dirname, paths)) - {""})])
    shown = source.store.resolve(out)
    outputs, side_files = plan.outputs, None
    try:
        with staged(target) as folder:
            if plan.task.to_masks:
                from labelguard._fix.writing.to_masks import write_as_masks

                outputs = write_as_masks(plan, source.store, folder, options)
                written = [True] * len(outputs)
            else:
                written = write_labels(plan, source.store, folder, options)
                if plan.task.with_images:
                    side_files = _complete(plan, source, folder, target, shown, options)
            (folder / MANIFEST).write_text(manifest_of(plan, source, outputs, written), encoding="utf-8")
    except OSError as error:
        raise ScanError(
            f"{out} could not be written, and nothing was kept: {error.strerror or error}."
        ) from None
    if plan.task.with_images:
        survey = _survey_of_dataset(plan, shown, sum(written), options)
    else:
        survey = _survey_of_labels(plan, source, shown, written, options)
    report = build_report(survey, judge(survey), source.commands.after_fix(shown))
    if side_files:
        return Written(report, outputs, side_files.trainer_name, side_files.notes())
    return Written(report, outputs)


def _complete(
    plan: Plan, source: Source, folder: Path, target: Path, out: str, options: Options
) -> SideFiles:
    """Add the images, the lists and the configs."""
    images = {image: plan.layout.name(image) for image in kept_images(plan)}
    labels = {output.place.label: output.name for output in plan.outputs}
    refuse_shared_names([*labels.items(), *images.items()])

    def put(image: str) -> None:
        put_image(source.store, image, folder / images[image], plan.task.with_images)

    in_parallel("adding images", put, list(images), plan, options)
    names = labels | images
    side_files = SideFiles(plan, source, names, out)
    side_files.write(folder)
    write_fitting_config(plan, source, folder, target, names, side_files.list_names, side_files.trainer_name)
    return side_files


def _survey_of_dataset(plan: Plan, out: str, n_labels: int, options: Options) -> Survey:
    """Survey the output as `labelguard scan` would, and make sure that this is all of it and nothing else."""
    try:
        source = open_source([out], None, {})
        with closing(source.store):
            survey = collect(source, options, deep=plan.task.deep)
    except ScanError as error:
        raise ScanError(
            f"{out} was written, but cannot be checked under its labelguard.yaml: {error}"
        ) from None
    labels = [sample.label for sample in survey.dataset.labeled]
    strays = [path for path in (*labels, *survey.images) if not path.startswith(join(out, "x")[:-1])]
    if strays or len(labels) != n_labels:
        found = (
            f"also leads to {strays[0]}" if strays else f"leads to {len(labels):,} of its {n_labels:,} labels"
        )
        raise ScanError(f"{out} was written, but its labelguard.yaml {found}. Correct that, and scan it.")
    # What is not in the output cannot show there, and is no less wrong for that.
    absent = [finding for finding in plan.remaining if finding.rule in ("unreadable", "class-map-mismatch")]
    flaws = [
        Flaw(one.path, one.message, rule=one.rule) for one in absent if not _is_there(one.path, plan, out)
    ]
    survey.dataset = survey.dataset.with_flaws(flaws)
    return survey


def _is_there(path: str | None, plan: Plan, out: str) -> bool:
    return bool(path and plan.layout.holds(path) and os.path.isfile(join(out, plan.layout.name(path))))


def _survey_of_labels(plan: Plan, source: Source, out: str, written: list[bool], options: Options) -> Survey:
    """Survey the new labels. Unless they moved, they keep their old images, so flaws of pairing show."""
    dataset = _without_drops(rearranged(plan.survey.dataset, plan.realignment), plan)
    samples = []
    for sample, output, done in zip(dataset.labeled, plan.outputs, written, strict=True):
        samples.append(replace_fields(sample, label=join(out, output.name)) if done else sample)
    dataset = replace(dataset, samples=samples + dataset.unlabeled)
    dataset = dataset.described(labels=[f"{out}{os.sep} ({sum(written):,})"], left_out=[], junk=[])
    survey = measure(source, [Part(dataset)], config_of_output(plan, source), options)
    if plan.task.deep:
        from labelguard._pipeline.deep import measure_deep

        measure_deep(source.store, survey, options)
    return survey


def _without_drops(dataset: Dataset, plan: Plan) -> Dataset:
    drops = plan.drops
    if not drops.entries:
        return dataset
    settled = {(finding.path, finding.message) for drop in drops.entries for finding in drop.findings}
    flaws = [flaw for flaw in dataset.flaws if (flaw.path, flaw.message) not in settled]
    samples = [_without_images(one, plan) for one in dataset.samples if one.path not in drops.files]
    return replace(dataset, samples=samples, flaws=[flaw for flaw in flaws if flaw.path not in drops.files])


def _without_images(sample: Sample, plan: Plan) -> Sample:
    gone = plan.drops.image_names.get(sample.label)
    if not gone:
        return sample
    kept = {name: image for name, image in zip(sample.image_names, sample.images) if name not in gone}
    return replace_fields(sample, image_names=tuple(kept), images=tuple(kept.values()))
