"""Finds the masks of objects, where a dataset keeps masks of classes too."""

import re
from dataclasses import replace

from labelguard._base.errors import ScanError
from labelguard._discover.tree import Tree
from labelguard._formats.claims import NO_CLAIM, Claim
from labelguard._formats.masks import finding as masks
from labelguard._model.config import Config

_FOLDER = re.compile(r"(?i)SegmentationObject|inst(ances?)?([_-]?(masks?|ids|maps?|labels?))?")
_ENDING = "_instanceIds.png"


def claim(tree: Tree, config: Config) -> Claim:
    """Claim nothing unless the user has named this format: masks of classes look the same."""
    if config.label_format != "instances":
        return NO_CLAIM
    if config.threshold is not None or config.read_as != "raw":
        raise ScanError(
            "`threshold` and `read_as` are for class masks, and cannot be used with `label_format: "
            "instances`. Remove one or the other."
        )
    if not config.is_given("labels") and (labels := _named_for_objects(tree)):
        config = replace(config, labels=labels, preset_keys=config.preset_keys - {"labels"})
    return masks.claim(tree, config)


def _named_for_objects(tree: Tree) -> str | None:
    """Return a pattern for the masks whose names say that they number objects, if there are any."""
    pictures = tree.having(["png", "tif", "tiff", "npy"])
    if any(name.endswith(_ENDING) for names in pictures.values() for name in names):
        return f"**/*{_ENDING}"
    folders = {name for folder in pictures for name in folder.split("/") if _FOLDER.fullmatch(name)}
    if len(folders) != 1:
        return None
    name = folders.pop()
    # A folder that holds all the pictures holds the images too.
    return None if all(name in folder.split("/") for folder in pictures) else f"**/{name}"
