"""Picks the class-id files where a dataset keeps several renderings of each label side by side."""

import re

from labelguard._discover.names import split_extension
from labelguard._discover.tree import Files
from labelguard._model.config import Config

# Best first.
_ID_KINDS = (
    "labeltrainids",
    "labellevel3ids",
    "labelids",
    "labelcstrainids",
    "labelcsids",
    "labellevel4ids",
    "labellevel2ids",
    "labellevel1ids",
)
_COLOR_KINDS = ("color", "colour", "labelcolors")
_OTHER_KINDS = ("instanceids", "instancetrainids", "instancelevel3ids", "panoptic", "vis", "viz", "overlay")
_KIND = re.compile(rf"_({'|'.join(_ID_KINDS + _COLOR_KINDS + _OTHER_KINDS)})\.\w+$", re.IGNORECASE)


def kind_of(name: str) -> str:
    """Return the rendering that a file's name ends with, such as `labelids`, or "" for a plain name."""
    if "_" not in name:
        return ""
    match = _KIND.search(name)
    if not match:
        return ""
    return match[1].lower()


def choose_kind(files: Files, config: Config) -> Files:
    """Return the files of the rendering that suits the config best."""
    kinds = {folder: [kind_of(name) for name in names] for folder, names in files.items()}
    present = set().union(*kinds.values())
    if present <= {""}:
        return files
    chosen = next((kind for kind in _preferred_kinds(config) if kind in present), None)
    if chosen is None:
        # Cityscapes has files of class ids, so its other renderings are never the labels.
        if _is_cityscapes(files):
            return {}
        return files
    kept = {folder: _keep(names, kinds[folder], chosen) for folder, names in files.items()}
    return {folder: names for folder, names in kept.items() if names}


def _preferred_kinds(config: Config) -> list[str]:
    """Return the renderings that can be labels, best first. "" stands for plain names."""
    preferred = []
    if config.labels:
        named_kind = kind_of(config.labels)
        names_files = "." in config.labels.rpartition("/")[2]
        if named_kind or names_files:
            preferred.append(named_kind)
    if config.read_as == "color":
        preferred += _COLOR_KINDS
    return [*preferred, *_ID_KINDS, ""]


def _is_cityscapes(files: Files) -> bool:
    return any("_gtFine_" in names[0] or "_gtCoarse_" in names[0] for names in files.values())


def _keep(names: list[str], kinds: list[str], chosen: str) -> list[str]:
    """Return the files of the chosen kind, and the plain files that have not been converted to it."""
    stems = [split_extension(name)[0] for name in names]
    converted = {stem.rpartition("_")[0] for stem, kind in zip(stems, kinds) if kind and kind == chosen}
    return [
        name
        for name, stem, kind in zip(names, stems, kinds)
        if kind == chosen or (not kind and stem not in converted)
    ]
