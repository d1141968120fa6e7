"""A trainer's own file as a config.

Each module has `read`, which gives None for a file that is not its kind.
"""

import posixpath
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
    module = TRAINERS.get(file.rpartition(".")[2].lower(), "ultralytics")
    layer: Layer | None = import_module(f"{__name__}.{module}").read(store, file, text)
    return layer


def find_trainer(store: Store, folder: str) -> tuple[str, Layer] | None:
    names = store.walk(folder, lambda _: False).folders.get("", [])
    for name in filter(set(names).__contains__, USUAL_NAMES):
        file = join(folder, name)
        # COCO exports of any size go by this name too.
        if name.endswith(".json") and not _mentions_cases(store, file):
            continue
        if layer := trainer_layer(store, file, read_text(store, file)):
            return file, layer
    others = [join(folder, name) for name in sorted(names) if name.endswith((".yaml", ".yml", ".data"))]
    found = []
    for file in others if len(others) <= _MOST_CANDIDATES else ():
        # Under an unusual name, a file that does not parse was most likely meant for something else.
        with suppress(ScanError):
            if layer := trainer_layer(store, file, read_text(store, file)):
                found.append((file, layer))
    if len(found) > 1:
        raise ScanError(
            f"{listed([posixpath.basename(f) for f, _ in found])} in {folder} each describe a dataset. "
            f"Choose with --config."
        )
    return found[0] if found else None


def _mentions_cases(store: Store, file: str) -> bool:
    from labelguard._config.trainers.nnunet import SIGNS

    with suppress(FileProblem), store.open(file, header_only=True) as opened:
        head = opened.read(MAX_BYTES)
        return bool(SIGNS.search(decode_head(head)))
    return True
