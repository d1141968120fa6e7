"""The config.json of a Hugging Face model, with the config of its image processor beside it."""

import posixpath
import re
from contextlib import suppress
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._base.wording import listed
from labelguard._config.layers import Layer
from labelguard._config.textfiles import parse_json, read_text
from labelguard._config.trainers import MODEL_FILE
from labelguard._config.trainers.entries import Entry, NotKnown, Table
from labelguard._config.trainers.settings import VOID, TrainerSettings, class_count
from labelguard._model.trainer import Habits
from labelguard._model.trainer_sources import Key
from labelguard._storage import Store, join

_PROCESSOR_FILE = "preprocessor_config.json"
_COMBINED_FILE = "processor_config.json"
_MODEL_KEYS = ("model_type", "id2label")
_PROCESSOR_KEYS = ("image_processor_type", "feature_extractor_type", "image_processor")
_SEMANTIC = "semantic_loss_ignore_index"
_IGNORE_KEYS = {
    **dict.fromkeys(
        ("segformer", "beit", "data2vec-vision", "dpt", "mobilenet_v2", "mobilevit", "mobilevitv2"), _SEMANTIC
    ),
    "upernet": "loss_ignore_index",
}
_WITH_ONE_OUTPUT = "segformer"
_REGION_MODELS = ("maskformer", "mask2former", "oneformer")
"""Their processor turns a label into a mask for each class, and drops the ignored value."""
_OTHER_TASKS = re.compile(r"For(?:ImageClassification|ObjectDetection|DepthEstimation|MaskedImageModeling)")
_DEFAULT_COUNT = 2
_KEY = re.compile(r'"(\w+)" *:')


def read(store: Store, file: str, text: str) -> Layer | None:
    """Return the settings of a model, given its config or its processor's. Any other file gives None."""
    model = _parse(file, text)
    folder = posixpath.dirname(file)
    processor = None
    if not any(model[key].is_given for key in _MODEL_KEYS):
        if not any(model[key].is_given for key in _PROCESSOR_KEYS):
            return None
        processor, model_file = _image_processor(model), join(folder, MODEL_FILE)
        if store.kind(model_file) != "file":
            raise ScanError(
                f"{file} describes only the processor, and the model's {MODEL_FILE} is not beside it."
            )
        model = _parse(model_file, read_text(store, model_file))
    # The data of a dataset.json or of an Ultralytics file may mention a model too.
    if model["labels"].is_given or model["names"].is_given:
        return None
    settings = TrainerSettings(store, file, "Hugging Face")
    processor = processor or _find_processor(settings, folder)
    with settings.needing("n_classes"):
        _state_classes(settings, model)
    with settings.needing("reduce_zero_label"):
        _state_reduction(settings, processor)
    with settings.needing("ignore_index"):
        if model["model_type"].value in _REGION_MODELS:
            _state_processors_ignore_index(settings, processor)
        else:
            _state_models_ignore_index(settings, model)
    return settings.layer()


def _parse(file: str, text: str) -> Entry:
    # YAML may quote its keys too.
    if not text.lstrip().startswith("{") and not file.lower().endswith(".json"):
        return Entry(None, Key("", file))
    # A backbone's config repeats the model's keys, further indented.
    lines = sorted(enumerate(text.split("\n"), 1), key=lambda line: len(line[1]) - len(line[1].lstrip()))
    numbers = {key: number for number, line in reversed(lines) for key in _KEY.findall(line)}

    def as_table(pairs: list[tuple[str, Any]]) -> Table:
        table = Table()
        for key, value in pairs:
            table.put(key, value, (file, numbers.get(key)))
        return table

    return Entry(parse_json(text, file, object_pairs_hook=as_table), Key("", file))


def _image_processor(document: Entry) -> Entry:
    if isinstance(document["image_processor"].value, Table):
        return document["image_processor"]
    return document


