"""Picks the class-id files where a dataset keeps several renderings of each label side by side."""

import re

from labelguard._discover.names import split_extension
from labelguard._discover.tree import Files
from labelguard._model.config import Config

# Best first.
_ID_KINDS = (
    *("labeltrainids", "labellevel3ids", "labelids", "labelcstrainids", "labelcsids"),
    *("labellevel4ids", "labellevel2ids", "labellevel1ids"),
)
_COLOR_KINDS = ("color", "colour", "labelcolors")
_OTHER_KINDS = ("instanceids", "instancetrainids", "instancelevel3ids", "panoptic", "vis", "overlay")
_KIND = re.compile(rf"_({'|'.join(_ID_KINDS + _COLOR_KINDS + _OTHER_KINDS)})\.\w+$", re.IGNORECASE)


def kind_of(name: str) -> str:
    match = _KIND.search(name) if "_" in name else None
    return match[1].lower() if match else ""


def choose_kind(files: Files, config: Config) -> Files:
    kinds = {folder: [kind_of(name) for name in names] for folder, names in files.items()}
    present = set().union(*kinds.values())
    if present <= {""}:
        return files
    wishes = [*(_COLOR_KINDS if config.read_as == "color" else ()), *_ID_KINDS, ""]
    if config.labels:
        wishes.insert(0, kind_of(config.labels))
        if not wishes[0] and "." not in config.labels.rpartition("/")[2]:
            del wishes[0]
    chosen = next((kind for kind in wishes if kind in present), None)
    if chosen is None:
        from_cityscapes = any("_gtFine_" in names[0] or "_gtCoarse_" in names[0] for names in files.values())
        return {} if from_cityscapes else files
    kept = {folder: _keep(names, kinds[folder], chosen) for folder, names in files.items()}
    return {folder: names for folder, names in kept.items() if names}


def _keep(names: list[str], kinds: list[str], chosen: str) -> list[str]:
    """The files of the chosen kind, and the plain files that have not been converted to it."""
    stems = [split_extension(name)[0] for name in names]
    converted = {stem.rpartition("_")[0] for stem, kind in zip(stems, kinds) if kind and kind == chosen}
    return [
        name
        for name, stem, kind in zip(names, stems, kinds)
        if kind == chosen or (not kind and stem not in converted)
    ]
