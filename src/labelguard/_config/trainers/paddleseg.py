"""The YAML configs of PaddleSeg."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from labelguard._base.errors import ScanError
from labelguard._config.layers import Layer
from labelguard._config.textfiles import beside, check_base, read_text
from labelguard._config.trainers.entries import Entry, NotKnown, Table, read_yaml
from labelguard._config.trainers.layouts import Layout
from labelguard._config.trainers.paths import with_slashes
from labelguard._config.trainers.settings import VOID, TrainerSettings
from labelguard._model.trainer import Decoder, Habits
from labelguard._model.trainer_sources import Key, PairLines, SampleSource, Stated
from labelguard._storage import Store

_BASE = "_base_"
_INHERITED = "_inherited_"
_GENERIC = "Dataset"
_HABITS = Habits(
    decoders=(Decoder("train", "Pillow"), Decoder("train", "OpenCV", of_images=True)),
    turns_images=True,
    takes_class_planes=True,
)
_WEIGHTED_LOSSES = (
    "BootstrappedCrossEntropyLoss",
    "CrossEntropyLoss",
    "DiceLoss",
    "DistillCrossEntropyLoss",
    "PointCrossEntropyLoss",
)
_PADDING_STEPS = (
    "Padding",
    "PaddingByAspectRatio",
    "RandomPaddingCrop",
    "ScalePadding",
    "RandomRotation",
    "RandomAffine",
)


class _BuiltIn(Layout, frozen=True, kw_only=True):
    """A dataset type with a fixed class count and layout."""

    n_classes: int = 2
    by_position: bool = False


_ADE20K = _BuiltIn("images/{}", "annotations/{}", depth=0, n_classes=150)
"""It alone subtracts 1, takes every file for an image, and names its folders by _LONG_MODES."""
_LISTED_PAIRS = _BuiltIn(listing="{}_list.txt", pairs=PairLines())
_BUILT_IN = {
    "Cityscapes": _BuiltIn(
        "leftImg8bit/{}",
        "gtFine/{}",
        image_endings=("_leftImg8bit.png",),
        label_endings=("_gtFine_labelTrainIds.png",),
        depth=1,
        n_classes=19,
        by_position=True,
    ),
    "ADE20K": _ADE20K,
    "CocoStuff": _BuiltIn("images/{}2017", "annotations/{}2017", depth=0, n_classes=171, by_position=True),
    "PascalVOC": _BuiltIn(
        "VOC2012/JPEGImages",
        "VOC2012/SegmentationClass",
        "VOC2012/ImageSets/Segmentation/{}.txt",
        n_classes=21,
    ),
    "PascalContext": _BuiltIn("JPEGImages", "Context", "ImageSets/Segmentation/{}_context.txt", n_classes=60),
    "MiniDeepGlobeRoadExtraction": _BuiltIn(listing="{}.txt", pairs=PairLines("|")),
    "PPHumanSeg14K": _BuiltIn(listing="{}.txt", pairs=PairLines(" ")),
    **dict.fromkeys(("OpticDiscSeg", "CHASEDB1", "DRIVE", "HRF", "STARE"), _LISTED_PAIRS),
}
_LONG_MODES = {"train": "training", "val": "validation"}


def read(store: Store, file: str, text: str) -> Layer | None:
    """Return the settings in a config and its bases, or None if it has no dataset of PaddleSeg's."""
    config = Entry(_with_bases(store, [file], text, []), Key("", file))
    datasets = {split: config[f"{split}_dataset"] for split in ("train", "val")}
    datasets = {split: entry for split, entry in datasets.items() if isinstance(entry.value, Table)}
    if not datasets:
        return None
    settings = TrainerSettings(store, file, "PaddleSeg")
    settings.habits = _HABITS
    first, *others = datasets.values()
    _state_class_map(settings, first, config["model"])
    for other in others:
        _compare(settings, first, other)
    for split, dataset in datasets.items():
        _check_required_keys(settings, dataset)
        root = settings.root(dataset["dataset_root"])
        with settings.needing("labels"):
            settings.sources += _sources(settings, split, dataset, root)
    _check_losses(settings, config["loss"])
    for step in config["train_dataset"]["transforms"].each():
        if step["type"].value in _PADDING_STEPS:
            settings.check_padding(step["label_padding_value"])
    return settings.layer()


def _with_bases(store: Store, chain: list[str], text: str, loaded: list[str]) -> Table:
    """Return the last file of the chain over its bases, of which the earlier win. `loaded` gets each base."""
    file = chain[-1]
    document = read_yaml(text, file)
    config = document.value if isinstance(document.value, Table) else Table()
    bases = document[_BASE]
    for entry in bases.each():
        where = bases.key.place
        if not isinstance(entry.value, str) or "\0" in entry.value:
            raise ScanError(f"{where}: `{_BASE}` must be a path, or a list of paths.")
        base = beside(store, file, with_slashes(entry.value))
        check_base(store, base, chain, len(loaded), where)
        loaded.append(base)
        config = _merged(config, _with_bases(store, [*chain, base], read_text(store, base), loaded))
    return config


