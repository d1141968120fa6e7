"""The steps that a label goes through, and the values that they pad it with."""

from collections.abc import Sequence

from labelguard._base.wording import listed
from labelguard._config.trainers.entries import Entry, NotKnown, Table
from labelguard._config.trainers.mmseg.dataset_classes import dotted_name
from labelguard._config.trainers.mmseg.datasets import ConfiguredDataset
from labelguard._config.trainers.statement import VOID, Statement

_LOADER = "LoadAnnotations"
_PADDING_STEPS = ("Pad", "RandomRotate", "RandomMosaic")
_STEPS_THAT_KEEP_VALUES = frozenset(
    ["AdjustGamma", "Albu", "CenterCrop", "CLAHE", "Collect", "ConcatCDInput", "DefaultFormatBundle", "GenerateEdge", "ImageToTensor", "LoadImageFromFile", "LoadMultipleRSImageFromFile", "LoadSingleRSImageFromFile", "MultiScaleFlipAug", "Normalize", "PackSegInputs", "PhotoMetricDistortion", "RandomChoiceResize", "RandomCrop", "RandomCutOut", "RandomFlip", "RandomGrayscale", "RandomResize", "RandomRotFlip", "Rerange", "Resize", "ResizeShortestEdge", "ResizeToMultiple", "RGB2Gray", "SegRescale", "ToDataContainer", "ToTensor", "Transpose"]
)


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


def note_foreign_steps(statement: Statement, dataset: ConfiguredDataset) -> None:
    known = {*_STEPS_THAT_KEEP_VALUES, *_PADDING_STEPS, _LOADER}
    foreign = [step_name(step) or step.key.name for step in dataset.steps if step_name(step) not in known]
    if foreign:
        statement.notes.append(
            f"taken to keep the labels' values: {listed(foreign)}. `labelguard probe` can tell"
        )


def check_ignored_values(statement: Statement, config: Entry, datasets: Sequence[ConfiguredDataset]) -> None:
    """Record the padding values and the datasets' ignore indices that the loss does not ignore."""
    preprocessor = config["model"]["data_preprocessor"]
    if not preprocessor.is_given:
        preprocessor = config["data_preprocessor"]
    if preprocessor["size"].is_known or preprocessor["size_divisor"].is_known:
        statement.check_padding(preprocessor["seg_pad_val"])
    for dataset in datasets:
        _check_ignore_index(statement, dataset)
        if dataset.split == "train":
            for step in dataset.steps:
                _check_step(statement, step, is_version_0=dataset.is_version_0)


def _check_step(statement: Statement, step: Entry, *, is_version_0: bool) -> None:
    name = step_name(step)
    if name == "Pad" and not is_version_0:
        statement.check_padding(step["pad_val"]["seg"])
    elif name in _PADDING_STEPS:
        statement.check_padding(step["seg_pad_val"])
    elif name == "RandomCutOut" and step["seg_fill_in"].is_given:
        statement.check_padding(step["seg_fill_in"])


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
