"""A trainer's own file as a config.

Each module has `read`, which gives None for a file that is not its kind.
"""

import posixpath
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module

from labelguard._base.errors import ScanError
from labelguard._base.text import decode_head
from labelguard._base.wording import listed
from labelguard._config.layers import Layer
from labelguard._config.nodes import MAX_BYTES
from labelguard._config.textfiles import read_text
from labelguard._storage import FileProblem, Store, join

# By extension.
TRAINERS = {"yaml": "ultralytics", "yml": "ultralytics", "data": "darknet", "json": "nnunet"}
USUAL_NAMES = ("data.yaml", "data.yml", "dataset.yaml", "dataset.json", "obj.data")
_MOST_CANDIDATES = 20


def trainer_layer(store: Store, file: str, text: str) -> Layer | None:
    """Return the settings in a trainer's file, or None if the text is no trainer's."""
    module = TRAINERS.get(file.rpartition(".")[2].lower(), "ultralytics")
    layer: Layer | None = import_module(f"{__name__}.{module}").read(store, file, text)
    return layer


def find_trainer(store: Store, folder: str) -> tuple[str, Layer] | None:
    """Return the path and the settings of the trainer's file that lies directly in the folder, if any."""
    names = store.walk(folder, lambda _: False).folders.get("", [])
    for name in USUAL_NAMES:
        if name not in names:
            continue
        file = join(folder, name)
        # COCO exports of any size go by this name too.
        if name.endswith(".json") and not _may_be_nnunet(store, file):
            continue
        if layer := trainer_layer(store, file, read_text(store, file)):
            return file, layer
    return _find_under_other_name(store, folder, names)


def _find_under_other_name(store: Store, folder: str, names: Iterable[str]) -> tuple[str, Layer] | None:
    """Return the one YAML or .data file that describes a dataset. Raise ScanError if several do."""
    candidates = [join(folder, name) for name in sorted(names) if name.endswith((".yaml", ".yml", ".data"))]
    if len(candidates) > _MOST_CANDIDATES:
        return None
    found = []
    for file in candidates:
        # Under an unusual name, a file that does not parse was most likely meant for something else.
        with suppress(ScanError):
            if layer := trainer_layer(store, file, read_text(store, file)):
                found.append((file, layer))
    if not found:
        return None
    if len(found) > 1:
        files = listed([posixpath.basename(file) for file, _ in found])
        raise ScanError(f"{files} in {folder} each describe a dataset. Choose with --config.")
    return found[0]


def _may_be_nnunet(store: Store, file: str) -> bool:
    """True if the file starts like nnU-Net's, or cannot be opened, which a full read then reports."""
    from labelguard._config.trainers.nnunet import SIGNS

    with suppress(FileProblem), store.open(file, header_only=True) as opened:
        head = opened.read(MAX_BYTES)
        return bool(SIGNS.search(decode_head(head)))
    return True
