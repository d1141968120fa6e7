"""A trainer's own file as a config.

Each module has `read`, which gives None for a file that is not its kind. One whose file lies in a dataset
also has `relocated`, which gives its files for a repaired copy of that dataset.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import import_module

from msgspec import Struct

from labelguard._base.errors import ScanError
from labelguard._base.text import decode_head
from labelguard._config.layers import Layer
from labelguard._config.nodes import MAX_BYTES
from labelguard._config.textfiles import read_text
from labelguard._model.trainer import Relocation
from labelguard._storage import FileProblem, Store, join


class TrainerFormat(Struct, frozen=True):
    """How to recognize a trainer's file without importing its module."""

    sign: str
    """A pattern that the text must hold. `^` is the start of any line."""
    lies_in_dataset: bool = False
    """It describes one dataset and lies in it, so it applies without being named."""
    takes_environment: bool = False
    """Its `read` also takes `own`, which says whether the file may read environment variables."""


_PYTHON_SIGN = (
    r"^(?:with read_base\(|_base_ *=|dataset_type *= *['\"]"
    r"|(?:model|data|(?:train|val)_dataloader) *= *(?:dict\(|\{))"
)
# A block of text in a YAML file may hold code with such a line.
_DARKNET_SIGN = r"\A(?![\s\S]*: *[|>][-+]? *$)[\s\S]*^[^\S\n]*(?:train|valid)[^\S\n]*="

# By module, in the order of trying.
TRAINERS = {
    "mmseg": TrainerFormat(_PYTHON_SIGN, takes_environment=True),
    "darknet": TrainerFormat(_DARKNET_SIGN, lies_in_dataset=True),
    "hugging_face": TrainerFormat(
        r'"(?:model_type|id2label|(?:image_processor|feature_extractor)_type)"\s*:'
    ),
    "nnunet": TrainerFormat(
        r'\A\s*[{\[/]|"(?:numTraining|channel_names|file_ending)"\s*:', lies_in_dataset=True
    ),
    "ultralytics": TrainerFormat(r"\b(?:names|nc)['\"]?\s*:", lies_in_dataset=True),
    "paddleseg": TrainerFormat(r"\b(?:train_dataset|val_dataset|_base_)['\"]? *:"),
    "hrnet": TrainerFormat(r"\bDATASET['\"]? *:"),
    "bonnetal": TrainerFormat(r"\b(?:labels_w|img_prop)['\"]? *:"),
}
USUAL_NAMES = ("data.yaml", "data.yml", "dataset.yaml", "dataset.json", "obj.data")
MODEL_FILE = "config.json"
# A folder with more has a file for each sample.
_MOST_CANDIDATES = 100
# A model's file has `nc` too, which the trainer overrides with the dataset's.
_MODEL_SIGN = r"^backbone *:"


def trainer_layer(
    store: Store, file: str, text: str, *, own: bool = False, named: bool = True
) -> Layer | None:
    """Return the settings in a trainer's file, or None if the text is no trainer's.

    A file that was not `named`, but found in a dataset, is tried only as the kinds that lie there.
    """
    for module, reader in TRAINERS.items():
        if not (named or reader.lies_in_dataset) or not re.search(reader.sign, text, re.MULTILINE):
            continue
        options = {"own": own} if reader.takes_environment else {}
        layer: Layer | None = import_module(f"{__name__}.{module}").read(store, file, text, **options)
        if layer:
            return layer
    return None


def relocated(store: Store, file: str, relocation: Relocation) -> dict[str, str]:
    """Return the text of a trainer's file, and of any that it needs, by their names in a dataset's copy."""
    text = read_text(store, file)
    for name, reader in TRAINERS.items():
        module = import_module(f"{__name__}.{name}") if reader.lies_in_dataset else None
        if module and re.search(reader.sign, text, re.MULTILINE) and module.read(store, file, text):
            texts: dict[str, str] = module.relocated(store, file, text, relocation)
            return texts
    raise ScanError(f"{file} has changed since it was read.")


def merged(
    module: str, texts: Mapping[str, str], splits: Mapping[str, Sequence[str]], names: Sequence[str]
) -> tuple[str, str]:
    """Return the name and the text of one trainer's file for several datasets, whose own are in `texts`."""
    file: tuple[str, str] = import_module(f"{__name__}.{module}").merged(texts, splits, names)
    return file


def is_training_config(text: str) -> bool:
    """True if the text has the sign of a trainer whose file lies with the code, and not in the dataset."""
    readers = [reader for reader in TRAINERS.values() if not reader.lies_in_dataset]
    return any(re.search(reader.sign, text, re.MULTILINE) for reader in readers)


def file_of_model(store: Store, path: str) -> str:
    """Return the config in the folder of a Hugging Face model. Any other path is returned as it is."""
    file = join(path, MODEL_FILE)
    if store.kind(path) != "folder" or store.kind(file) != "file":
        return path
    # Datasets have files of this name too, and their folder may be named like a preset.
    if re.search(TRAINERS["hugging_face"].sign, read_text(store, file)):
        return file
    return path


def may_describe_data(names: Sequence[str]) -> list[str]:
    """Return those of a folder's files that are worth reading as a trainer's, the usual names first."""
    others = [name for name in names if name.endswith((".yaml", ".yml", ".data")) and name not in USUAL_NAMES]
    usual = [name for name in USUAL_NAMES if name in names]
    return usual + sorted(others) if len(others) <= _MOST_CANDIDATES else usual


def read_found(store: Store, file: str) -> Layer | None:
    """Return the settings in a file that nobody has named, or None unless it describes a dataset."""
    name = posixpath.basename(file)
    # COCO exports of any size go by this name too.
    if name.endswith(".json") and not _may_be_nnunet(store, file):
        return None
    try:
        text = read_text(store, file)
        if name not in USUAL_NAMES and re.search(_MODEL_SIGN, text, re.MULTILINE):
            return None
        return trainer_layer(store, file, text, named=False)
    except ScanError:
        # Under an unusual name, a file that does not parse was most likely meant for something else.
        if name in USUAL_NAMES:
            raise
        return None


def trainers_in(store: Store, folder: str, names: Iterable[str]) -> Iterator[tuple[str, Layer]]:
    """Yield the path and the settings of each trainer's file among these files of a folder."""
    for name in names:
        if layer := read_found(store, join(folder, name)):
            yield join(folder, name), layer


def _may_be_nnunet(store: Store, file: str) -> bool:
    """True if the file starts like nnU-Net's, or cannot be opened, which a full read then reports."""
    from labelguard._config.trainers.nnunet import SIGNS

    with suppress(FileProblem), store.open(file, header_only=True) as opened:
        head = opened.read(MAX_BYTES)
        return bool(SIGNS.search(decode_head(head)))
    return True
