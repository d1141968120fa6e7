"""The steps that a label goes through, and the values that they pad it with."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from labelguard._base.wording import listed
from labelguard._config.trainers.entries import Entry, NotKnown, Table
from labelguard._config.trainers.mmseg.dataset_classes import type_name
from labelguard._config.trainers.mmseg.datasets import ConfiguredDataset
from labelguard._config.trainers.mmseg.sizes import sizes_after
from labelguard._config.trainers.settings import VOID, Condition, TrainerSettings
from labelguard._model.trainer import SplitMasks

LOADER = "LoadAnnotations"
IMAGE_LOADER = "LoadImageFromFile"
PREPROCESSOR = "SegDataPreProcessor"
_PADDING_STEPS = ("Pad", "RandomRotate", "RandomMosaic")
_STEPS_THAT_KEEP_VALUES = (
    "AdjustGamma Albu CenterCrop CLAHE Collect ConcatCDInput DefaultFormatBundle GenerateEdge "
    "ImageToTensor LoadImageFromFile LoadMultipleRSImageFromFile LoadSingleRSImageFromFile "
    "MultiScaleFlipAug Normalize PackSegInputs PhotoMetricDistortion RandomChoiceResize RandomCrop "
    "RandomCutOut RandomFlip RandomGrayscale RandomResize RandomRotFlip Rerange Resize ResizeShortestEdge "
    "ResizeToMultiple RGB2Gray SegRescale ToDataContainer ToTensor Transpose"
)
KNOWN_STEPS = frozenset([*_STEPS_THAT_KEEP_VALUES.split(), *_PADDING_STEPS, LOADER])
_HINT_OF_RELABELING = re.compile("Label|Class|Remap|Mapping|Reduce|Binar|Convert|Ignore|Ids?(?![a-z])")


def loading_step(dataset: ConfiguredDataset) -> Entry:
    """Return the step that reads the label. Raise NotKnown if the trainer's own is not among the steps."""
    for step in dataset.steps:
        if type_name(step) == LOADER:
            return step
    pipeline = dataset.entry["pipeline"]
    if not dataset.steps:
        return Entry(Table(), pipeline.key)
    for step in dataset.steps:
        if not type_name(step):
            step["type"].reject("text")
    raise NotKnown(pipeline.key, f"has no {LOADER}, so only your code knows how labels are read")


def lacks_step(dataset: ConfiguredDataset, pattern: str) -> bool:
    """True if all of the dataset's steps are the trainer's own, and the pattern finds none of them."""
    names = set(map(type_name, dataset.steps))
    is_known = bool(names) and names <= KNOWN_STEPS - {"MultiScaleFlipAug"}
    return is_known and not any(re.search(pattern, name) for name in names)


def check_ends(settings: TrainerSettings, datasets: Sequence[ConfiguredDataset]) -> None:
    """Record the pipelines of 1.x that load no image, or hand the model nothing."""
    for dataset in datasets:
        key = dataset.entry["pipeline"].key
        for name, pattern in ((IMAGE_LOADER, "ImageFromFile"), ("PackSegInputs", "PackSegInputs")):
            if not dataset.is_version_0 and lacks_step(dataset, pattern):
                settings.conflict(key, f"has no {name} in `{key.name}`, so the model gets no input")


def check_foreign_steps(settings: TrainerSettings, dataset: ConfiguredDataset) -> None:
    """Record the user's own steps after loading. One that is named like a relabeling is asked about."""
    names = list(map(type_name, dataset.steps))
    if LOADER not in names:
        return
    foreign = []
    for step in dataset.steps[names.index(LOADER) :]:
        name = type_name(step)
        if name in KNOWN_STEPS:
            continue
        if _HINT_OF_RELABELING.search(name):
            settings.unknown(
                "remap", step["type"].key, f"is {name}, a step of your own that may change the ids"
            )
        foreign.append(name or step.key.name)
    if foreign:
        settings.notes.append(
            f"these steps are not checked, but `labelguard probe` runs them: {listed(foreign)}"
        )


def check_ignored_values(
    settings: TrainerSettings, config: Entry, datasets: Sequence[ConfiguredDataset]
) -> None:
    """Record the padding values and the datasets' ignore indices that the loss does not ignore."""
    for dataset in datasets:
        _check_ignore_index(settings, dataset)
    for value, is_padded in paddings(config, datasets):
        settings.check_padding(value, is_padded)


def preprocessor_of(config: Entry) -> Entry:
    preprocessor = config["model"]["data_preprocessor"]
    return preprocessor if preprocessor.is_given else config["data_preprocessor"]


def paddings(config: Entry, datasets: Sequence[ConfiguredDataset]) -> Iterator[tuple[Entry, Condition]]:
    """Yield each value that training fills labels with, and the condition under which it does."""
    preprocessor = preprocessor_of(config)
    for dataset in datasets:
        if dataset.split != "train":
            continue
        if preprocessor["size"].is_known or preprocessor["size_divisor"].is_known:
            yield preprocessor["seg_pad_val"], partial(_is_padded, dataset.steps, preprocessor)
        for position, step in enumerate(dataset.steps):
            name = type_name(step)
            if name == "Pad":
                value = step["seg_pad_val"] if dataset.is_version_0 else step["pad_val"]["seg"]
                yield value, partial(_is_padded, dataset.steps[:position], step)
            elif name in _PADDING_STEPS:
                yield step["seg_pad_val"], _always
            elif name == "RandomCutOut" and step["seg_fill_in"].is_given:
                yield step["seg_fill_in"], _always


def _always(contents: SplitMasks) -> bool:
    return True


def _is_padded(steps: Sequence[Entry], padding: Entry, contents: SplitMasks) -> bool:
    """True unless it is known that the padding finds nothing to add after these steps."""
    sizes = sizes_after(steps, contents.shapes)
    # A divisor also pads each sample to the largest of its batch.
    if sizes is None or (len(sizes) > 1 and padding["size_divisor"].is_given):
        return True
    return sizes_after([], sizes, padding) != sizes


def _check_ignore_index(settings: TrainerSettings, dataset: ConfiguredDataset) -> None:
    entry = dataset.option("ignore_index")
    ignored = settings.ignored
    if ignored is None or not isinstance(entry.value, int) or entry.value == ignored:
        return
    head = settings.keys["ignore_index"]
    if entry.value != VOID or dataset.entry["ignore_index"].is_given:
        complaint = f"makes `{entry.key.name}` {entry.value}, but the loss uses {head}, which is {ignored}"
        settings.conflict(entry.key, complaint)
    elif dataset.is_version_0 and dataset.split == "val":
        complaint = (
            f"leaves `{entry.key.name}` at {VOID}, so validation scores the {ignored} that {head} ignores"
        )
        settings.risk(entry.key, complaint)
