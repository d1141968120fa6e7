"""The YAML configs of PaddleSeg."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from labelguard._base.errors import ScanError
from labelguard._config.layers import Layer
from labelguard._config.textfiles import beside, check_base, read_text
from labelguard._config.trainers.entries import Entry, NotKnown, Table, read_yaml, top_entry
from labelguard._config.trainers.paths import under, with_slashes
from labelguard._config.trainers.settings import VOID, TrainerSettings, class_count
from labelguard._model.trainer import Decoder, Habits
from labelguard._model.trainer_sources import Endings, PairLines, SampleSource, Stated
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


class _BuiltIn(NamedTuple):
    """A dataset type with a fixed class count and layout. In its paths, {} stands for the mode."""

    n_classes: int
    images: str = ""
    labels: str = ""
    listing: str = ""
    pairs: PairLines | None = None
    endings: tuple[str, str] = (".jpg", ".png")
    depth: int | None = None
    by_position: bool = False
    long_modes: bool = False
    """Its folders are named `training` and `validation`."""
    subtracts_one: bool = False
    takes_every_file: bool = False


_LISTED_PAIRS = _BuiltIn(2, listing="{}_list.txt", pairs=PairLines())
_BUILT_IN = {
    "Cityscapes": _BuiltIn(
        19,
        "leftImg8bit/{}",
        "gtFine/{}",
        endings=("_leftImg8bit.png", "_gtFine_labelTrainIds.png"),
        depth=1,
        by_position=True,
    ),
    "ADE20K": _BuiltIn(
        150,
        "images/{}",
        "annotations/{}",
        depth=0,
        long_modes=True,
        subtracts_one=True,
        takes_every_file=True,
    ),
    "CocoStuff": _BuiltIn(171, "images/{}2017", "annotations/{}2017", depth=0, by_position=True),
    "PascalVOC": _BuiltIn(
        21, "VOC2012/JPEGImages", "VOC2012/SegmentationClass", "VOC2012/ImageSets/Segmentation/{}.txt"
    ),
    "PascalContext": _BuiltIn(60, "JPEGImages", "Context", "ImageSets/Segmentation/{}_context.txt"),
    "MiniDeepGlobeRoadExtraction": _BuiltIn(2, listing="{}.txt", pairs=PairLines("|")),
    "PPHumanSeg14K": _BuiltIn(2, listing="{}.txt", pairs=PairLines(" ")),
    **dict.fromkeys(("OpticDiscSeg", "CHASEDB1", "DRIVE", "HRF", "STARE"), _LISTED_PAIRS),
}
_LONG_MODES = {"train": "training", "val": "validation"}


def read(store: Store, file: str, text: str) -> Layer | None:
    """Return the settings in a config and its bases, or None if it has no dataset of PaddleSeg's."""
    config = top_entry(_with_bases(store, [file], text, []), file)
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
            for source in _sources(settings, split, dataset, root):
                settings.add_source(source)
    _check_losses(settings, config["loss"])
    for step in config["train_dataset"]["transforms"].each():
        if step["type"].value in _PADDING_STEPS:
            settings.check_padding(step["label_padding_value"])
    return settings.layer()


def _with_bases(store: Store, chain: list[str], text: str, loaded: list[str]) -> Table:
    """Return the last file of the chain over its bases, of which the earlier win. `loaded` gets each base."""
    file = chain[-1]
    config = read_yaml(text, file)
    bases = top_entry(config, file)[_BASE]
    config.pop(_BASE, None)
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
        if built_in.subtracts_one:
            settings.values["reduce_zero_label"] = True
            settings.habits = settings.habits._replace(reduces_255=True)
    else:
        if not _is_generic(dataset):
            settings.own_loader(dataset["type"])
        count = dataset["num_classes"]
        if not count.is_given and model["num_classes"].is_given:
            count = model["num_classes"]
        with settings.needing("n_classes"):
            settings.state("n_classes", class_count(count), count.key)
        with settings.needing("ignore_index"):
            ignored = dataset["ignore_index"]
            if not ignored.is_given and not _is_generic(dataset):
                raise NotKnown(ignored.key, f"is decided by the class {dataset['type'].value}")
            settings.state("ignore_index", (ignored.integer(VOID),), ignored.key)
    settings.check_agreement(model["num_classes"], "n_classes")


