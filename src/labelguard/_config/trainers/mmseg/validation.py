"""What validation needs, and where it scores other things than training learns."""

from collections.abc import Sequence
from contextlib import suppress

from labelguard._config.trainers.entries import Entry, NotKnown
from labelguard._config.trainers.mmseg.dataset_classes import type_name
from labelguard._config.trainers.mmseg.datasets import ConfiguredDataset
from labelguard._config.trainers.mmseg.names import class_names
from labelguard._config.trainers.mmseg.pipelines import LOADER, lacks_step
from labelguard._config.trainers.settings import VOID, TrainerSettings, has, holds_ignored

_METRIC = "IoUMetric"


def check_validation(settings: TrainerSettings, config: Entry, datasets: Sequence[ConfiguredDataset]) -> None:
    """Record the flaws that show only at the first validation, which may be hours into a run."""
    metrics = [metric for metric in config["val_evaluator"].each() if type_name(metric) == _METRIC]
    for metric in metrics:
        with suppress(NotKnown):
            _check_ignore_index(settings, metric["ignore_index"])
    for dataset in datasets:
        if dataset.split != "val":
            continue
        with suppress(NotKnown):
            _check_order(settings, datasets[0], dataset)
        if metrics or (dataset.is_version_0 and config["evaluation"].is_known):
            _check_names_exist(settings, dataset)
        # 0.x reads the labels for validation outside the pipeline.
        if metrics and lacks_step(dataset, LOADER):
            key = dataset.entry["pipeline"].key
            settings.conflict(
                key, f"has no LoadAnnotations in `{key.name}`, so validation has no labels and stops"
            )


def _check_ignore_index(settings: TrainerSettings, entry: Entry) -> None:
    if settings.ignored is None:
        return
    settings.follows("ignore_index", entry.key)
    if entry.integer(VOID) != settings.ignored:
        outcome = f"validation scores the {settings.ignored} that {settings.keys['ignore_index']} ignores"
        settings.risk(entry.key, f"{has(entry, entry.integer(VOID))}, so {outcome}", holds_ignored, "val")


def _check_order(settings: TrainerSettings, train: ConfiguredDataset, val: ConfiguredDataset) -> None:
    # The order of a class's own names renumbers the ids, and is compared with the rest of the reading.
    if train.kind.names.is_given and train.kind.name == val.kind.name:
        return
    learned, scored = class_names(settings, train), class_names(settings, val)
    if learned.texts() != scored.texts() and sorted(learned.texts()) == sorted(scored.texts()):
        complaint = f"has the names of {learned.key} in another order in `{scored.key.name}`"
        settings.conflict(scored.key, f"{complaint}, so scores are shown under the wrong names")


def _check_names_exist(settings: TrainerSettings, dataset: ConfiguredDataset) -> None:
    if dataset.kind.is_nameless and not dataset.given_names.is_given:
        key = dataset.given_names.key
        settings.conflict(key, f"names no classes in `{key.name}`, and validation stops without them")
