"""The cfg.yaml of bonnetal's segmentation task."""

from contextlib import suppress

from labelguard._base.wording import listed
from labelguard._config.layers import Layer
from labelguard._config.trainers.entries import Entry, NotKnown, Table, read_yaml
from labelguard._config.trainers.layouts import Layout
from labelguard._config.trainers.settings import TrainerSettings
from labelguard._model.config import ClassInfo, ReadAs
from labelguard._model.trainer import HIGH_BYTE
from labelguard._storage import Store

_JPG_OR_PNG = (".jpg", ".png")
_PICTURES = (".jpg", ".jpeg", ".png")


class _Parser(Layout, frozen=True):
    """How one of bonnetal's parsers finds and reads labels."""

    subsets: tuple[str, ...] = ("train", "val")
    read_as: ReadAs = "pillow-gray"
    kept_byte: int | None = None
    void_class: int | None = None
    """Every value from this one up becomes this one."""


_PARSERS = {
    "cityscapes": _Parser("leftImg8bit/{}", "gtFine/{}", "", _JPG_OR_PNG, ("_labelTrainIds.png",)),
    "persons": _Parser("{}/img", "{}/lbl", "", _PICTURES, _PICTURES, subsets=("train", "valid")),
    "coco": _Parser("{}2017", "annotations/panoptic_{}2017_remap"),
    "pascal": _Parser(
        "JPEGImages", "SegmentationClass", "ImageSets/Segmentation/{}.txt", read_as="raw", void_class=21
    ),
    "mapillary": _Parser(
        "{}/images",
        "{}/instances",
        image_endings=_PICTURES,
        label_endings=_PICTURES,
        subsets=("training", "validation"),
        read_as="raw",
        kept_byte=HIGH_BYTE,
    ),
    # This parser splits one folder by itself.
    "synthia": _Parser("RGB", "GT", "", _JPG_OR_PNG, _JPG_OR_PNG, subsets=("train",), read_as="color"),
}


def read(store: Store, file: str, text: str) -> Layer | None:
    """Return the settings in a cfg.yaml, or None if it has no `dataset.labels`."""
    dataset = read_yaml(text, file)["dataset"]
    labels = dataset["labels"]
    if not isinstance(labels.value, Table) or not labels.value:
        return None
    settings = TrainerSettings(store, file, "bonnetal")
    _state_classes(settings, labels, dataset["labels_w"])
    root = settings.root(dataset["location"])
    parser = _PARSERS.get(str(dataset["name"].value))
    if parser is None:
        settings.own_loader(dataset["name"])
        return settings.layer()
    settings.add_habits(kept_byte=parser.kept_byte, turns_images=False)
    if parser.void_class is not None:
        settings.values["remap"] = {i: i for i in range(parser.void_class)}
        settings.values["remap_default"] = parser.void_class
    with settings.needing("read_as"):
        if parser.read_as == "color":
            _state_colors(settings, labels, dataset["color_map"])
        settings.values["read_as"] = parser.read_as
    traits = {"by_position": not parser.listing, "sees_hidden_files": True}
    for split, subset in zip(("train", "val"), parser.subsets):
        settings.sources.append(parser.source(split, subset, root, dataset["name"].key, **traits))
    return settings.layer()


def _state_classes(settings: TrainerSettings, labels: Entry, weights: Entry) -> None:
    ids = [str(i) for i in range(len(labels.value))]
    settings.state("n_classes", len(ids), labels.key)
    settings.values["ignore_index"] = ()
    settings.instead["n_classes"] = f"give each class an entry in {labels.key} and in `{weights.key.name}`"
    settings.instead["ignore_index"] = (
        f"bonnetal has no ignore index, so store void as a class whose weight in {weights.key} is 0"
    )
    with suppress(NotKnown):
        settings.name_classes([labels[i].name() for i in ids])
    legal = set(ids)
    for entry in (labels, weights):
        if not isinstance(entry.value, Table):
            continue
        if foreign := [i for i in entry.value if i not in legal]:
            complaint = f"has the id {listed(foreign, 3)} in `{entry.key.name}`"
            settings.conflict(entry[foreign[0]].key, f"{complaint}, and its classes run from 0 to {ids[-1]}")
        elif absent := [i for i in ids if i not in entry.value]:
            complaint = f"has no weight for class {listed(absent, 3)} in `{entry.key.name}`"
            settings.conflict(entry.key, f"{complaint}, which is then never learned")


def _state_colors(settings: TrainerSettings, labels: Entry, colors: Entry) -> None:
    classes = {}
    for class_id in range(len(labels.value)):
        blue, green, red = colors[str(class_id)].color()
        classes[class_id] = ClassInfo(labels[str(class_id)].name(), (red, green, blue))
    settings.values["classes"] = classes
