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
from labelguard._config.trainers.statement import VOID, Statement
from labelguard._model.trainer import PALETTE, Decoder

_REDUCE = "reduce_zero_label"
_BACKEND = "imdecode_backend"
_MISREAD_BY_BACKEND = {"cv2": (PALETTE, "bool")}


def state_reading(statement: Statement, datasets: Sequence[ConfiguredDataset]) -> None:
    """Record how the first dataset reads its labels, and where another reads them otherwise."""
    if not datasets:
        return
    first, *others = datasets
    if first.split == "train" or not first.is_version_0:
        check_foreign_steps(statement, first)
        with statement.needing("read_as"):
            loading_step(first)[_BACKEND].text("")
    for dataset in datasets:
        with suppress(NotKnown):
            _state_decoders(statement, dataset)
    with statement.needing(_REDUCE):
        reduction = _reduction(statement, first)
        statement.state(_REDUCE, reduction.truth(), reduction.key)
    table = None
    with statement.needing("remap"):
        table = label_map(statement, first)
    for other in others:
        with suppress(NotKnown):
            _compare_reduction(statement, first, other)
        with suppress(NotKnown):
            if label_map(statement, other) != table and table is not None:
                _differs(statement, first, other, other.given_names, "numbers the classes differently from")
    if table:
        _state_remap(statement, first, table)


def _state_decoders(statement: Statement, dataset: ConfiguredDataset) -> None:
    for step in dataset.steps:
        if (name := type_name(step)) in (LOADER, IMAGE_LOADER):
            library = step[_BACKEND].text("pillow" if name == LOADER else "cv2")
            misread = _MISREAD_BY_BACKEND.get(library, ())
            statement.add_decoder(
                Decoder(dataset.split, library, name == IMAGE_LOADER, library == "tifffile", misread)
            )
        if name == IMAGE_LOADER and dataset.split == "train":
            colors = step["color_type"].text("color")
            turns = library in ("cv2", "pillow") and colors in ("color", "grayscale")
            statement.habits = statement.habits._replace(turns_images=turns)


def _reduction(statement: Statement, dataset: ConfiguredDataset) -> Entry:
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
    statement.follows(_REDUCE, of_step.key)
    if of_step.truth() != of_dataset.truth():
        complaint = (
            f"sets `{of_step.key.name}` to {of_step.truth()}, but {of_dataset.key} is {of_dataset.truth()}"
        )
        statement.conflict(of_step.key, f"{complaint}, and the trainer stops unless they agree")
    return of_dataset


def _compare_reduction(statement: Statement, first: ConfiguredDataset, other: ConfiguredDataset) -> None:
    reduction = _reduction(statement, other)
    if _REDUCE not in statement.values or other.entry["gt_seg_map_loader_cfg"][_REDUCE].is_given:
        return
    statement.follows(_REDUCE, reduction.key)
    if reduction.truth() != statement.values[_REDUCE]:
        difference = f"is {reduction.truth()}, unlike {statement.keys[_REDUCE]} in"
        _differs(statement, first, other, reduction, difference)


def _differs(
    statement: Statement, first: ConfiguredDataset, other: ConfiguredDataset, entry: Entry, difference: str
) -> None:
    """Record that two datasets are read differently. Within one split that may well be meant."""
    if other.split == first.split:
        reason = f"{difference} `{first.entry.key.name}`, and one scan reads all labels alike"
        statement.unknown("labels", entry.key, reason)
    else:
        complaint = f"reads {first.split} and {other.split} differently"
        statement.conflict(entry.key, f"{complaint}: `{entry.key.name}` {difference} {first.split}")


def _state_remap(statement: Statement, dataset: ConfiguredDataset, table: dict[int, int]) -> None:
    if dataset.is_version_0 and statement.values.get(_REDUCE):
        # 0.x renumbers before it reduces, and our settings apply in the other order.
        renumbered = {old: table.get(old, old) for old in range(VOID)}
        table = {old: VOID if new in (0, VOID) else new - 1 for old, new in renumbered.items()}
        statement.values[_REDUCE] = False
        del statement.keys[_REDUCE]
    statement.values["remap"] = table
    statement.instead["remap"] = f"change {dataset.given_names.key}, which renumbers the ids"