def _merged(child: Any, base: Any) -> Any:
    if not isinstance(child, Table) or not isinstance(base, Table):
        return child
    if not child.get(_INHERITED, True):
        result = child.clone()
        del result[_INHERITED]
        return result
    result = base.clone()
    for key, value in child.items():
        result.put(key, _merged(value, base.get(key)), child.places[key])
    return result


def _built_in(dataset: Entry) -> _BuiltIn | None:
    return _BUILT_IN.get(str(dataset["type"].value))


def _is_generic(dataset: Entry) -> bool:
    return dataset["type"].value in (_GENERIC, None)


def _state_class_map(settings: TrainerSettings, dataset: Entry, model: Entry) -> None:
    if built_in := _built_in(dataset):
        kind = dataset["type"]
        settings.state("n_classes", built_in.n_classes, kind.key)
        settings.state("ignore_index", (VOID,), kind.key)
        advice = (
            f"{kind.value} has a fixed value for that, so change {kind.key} to {_GENERIC}, where you can "
            "set it"
        )
        settings.instead.update(n_classes=advice, ignore_index=advice)
        if built_in is _ADE20K:
            settings.values["reduce_zero_label"] = True
            settings.add_habits(reduces_255=True)
    else:
        if not _is_generic(dataset):
            settings.own_loader(dataset["type"])
        count = dataset["num_classes"]
        if not count.is_given and model["num_classes"].is_given:
            count = model["num_classes"]
        settings.state_count(count)
        ignored = dataset["ignore_index"]
        if ignored.is_given or _is_generic(dataset):
            settings.state_ignored(ignored)
        else:
            settings.unknown("ignore_index", ignored.key, f"is decided by the class {dataset['type'].value}")
    settings.check_agreement(model["num_classes"], "n_classes")


def _check_required_keys(settings: TrainerSettings, dataset: Entry) -> None:
    for entry in (dataset["mode"], dataset["num_classes"]):
        if _is_generic(dataset) and not entry.is_given:
            settings.conflict(entry.key, f"lacks `{entry.key.name}`, without which the trainer stops")


def _compare(settings: TrainerSettings, train: Entry, val: Entry) -> None:
    """Record where the dataset for validation disagrees with the one for training."""
    mine, theirs = _built_in(train), _built_in(val)
    if mine and theirs:
        differs = mine.n_classes != theirs.n_classes
    else:
        differs = _is_generic(train) and not _is_generic(val)
    if differs:
        key = val["type"].key
        settings.conflict(key, f"sets `{key.name}` to {val['type'].value}, unlike {train['type'].key}")
    if not theirs:
        settings.check_agreement(val["num_classes"], "n_classes")
        settings.check_agreement(val["ignore_index"], "ignore_index", VOID)
    elif not val["mode"].is_given:
        # Without `mode`, the types read their training split.
        key = val["mode"].key
        settings.conflict(key, f"lacks `{key.name}`, so validation's split is never read: set it to val")


def _sources(settings: TrainerSettings, split: str, dataset: Entry, root: Stated) -> Iterator[SampleSource]:
    mode = dataset["mode"].text(split).lower()
    built_in, kind = _built_in(dataset), dataset["type"].key
    if built_in is None:
        listing = dataset[f"{mode}_path"]
        # A separator that is given as null stands for any white space.
        pairs = PairLines(dataset["separator"].text("" if "separator" in dataset.table() else " ") or None)
        path = Stated(settings.path(listing), listing.key)
        yield SampleSource(split=split, images=root, labels=root, listing=path, pairs=pairs)
    elif built_in is _ADE20K:
        traits = dict.fromkeys(["takes_every_file", "sees_hidden_files", "replaces_ending_anywhere"], True)
        yield built_in.source(split, _LONG_MODES.get(mode, mode), root, kind, **traits)
    elif mode == "trainaug":
        yield built_in.source(split, "train", root, kind)
        yield replace(built_in, labels=f"{built_in.labels}Aug").source(split, "aug", root, kind)
    else:
        yield built_in.source(split, mode, root, kind, by_position=built_in.by_position)


def _check_losses(settings: TrainerSettings, losses: Entry) -> None:
    for outer in losses["types"].each():
        for loss in [outer, *outer["losses"].each()]:
            settings.check_agreement(loss["ignore_index"], "ignore_index")
            if settings.n_classes and loss["type"].value in _WEIGHTED_LOSSES:
                with suppress(NotKnown):
                    weights = loss["weight"]
                    settings.check_length(weights.key, weights.length(), "weight", settings.n_classes)
