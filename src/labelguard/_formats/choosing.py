"""Decides which kind of labels a PATH holds."""

from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Protocol, cast

from labelguard._base.errors import ScanError
from labelguard._discover.folders import read_segment
from labelguard._discover.tree import Files, Tree, count
from labelguard._formats.masks import finding as masks
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset

# For each detection format: its module here, and the extension of its files.
BOX_FORMATS = {"yolo": ("yolo", "txt"), "coco": ("coco", "json"), "voc-xml": ("voc_xml", "xml")}


class BoxFormat(Protocol):
    def candidates(self, tree: Tree, config: Config) -> Files: ...

    def discover(self, tree: Tree, config: Config, labels: Files) -> Dataset: ...


def _module(label_format: str) -> BoxFormat:
    return cast(BoxFormat, import_module(f"labelguard._formats.{BOX_FORMATS[label_format][0]}.finding"))


def _boxes(label_format: str, tree: Tree, config: Config, labels: Files) -> Dataset:
    return replace(_module(label_format).discover(tree, config, labels), label_format=label_format)


def discover_in(tree: Tree, config: Config) -> Dataset:
    wanted = config.label_format
    if wanted == "masks":
        return masks.discover(tree, config)
    if wanted is not None:
        labels = _module(wanted).candidates(tree, config)
        if labels or "label_format" not in config.preferences:
            return _boxes(wanted, tree, config, labels)

    found = {}
    for name, (_, extension) in BOX_FORMATS.items():
        # `labels` may well match the files of one format only.
        with suppress(ScanError):
            if tree.having([extension]) and (labels := _module(name).candidates(tree, config)):
                found[name] = labels
    if wanted is None and (dataset := _masks_if_convincing(tree, config, alone=not found)):
        dataset.notes += [
            f"there are {name} labels too: --label-format {name} checks those" for name in found
        ]
        return dataset
    if len(found) > 1:
        lines = "\n".join(
            f"  label_format: {name}  # {count(labels):,} files" for name, labels in found.items()
        )
        raise ScanError(
            f"{tree.root} holds labels in {len(found)} formats. Put one of these lines in the config, or "
            f"pass its "
            f"value to --label-format:\n{lines}"
        )
    return next((_boxes(name, tree, config, labels) for name, labels in found.items()), Dataset())


def _masks_if_convincing(tree: Tree, config: Config, *, alone: bool) -> Dataset | None:
    """Beside detection labels, pictures are images unless they pair like masks or lie in a folder for
    them."""
    try:
        dataset = masks.discover(tree, config)
    except ScanError:
        if alone:
            raise
        return None
    folders = {label.label.rpartition("/")[0].removeprefix(tree.root) for label in dataset.labels}
    named = any(read_segment(name).role == "label" for folder in folders for name in folder.split("/"))
    paired = 2 * sum(bool(label.images) for label in dataset.labels) > len(dataset.labels)
    plenty = 10 * len(dataset.labels) >= len(dataset.lone_images)
    return dataset if alone or (dataset.labels and (config.labels or named or (paired and plenty))) else None
