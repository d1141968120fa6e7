"""The cfg.yaml of bonnetal's segmentation task."""

from contextlib import suppress
from typing import NamedTuple

from labelguard._base.wording import listed
from labelguard._config.layers import Layer
from labelguard._config.trainers.entries import Entry, NotKnown, Table, read_yaml, top_entry
from labelguard._config.trainers.paths import under
from labelguard._config.trainers.settings import TrainerSettings
from labelguard._model.config import ClassInfo, ReadAs
from labelguard._model.trainer import HIGH_BYTE, Habits
from labelguard._model.trainer_sources import Endings, Key, SampleSource, Stated
from labelguard._storage import Store

_PICTURES = (".jpg", ".jpeg", ".png")


class _Parser(NamedTuple):
    """How one of bonnetal's parsers finds and reads labels. In its paths, {} stands for the subset."""

    images: str
    labels: str
    subsets: tuple[str, ...] = ("train", "val")
    image_endings: tuple[str, ...] = _PICTURES
    label_endings: tuple[str, ...] = _PICTURES
    listing: str = ""
    read_as: ReadAs = "pillow-gray"
    habits: Habits = Habits()
    void_class: int | None = None
    """Every value from this one up becomes this one."""


_PARSERS = {
    "cityscapes": _Parser(
        "leftImg8bit/{}", "gtFine/{}", image_endings=(".jpg", ".png"), label_endings=("_labelTrainIds.png",)
    ),
    "persons": _Parser("{}/img", "{}/lbl", ("train", "valid")),
    "coco": _Parser(
        "{}2017", "annotations/panoptic_{}2017_remap", image_endings=(".jpg",), label_endings=(".png",)
    ),
    "pascal": _Parser(
        "JPEGImages",
        "SegmentationClass",
        image_endings=(".jpg",),
        label_endings=(".png",),
        listing="ImageSets/Segmentation/{}.txt",
        read_as="raw",
        void_class=21,
    ),
    "mapillary": _Parser(
        "{}/images",
        "{}/instances",
        ("training", "validation"),
        read_as="raw",
        habits=Habits(kept_byte=HIGH_BYTE),
    ),
    # This parser splits one folder by itself.
    "synthia": _Parser("RGB", "GT", ("train",), (".jpg", ".png"), (".jpg", ".png"), read_as="color"),
}


def read(store: Store, file: str, text: str) -> Layer | None:
    """Return the settings in a cfg.yaml, or None if it has no `dataset.labels`."""
    dataset = top_entry(read_yaml(text, file), file)["dataset"]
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
    settings.habits = parser.habits._replace(turns_images=False)
    if parser.void_class is not None:
        settings.values["remap"] = {i: i for i in range(parser.void_class)}
        settings.values["remap_default"] = parser.void_class
    if parser.read_as == "color":
        with settings.needing("read_as"):
            _state_colors(settings, labels, dataset["color_map"])
            settings.values["read_as"] = parser.read_as
    else:
        settings.values["read_as"] = parser.read_as
    for split, subset in zip(("train", "val"), parser.subsets):
        settings.add_source(_source(parser, split, subset, root, dataset["name"].key))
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


def _source(parser: _Parser, split: str, subset: str, root: Stated, name: Key) -> SampleSource:
    def located(template: str) -> Stated:
        return Stated(under(root.path, template.format(subset)), root.key)

    return SampleSource(
        split=split,
        images=located(parser.images),
        labels=located(parser.labels),
        image_endings=Endings(parser.image_endings, name),
        label_endings=Endings(parser.label_endings, name),
        listing=located(parser.listing) if parser.listing else None,
        by_position=not parser.listing,
        sees_hidden_files=True,
    )
