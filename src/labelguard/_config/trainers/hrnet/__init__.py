"""The YAML experiments of HRNet-Semantic-Segmentation."""

from labelguard._config.layers import Layer
from labelguard._config.loading import load_preset
from labelguard._config.trainers.entries import Entry, Table, read_yaml
from labelguard._config.trainers.hrnet.loader_code import LoaderCode, find_loader_code
from labelguard._config.trainers.settings import VOID, TrainerSettings
from labelguard._model.trainer_sources import Key, PairLines, SampleSource, Stated
from labelguard._storage import Store

_SIGNS = frozenset(["DATASET", "TRAIN_SET", "NUM_CLASSES"])
_CITYSCAPES = "cityscapes"
_CITYSCAPES_CLASSES = 19
_THROUGH_PALETTE_MODE = ("ade20k", "cocostuff", "lip", "pascal_ctx")
_COCO_IDS = [i for i in range(183) if i not in (12, 26, 29, 30, 45, 66, 68, 69, 71, 83, 91)]
_LISTS = (
    ("train", "TRAIN_SET", "list/cityscapes/train.lst"),
    ("train", "EXTRA_TRAIN_SET", ""),
    ("val", "TEST_SET", "list/cityscapes/val.lst"),
)


def read(store: Store, file: str, text: str) -> Layer | None:
    """Return the settings in an experiment, or None if it has no `DATASET` section of HRNet's."""
    config = read_yaml(text, file)
    dataset = config["DATASET"]
    if not isinstance(dataset.value, Table) or _SIGNS.isdisjoint(dataset.value):
        return None
    settings = TrainerSettings(store, file, "HRNet")
    settings.state_count(dataset["NUM_CLASSES"], _CITYSCAPES_CLASSES)
    settings.state_ignored(config["TRAIN"]["IGNORE_LABEL"], -1)
    with settings.needing("read_as"):
        _state_reading(settings, dataset["DATASET"])
    root = settings.root(dataset["ROOT"], "")
    with settings.needing("labels"):
        _state_sources(settings, dataset, root)
    return settings.layer()


def _state_reading(settings: TrainerSettings, kind: Entry) -> None:
    name = kind.text(_CITYSCAPES)
    settings.add_habits(turns_images=True)
    if name in _THROUGH_PALETTE_MODE:
        settings.add_habits(reduces_255=True, misread_masks=("bool", "uint16", "int32"))
        if name == "ade20k" or (name == "pascal_ctx" and settings.n_classes == 59):
            settings.values["reduce_zero_label"] = True
        elif name == "cocostuff":
            # The loader subtracts 1 from a byte.
            settings.values["remap"] = {old: (rank - 1) % 256 for rank, old in enumerate(_COCO_IDS)}
            settings.values["remap_default"] = VOID - 1
    elif code := find_loader_code(settings.store, settings.file, name):
        settings.notes.append(f"the loader's `label_mapping` is read from {code.key.place}")
        _state_gray_loader(settings, code)
    elif name == _CITYSCAPES:
        remap = load_preset("cityscapes-labelids").remap
        table = {old: None if new == VOID else new for old, new in remap.items()}
        code = LoaderCode(table, _CITYSCAPES_CLASSES, Key("label_mapping", "lib/datasets/cityscapes.py"))
        _state_gray_loader(settings, code)
    else:
        settings.own_loader(kind)


def _state_gray_loader(settings: TrainerSettings, code: LoaderCode) -> None:
    """Record the habits of the Cityscapes loader, or of a copy of it."""
    ignored = VOID if settings.ignored is None else settings.ignored
    settings.values["read_as"] = "opencv-gray"
    # The new ids are stored into bytes, so -1 reaches the loss as 255.
    table = {old: (ignored if new is None else new) % 256 for old, new in code.mapping.items()}
    settings.values["remap"] = {old: new for old, new in table.items() if old >= 0}
    settings.instead["remap"] = f"change {code.key}"
    if settings.n_classes and code.n_weights not in (None, settings.n_classes):
        key = settings.keys["n_classes"]
        complaint = f"sets `{key.name}` to {settings.n_classes}, but {code.key.file} has {code.n_weights}"
        settings.conflict(key, f"{complaint} `class_weights`: change them there, and its `label_mapping` too")


def _state_sources(settings: TrainerSettings, dataset: Entry, root: Stated) -> None:
    name = dataset["DATASET"].text(_CITYSCAPES)
    for split, key, default in _LISTS:
        entry = dataset[key]
        spelled = settings.path(entry, default)
        if not spelled:
            continue
        if name == _CITYSCAPES and "test" in spelled:
            _without_labels(settings, split, entry)
            continue
        pairs = PairLines(subfolder=name)
        if name == "lip" and "train" in spelled:
            pairs = PairLines(fields=3)
        # The trainer puts no slash between the two.
        listing = Stated(root.path + spelled, entry.key)
        folder = Stated(root.path or ".", root.key)
        source = SampleSource(split=split, images=folder, labels=folder, listing=listing, pairs=pairs)
        settings.sources.append(source)


def _without_labels(settings: TrainerSettings, split: str, entry: Entry) -> None:
    """Record a list from which the loader reads no labels, because its path holds `test`."""
    complaint = f"has `test` in `{entry.key.name}`, so the loader reads no labels for it"
    if split == "train":
        settings.conflict(entry.key, complaint)
    else:
        settings.risk(entry.key, f"{complaint}, which works for tools/test.py but stops tools/train.py")
