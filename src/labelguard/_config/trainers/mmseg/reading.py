"""What the datasets do to a label's values before the loss gets them."""

from collections.abc import Sequence
from contextlib import suppress

from labelguard._config.trainers.entries import Entry, NotKnown
from labelguard._config.trainers.mmseg.dataset_classes import type_name
from labelguard._config.trainers.mmseg.datasets import ConfiguredDataset
from labelguard._config.trainers.mmseg.names import label_map
from labelguard._config.trainers.mmseg.pipelines import (
    IMAGE_LOADER,
    LOADER,
    check_foreign_steps,
    loading_step,
)
from labelguard._config.trainers.settings import VOID, TrainerSettings
from labelguard._model.trainer import PALETTE, Decoder

_REDUCE = "reduce_zero_label"
_BACKEND = "imdecode_backend"
_MISREAD_BY_BACKEND = {"cv2": (PALETTE, "bool")}


def state_reading(settings: TrainerSettings, datasets: Sequence[ConfiguredDataset]) -> None:
    """Record how the first dataset reads its labels, and where another reads them otherwise."""
    if not datasets:
        return
    first, *others = datasets
    if first.split == "train" or not first.is_version_0:
        check_foreign_steps(settings, first)
        with settings.needing("read_as"):
            loading_step(first)[_BACKEND].text("")
    for dataset in datasets:
        with suppress(NotKnown):
            _state_decoders(settings, dataset)
    with settings.needing(_REDUCE):
        reduction = _reduction(settings, first)
        settings.state(_REDUCE, reduction.truth(), reduction.key)
    table = None
    with settings.needing("remap"):
        table = label_map(settings, first)
    for other in others:
        with suppress(NotKnown):
            _compare_reduction(settings, first, other)
        with suppress(NotKnown):
            if label_map(settings, other) != table and table is not None:
                _differs(settings, first, other, other.given_names, "numbers the classes differently from")
    if table:
        _state_remap(settings, first, table)


def _state_decoders(settings: TrainerSettings, dataset: ConfiguredDataset) -> None:
    for step in dataset.steps:
        if (name := type_name(step)) in (LOADER, IMAGE_LOADER):
            library = step[_BACKEND].text("pillow" if name == LOADER else "cv2")
            misread = _MISREAD_BY_BACKEND.get(library, ())
            decoder = Decoder(dataset.split, library, name == IMAGE_LOADER, library == "tifffile", misread)
            settings.add_habits(decoders=(*settings.habits.decoders, decoder))
        if name == IMAGE_LOADER and dataset.split == "train":
            colors = step["color_type"].text("color")
            turns = library in ("cv2", "pillow") and colors in ("color", "grayscale")
            settings.add_habits(turns_images=turns)


def _reduction(settings: TrainerSettings, dataset: ConfiguredDataset) -> Entry:
    """Return the entry that decides whether the dataset's zero label is reduced."""
    of_dataset = dataset.option(_REDUCE)
    # In 0.x, validation goes by the dataset alone, and training by the loading step alone.
    if dataset.is_version_0 and dataset.split == "val":
        return of_dataset
    if dataset.is_version_0:
        return loading_step(dataset)[_REDUCE]
    of_step = Entry(None, of_dataset.key)
    with suppress(NotKnown):
        of_step = loading_step(dataset)[_REDUCE]
    if not of_step.is_known:
        return of_dataset
    # The trainer stops unless the two agree, so either tells the other.
    if of_dataset.is_opaque:
        return of_step
    settings.follows(_REDUCE, of_step.key)
    if of_step.truth() != of_dataset.truth():
        complaint = (
            f"sets `{of_step.key.name}` to {of_step.truth()}, but {of_dataset.key} is {of_dataset.truth()}"
        )
        settings.conflict(of_step.key, f"{complaint}, and the trainer stops unless they agree")
    return of_dataset


def _compare_reduction(settings: TrainerSettings, first: ConfiguredDataset, other: ConfiguredDataset) -> None:
    reduction = _reduction(settings, other)
    if _REDUCE not in settings.values or other.entry["gt_seg_map_loader_cfg"][_REDUCE].is_given:
        return
    settings.follows(_REDUCE, reduction.key)
    if reduction.truth() != settings.values[_REDUCE]:
        difference = f"is {reduction.truth()}, unlike {settings.keys[_REDUCE]} in"
        _differs(settings, first, other, reduction, difference)


def _differs(
    settings: TrainerSettings,
    first: ConfiguredDataset,
    other: ConfiguredDataset,
    entry: Entry,
    difference: str,
) -> None:
    """Record that two datasets are read differently. Within one split that may well be meant."""
    if other.split == first.split:
        reason = f"{difference} `{first.entry.key.name}`, and one scan reads all labels alike"
        settings.unknown("labels", entry.key, reason)
    else:
        complaint = f"reads {first.split} and {other.split} differently"
        settings.conflict(entry.key, f"{complaint}: `{entry.key.name}` {difference} {first.split}")


def _state_remap(settings: TrainerSettings, dataset: ConfiguredDataset, table: dict[int, int]) -> None:
    if dataset.is_version_0 and settings.values.get(_REDUCE):
        # 0.x renumbers before it reduces, and our settings apply in the other order.
        renumbered = {old: table.get(old, old) for old in range(VOID)}
        table = {old: VOID if new in (0, VOID) else new - 1 for old, new in renumbered.items()}
        settings.values[_REDUCE] = False
        del settings.keys[_REDUCE]
    settings.values["remap"] = table
    settings.instead["remap"] = f"change {dataset.given_names.key}, which renumbers the ids"
