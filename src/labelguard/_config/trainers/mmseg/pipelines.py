"""The steps that a label goes through, and the values that they pad it with."""

import re
from collections.abc import Sequence

from labelguard._base.wording import listed
from labelguard._config.trainers.entries import Entry, NotKnown, Table
from labelguard._config.trainers.mmseg.dataset_classes import dotted_name
from labelguard._config.trainers.mmseg.datasets import ConfiguredDataset
from labelguard._config.trainers.statement import VOID, Statement

_LOADER = "LoadAnnotations"
_PADDING_STEPS = ("Pad", "RandomRotate", "RandomMosaic")
_STEPS_THAT_KEEP_VALUES = (
    "AdjustGamma Albu CenterCrop CLAHE Collect ConcatCDInput DefaultFormatBundle GenerateEdge "
    "ImageToTensor LoadImageFromFile LoadMultipleRSImageFromFile LoadSingleRSImageFromFile "
    "MultiScaleFlipAug Normalize PackSegInputs PhotoMetricDistortion RandomChoiceResize RandomCrop "
    "RandomCutOut RandomFlip RandomGrayscale RandomResize RandomRotFlip Rerange Resize ResizeShortestEdge "
    "ResizeToMultiple RGB2Gray SegRescale ToDataContainer ToTensor Transpose"
)
_KNOWN_STEPS = frozenset([*_STEPS_THAT_KEEP_VALUES.split(), *_PADDING_STEPS, _LOADER])
_HINT_OF_RELABELING = re.compile("Label|Class|Remap|Mapping|Reduce|Binar|Convert|Ignore|Ids?(?![a-z])")
_RESIZING = re.compile("Resize|Scale|Mosaic")


def step_name(step: Entry) -> str:
    return dotted_name(step["type"].value)


def loading_step(dataset: ConfiguredDataset) -> Entry:
    """Return the step that reads the label. Raise NotKnown if the trainer's own is not among the steps."""
    for step in dataset.steps:
        if step_name(step) == _LOADER:
            return step
    pipeline = dataset.entry["pipeline"]
    if not dataset.steps:
        return Entry(Table(), pipeline.key)
    for step in dataset.steps:
        if not step_name(step):
            step["type"].reject("text")
    raise NotKnown(pipeline.key, f"has no {_LOADER}, so only your code knows how labels are read")


def loads_no_label(dataset: ConfiguredDataset) -> bool:
    """True if all of the dataset's steps are the trainer's own, and none of them reads the label."""
    names = set(map(step_name, dataset.steps))
    return bool(names) and names <= _KNOWN_STEPS - {_LOADER, "MultiScaleFlipAug"}


def check_foreign_steps(statement: Statement, dataset: ConfiguredDataset) -> None:
    """Record the user's own steps after loading. One that is named like a relabeling is asked about."""
    names = list(map(step_name, dataset.steps))
    if _LOADER not in names:
        return
    foreign = []
    for step in dataset.steps[names.index(_LOADER) :]:
        name = step_name(step)
        if name in _KNOWN_STEPS:
            continue
        if _HINT_OF_RELABELING.search(name):
            statement.unknown(
                "remap", step["type"].key, f"is {name}, a step of your own that may change the ids"
            )
        foreign.append(name or step.key.name)
    if foreign:
        statement.notes.append(
            f"these steps are not followed, but `labelguard probe` runs them: {listed(foreign)}"
        )


def check_ignored_values(statement: Statement, config: Entry, datasets: Sequence[ConfiguredDataset]) -> None:
    """Record the padding values and the datasets' ignore indices that the loss does not ignore."""
    for dataset in datasets:
        _check_ignore_index(statement, dataset)
    steps = [step for dataset in datasets if dataset.split == "train" for step in dataset.steps]
    preprocessor = config["model"]["data_preprocessor"]
    if not preprocessor.is_given:
        preprocessor = config["data_preprocessor"]
    if preprocessor["size"].is_known or preprocessor["size_divisor"].is_known:
        statement.check_padding(preprocessor["seg_pad_val"], _size_that_spares(preprocessor["size"], steps))
    for step in steps:
        name = step_name(step)
        if name == "Pad" and not datasets[0].is_version_0:
            statement.check_padding(step["pad_val"]["seg"])
        elif name == "Pad":
            statement.check_padding(step["seg_pad_val"], _size_that_spares(step["size"], steps))
        elif name in _PADDING_STEPS:
            statement.check_padding(step["seg_pad_val"])
        elif name == "RandomCutOut" and step["seg_fill_in"].is_given:
            statement.check_padding(step["seg_fill_in"])


def _size_that_spares(size: Entry, steps: Sequence[Entry]) -> tuple[int, int] | None:
    """Return the height and width from which a label is never padded, or None if any may be."""
    try:
        height, width = (side.integer() for side in size.each())
    except (NotKnown, ValueError):
        return None
    for step in steps:
        crop = step["crop_size"]
        if _RESIZING.search(step_name(step)) or (
            crop.is_given and crop.value not in ((height, width), [height, width])
        ):
            return None
    return height, width


def _check_ignore_index(statement: Statement, dataset: ConfiguredDataset) -> None:
    entry = dataset.option("ignore_index")
    if "ignore_index" not in statement.values or not isinstance(entry.value, int):
        return
    (ignored,) = statement.values["ignore_index"]
    if entry.value == ignored:
        return
    head = statement.keys["ignore_index"]
    if entry.value != VOID or dataset.entry["ignore_index"].is_given:
        complaint = f"makes `{entry.key.name}` {entry.value}, but the loss goes by {head}, which is {ignored}"
        statement.conflict(entry.key, complaint)
    elif dataset.is_version_0 and dataset.split == "val":
        complaint = (
            f"leaves `{entry.key.name}` at {VOID}, so validation scores the {ignored} that {head} ignores"
        )
        statement.risk(entry.key, complaint)