def _check_required_keys(settings: TrainerSettings, dataset: Entry) -> None:
    for entry in (dataset["mode"], dataset["num_classes"]):
        if _is_generic(dataset) and not entry.is_given:
            settings.conflict(entry.key, f"lacks `{entry.key.name}`, without which the trainer stops")


def _compare(settings: TrainerSettings, train: Entry, val: Entry) -> None:
    """Record where the dataset for validation disagrees with the one for training."""
    mine, theirs = _built_in(train), _built_in(val)
    if mine and theirs:
        differs = (mine.n_classes, mine.subtracts_one) != (theirs.n_classes, theirs.subtracts_one)
    else:
        differs = _is_generic(train) and not _is_generic(val)
    if differs:
        key = val["type"].key
        settings.conflict(key, f"sets `{key.name}` to {val['type'].value}, unlike {train['type'].key}")
    # Without `mode`, the types read their training split.
    if theirs and not val["mode"].is_given:
        key = val["mode"].key
        settings.conflict(
            key, f"lacks `{key.name}`, so the split for validation is never read: set it to val"
        )
    if theirs:
        return
    settings.check_agreement(val["num_classes"], "n_classes")
    settings.check_agreement(val["ignore_index"], "ignore_index", VOID)


def _sources(settings: TrainerSettings, split: str, dataset: Entry, root: Stated) -> Iterator[SampleSource]:
    mode = dataset["mode"].text(split).lower()
    built_in = _built_in(dataset)
    if built_in is None:
        listing = dataset[f"{mode}_path"]
        # A separator that is given as null stands for any white space.
        pairs = PairLines(dataset["separator"].text("" if "separator" in dataset.table() else " ") or None)
        path = Stated(settings.path(listing), listing.key)
        yield SampleSource(split=split, images=root, labels=root, listing=path, pairs=pairs)
    elif mode == "trainaug":
        yield _built_in_source(built_in, split, "train", dataset, root)
        augmented = built_in._replace(labels=f"{built_in.labels}Aug")
        yield _built_in_source(augmented, split, "aug", dataset, root)
    else:
        yield _built_in_source(built_in, split, mode, dataset, root)


def _built_in_source(built_in: _BuiltIn, split: str, mode: str, dataset: Entry, root: Stated) -> SampleSource:
    if built_in.long_modes:
        mode = _LONG_MODES.get(mode, mode)

    def located(template: str) -> Stated:
        return Stated(under(root.path, template.format(mode)), root.key)

    image_ending, label_ending = built_in.endings
    return SampleSource(
        split=split,
        images=located(built_in.images),
        labels=located(built_in.labels),
        image_endings=Endings((image_ending,), dataset["type"].key),
        label_endings=Endings((label_ending,), dataset["type"].key),
        listing=located(built_in.listing) if built_in.listing else None,
        pairs=built_in.pairs,
        by_position=built_in.by_position,
        depth=built_in.depth,
        takes_every_file=built_in.takes_every_file,
        sees_hidden_files=built_in.takes_every_file,
        replaces_ending_anywhere=built_in.takes_every_file,
    )


def _check_losses(settings: TrainerSettings, losses: Entry) -> None:
    for outer in losses["types"].each():
        for loss in [outer, *outer["losses"].each()]:
            settings.check_agreement(loss["ignore_index"], "ignore_index")
            if settings.n_classes and loss["type"].value in _WEIGHTED_LOSSES:
                with suppress(NotKnown):
                    weights = loss["weight"]
                    settings.check_length(weights.key, weights.length(), "weight", settings.n_classes)
