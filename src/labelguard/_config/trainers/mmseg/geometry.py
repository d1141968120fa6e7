"""Pipelines that leave a label, its image and their batch in sizes or places that do not fit."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from labelguard._config.trainers.entries import Entry, NotKnown
from labelguard._config.trainers.mmseg.dataset_classes import type_name
from labelguard._config.trainers.mmseg.datasets import ConfiguredDataset
from labelguard._config.trainers.mmseg.pipelines import KNOWN_STEPS, LOADER, PREPROCESSOR, preprocessor_of
from labelguard._config.trainers.mmseg.sizes import changes_size, sizes_after
from labelguard._config.trainers.settings import TrainerSettings
from labelguard._model.trainer import SplitMasks

_TURNING = re.compile("Flip|Rot")


def check_geometry(settings: TrainerSettings, config: Entry, datasets: Sequence[ConfiguredDataset]) -> None:
    for dataset in datasets:
        names = list(map(type_name, dataset.steps))
        if LOADER not in names:
            continue
        position = names.index(LOADER)
        before, after = _moving(dataset.steps[:position]), _moving(dataset.steps[position:])
        if dataset.split == "train" and before:
            _check_training(settings, before, after)
        if dataset.is_version_0:
            continue
        if dataset.split == "val":
            _check_validation(settings, list(filter(changes_size, after)))
        with suppress(NotKnown):
            _check_batches(settings, config, dataset)


def _moving(steps: Sequence[Entry]) -> list[Entry]:
    """Return the trainer's own steps that move pixels."""
    return [
        step
        for step in steps
        if type_name(step) in KNOWN_STEPS
        and (changes_size(step) or _TURNING.search(type_name(step)))
        and step["prob"].value != 0
    ]


def _is_resizing(step: Entry) -> bool:
    return "Resize" in type_name(step)


def _check_training(settings: TrainerSettings, before: list[Entry], after: list[Entry]) -> None:
    """Record the steps that move the image while its label is not loaded yet."""
    step = next((step for step in before if not _is_resizing(step)), before[0])
    complaint = (
        f"has {type_name(step)} before {LOADER} in `{step.key.name}`, so training moves the image and not "
        f"its label: put {LOADER} first"
    )
    if _is_resizing(step):
        # A later resizing of both may bring them together again.
        both = list(filter(_is_resizing, after[:1]))
        settings.conflict(step.key, complaint, partial(_differ, [*before, *both], both))
    else:
        settings.conflict(step.key, complaint)


def _check_validation(settings: TrainerSettings, sizing: list[Entry]) -> None:
    if sizing:
        complaint = (
            f"has {type_name(sizing[0])} after {LOADER} in `{sizing[0].key.name}`, so validation stops: the "
            f"predictions have the original size, and the labels do not. Put {LOADER} after it"
        )
        settings.conflict(sizing[0].key, complaint, partial(_differ, sizing, []), "val")


def _differ(steps: list[Entry], others: list[Entry], contents: SplitMasks) -> bool:
    """True unless the two lists of steps are known to give each label the same size."""
    for shape in contents.shapes:
        sizes = sizes_after(steps, [shape])
        if sizes is None or sizes != sizes_after(others, [shape]):
            return True
    return False


def _check_batches(settings: TrainerSettings, config: Entry, dataset: ConfiguredDataset) -> None:
    """Record what keeps the data preprocessor from stacking the samples."""
    preprocessor = preprocessor_of(config)
    if type_name(preprocessor) != PREPROCESSOR:
        return
    padding, advice = None, "set it to 1"
    if dataset.split == "train":
        size, divisor = preprocessor["size"], preprocessor["size_divisor"]
        if size.is_given == divisor.is_given and not size.is_opaque and not divisor.is_opaque:
            complaint = f"must give one of `{size.key.name}` and `size_divisor`, or training stops at once"
            settings.conflict(size.key, complaint)
        # With a divisor, each batch is padded to its largest sample.
        if divisor.is_given:
            return
        padding, advice = preprocessor, f"add a RandomCrop of the size in {size.key}"
    batch = config[f"{dataset.split}_dataloader"]["batch_size"]
    if batch.integer(1) > 1 and set(map(type_name, dataset.steps)) <= KNOWN_STEPS:
        complaint = f"sets `{batch.key.name}` to {batch.value}, and the samples differ in size: {advice}"
        settings.conflict(batch.key, complaint, partial(_vary, dataset.steps, padding), dataset.split)


def _vary(steps: Sequence[Entry], padding: Entry | None, contents: SplitMasks) -> bool:
    """True if the samples are known to come out in several sizes."""
    return len(sizes_after(steps, contents.shapes, padding) or ()) > 1