def _find_processor(settings: TrainerSettings, folder: str) -> Entry:
    """Return the image processor's settings, which are all defaults if no file has them."""
    for name in (_COMBINED_FILE, _PROCESSOR_FILE):
        file = join(folder, name)
        if settings.store.kind(file) == "file":
            document = _parse(file, read_text(settings.store, file))
            if name == _PROCESSOR_FILE or document["image_processor"].is_given:
                return _image_processor(document)
    file = join(folder, _PROCESSOR_FILE)
    settings.notes.append(f"there is no {file}, so `do_reduce_labels` is taken to be false")
    return Entry(None, Key("", file))


def _state_classes(settings: TrainerSettings, model: Entry) -> None:
    for architecture in model["architectures"].each():
        if _OTHER_TASKS.search(str(architecture.value)):
            reason = f"names {architecture.value}, so its labels are not the classes of a segmentation"
            raise NotKnown(model["architectures"].key, reason)
    names = model["id2label"]
    if names.is_given:
        count = class_count(Entry(len(names.table()), names.key))
        settings.instead["n_classes"] = f"give each class an entry in {names.key}"
        _state_names(settings, model, count)
    else:
        names = model["num_labels"]
        count = class_count(names, _DEFAULT_COUNT)
    kind = model["model_type"].value
    # One output tells 0 from 1.
    if count == 1 and kind not in _REGION_MODELS:
        if str(kind) in _IGNORE_KEYS and kind != _WITH_ONE_OUTPUT:
            complaint = f"has one class in `{names.key.name}`, and {kind} needs two: add the background"
            settings.conflict(names.key, complaint)
        settings.values.pop("classes", None)
        count = 2
    settings.state("n_classes", count, names.key)


def _state_names(settings: TrainerSettings, model: Entry, count: int) -> None:
    names = model["id2label"]
    settings.state("n_classes", count, names.key)
    settings.check_agreement(model["num_labels"], "n_classes")
    ids = dict.fromkeys(map(str, range(count)))
    if foreign := [key for key in names.table() if key not in ids]:
        complaint = f"has the id {listed(foreign, 3)} in `{names.key.name}`"
        settings.risk(
            names.key, f"{complaint}, but the model counts its entries, and learns 0 to {count - 1}"
        )
        return
    with suppress(NotKnown):
        settings.name_classes([names[i].name() for i in ids])


def _state_reduction(settings: TrainerSettings, processor: Entry) -> None:
    reduction, outdated = processor["do_reduce_labels"], processor["reduce_labels"]
    settings.state("reduce_zero_label", reduction.truth(), reduction.key)
    if reduction.truth():
        # PyTorch cannot subtract in these types.
        settings.habits = Habits(misread_masks=("bool", "uint16"))
    if outdated.value is True and not reduction.truth():
        complaint = f"sets `{outdated.key.name}`, which transformers 5 no longer reads"
        settings.risk(outdated.key, f"{complaint}: if you mean it, set `do_reduce_labels`")


def _state_models_ignore_index(settings: TrainerSettings, model: Entry) -> None:
    kind = model["model_type"]
    name = _IGNORE_KEYS.get(str(kind.value))
    name = name or next((key for key in _IGNORE_KEYS.values() if model[key].is_given), None)
    if name is None and kind.is_given:
        raise NotKnown(kind.key, f"is {kind.value}, whose ignore index labelguard does not know")
    settings.state_ignored(model[name or _SEMANTIC])


def _state_processors_ignore_index(settings: TrainerSettings, processor: Entry) -> None:
    ignored = processor["ignore_index"]
    settings.habits = Habits(classifies_regions=True, reduced_zero=ignored.integer(VOID), reduces_255=True)
    if ignored.is_given:
        settings.state_ignored(ignored)
        return
    settings.state("ignore_index", (), ignored.key)
    if settings.values.get("reduce_zero_label"):
        key = settings.keys["reduce_zero_label"]
        settings.conflict(key, f"sets `{key.name}` without `{ignored.key.name}`, which the processor refuses")
