"""The dataset.json of nnU-Net, and its older form in the Medical Segmentation Decathlon."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._base.text import label_encoding
from labelguard._base.wording import listed
from labelguard._config import scalars
from labelguard._config.layers import Layer
from labelguard._config.nodes import MAX_BYTES, Node, from_python
from labelguard._config.textfiles import parse_json
from labelguard._config.trainers.nnunet_regions import order_flaws
from labelguard._model.config import ClassInfo
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import ITK, NIBABEL, SKIMAGE, TIFFFILE, Cases, Habits, Relocation, Trainer
from labelguard._storage import Store, read_limited

SIGNS = re.compile(r"\b(numTraining|channel_names|file_ending|tensorImageSize)\b|modality.\s*:\s*{")
_REQUIRED = ("channel_names", "numTraining", "file_ending")
_OWN_READER = "overwrite_image_reader_writer"
_LIBRARIES_BY_ENDING = {
    ".nii.gz": (ITK, NIBABEL),
    ".nii": (NIBABEL,),
    ".nrrd": (ITK,),
    ".mha": (ITK,),
    ".gipl": (ITK,),
    ".png": (SKIMAGE,),
    ".bmp": (SKIMAGE,),
    ".tif": (SKIMAGE, TIFFFILE),
    ".tiff": (TIFFFILE,),
}
_LIBRARIES_BY_READER = {
    "SimpleITKIO": (ITK,),
    "SimpleITKIOWithReorient": (ITK,),
    "NibabelIO": (NIBABEL,),
    "NibabelIOWithReorient": (NIBABEL,),
    "NaturalImage2DIO": (SKIMAGE,),
    "Tiff3DIO": (TIFFFILE,),
}

_Labels = list[tuple[str, list[int]]]
"""Each name in `labels` with its ids. A region has several."""


def read(store: Store, file: str, text: str) -> Layer | None:
    """Return the settings in a dataset.json, or None if it is not nnU-Net's or the Decathlon's."""
    if not SIGNS.search(text):
        return None
    nodes = {key: node for key, node in _parse(file, text).items() if not node.is_null}
    if "labels" not in nodes:
        raise ScanError(f'{file} has no `labels`, such as {{"background": 0, "liver": 1}}.')
    entries = scalars.mapping(nodes["labels"], "labels", '{"background": 0, "liver": 1}')
    old_form = all(key.strip().isdecimal() for key in entries)
    labels, ignored = _read_labels(entries, old_form)
    ids = sorted({class_id for _, label_ids in labels for class_id in label_ids})
    if not ids:
        raise ScanError(f"{file}: `labels` names no class.")

    cases = _cases(nodes)
    complaints = [*_encoding_complaints(store, file), *_numbering_complaints(ids, ignored)]
    if "file_ending" in nodes or not old_form:
        complaints += _version_2_complaints(nodes, labels, old_form)
        complaints += _type_complaints(nodes, entries, labels)
    if cases.ending and not cases.libraries and not _own_reader(nodes):
        endings = ", ".join(_LIBRARIES_BY_ENDING)
        complaints.append(f"has the `file_ending` {cases.ending}, and nnU-Net reads only {endings}")
    # With gaps, classes are counted as the loss would count them, so that the labels show the fault too.
    classes = {rank: ClassInfo(_class_name(class_id, labels)) for rank, class_id in enumerate(ids)}
    home = posixpath.dirname(file) or "."
    flaws = tuple(Flaw(file, complaint, rule="malformed", offenders=(complaint,)) for complaint in complaints)
    regions, order = _regions(labels), _region_order(nodes)
    if _has_regions(labels) and len(order) == len(regions):
        flaws += tuple(order_flaws(file, regions, [scalars.integer(n, "regions_class_order") for n in order]))
    values = {
        "label_format": "masks",
        "root": home,
        "classes": classes,
        "n_classes": len(ids),
        "ignore_index": tuple(ignored),
        "trainer": Trainer(file, bases=(home,), flaws=flaws, cases=cases, habits=Habits(turns_images=False)),
    }
    return Layer(values, dict.fromkeys(values, file))


def relocated(store: Store, file: str, text: str, relocation: Relocation) -> dict[str, str]:
    """Return the dataset.json of a copy, without the cases that are left out."""
    document = json.loads(text)

    def is_kept(case: object) -> bool:
        label = case.get("label") if isinstance(case, dict) else None
        return not isinstance(label, str) or posixpath.basename(label) not in relocation.gone

    if isinstance(document.get("training"), list):
        document["training"] = list(filter(is_kept, document["training"]))
    if isinstance(document.get("dataset"), dict):
        document["dataset"] = {name: case for name, case in document["dataset"].items() if is_kept(case)}
    # A count that was wrong for another reason stays wrong, because cases may be lost.
    if "numTraining" in document and relocation.gone:
        document["numTraining"] = relocation.n_labels
    if relocation.class_names:
        document["labels"] = _renamed_labels(file, document["labels"], relocation.class_names)
    if document != json.loads(text):
        text = json.dumps(document, indent=4, ensure_ascii=False) + "\n"
    return {posixpath.basename(file): text}


def _renamed_labels(file: str, labels: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Return `labels` for other classes, in the form that it has."""
    if all(key.strip().isdecimal() for key in labels):
        return {str(class_id): name for class_id, name in enumerate(names)}
    if any(isinstance(ids, list) and len(ids) > 1 for ids in labels.values()):
        raise ScanError(
            f"{file} has regions, which `fix` cannot give other classes. Leave --with-images out."
        )
    renamed = {name: class_id for class_id, name in enumerate(names)}
    return renamed | {"ignore": len(names)} if "ignore" in labels else renamed


def _parse(file: str, text: str) -> dict[str, Node]:
    """Return the top-level nodes of the JSON text. Raise ScanError if it is invalid or repeats a key."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            twice = next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
            raise ScanError(f"{file}: `{twice}` is given twice, and nnU-Net keeps only the last.")
        return found

    document = parse_json(text, file, object_pairs_hook=without_repeats)
    try:
        return scalars.mapping(from_python(document, file), "it", '{"labels": ...}')
    except RecursionError:
        raise ScanError(f"{file} is nested too deeply.") from None


def _read_labels(entries: dict[str, Node], old_form: bool) -> tuple[_Labels, list[int]]:
    """Return the labels and the ignored ids. The old form maps ids to names, and ignores nothing."""
    if old_form:
        return [(scalars.text(node, "labels"), [int(key)]) for key, node in entries.items()], []
    ids_by_name = {}
    for name, node in entries.items():
        ids_by_name[name] = [scalars.integer(item, "labels") for item in scalars.items(node)]
    ignored = ids_by_name.pop("ignore", [])
    return list(ids_by_name.items()), ignored


def _class_name(class_id: int, labels: _Labels) -> str:
    """Return the name of a class. In region-based training, it is that of its smallest region."""
    sizes = [(name, len(ids)) for name, ids in labels if class_id in ids]
    name, _ = min(sizes, key=lambda entry: entry[1])
    return name


def _encoding_complaints(store: Store, file: str) -> Iterator[str]:
    """Yield a complaint unless the file is plain UTF-8, as Python's `json.load` needs it."""
    data = read_limited(store, file, MAX_BYTES)
    encoding = label_encoding(data)
    advice = "which nnU-Net cannot load: save it as UTF-8 without a byte-order mark"
    if encoding == "utf-8-sig":
        yield f"starts with a byte-order mark, {advice}"
    elif encoding != "utf-8":
        yield f"is in {encoding.upper()}, {advice}"
    elif data.decode(errors="ignore").encode() != data:
        yield f"has bytes that are not UTF-8, {advice}"


def _numbering_complaints(ids: list[int], ignored: list[int]) -> Iterator[str]:
    """Yield a complaint unless the ids run from 0 without gaps, with the ignored id last."""
    if ids != list(range(len(ids))):
        yield f"has the ids {listed(ids, 8)} in `labels`, and they must run from 0 without gaps"
    elif ignored not in ([], [len(ids)]):
        yield f"gives `ignore` the id {listed(ignored)}, and it must be {len(ids)}, after the last class"


def _version_2_complaints(nodes: dict[str, Node], labels: _Labels, old_form: bool) -> Iterator[str]:
    """Yield a complaint for each thing that nnU-Net version 2 refuses to start without."""
    if old_form:
        yield 'maps ids to names in `labels`. Since version 2 it is the other way round: {"background": 0}'
    elif dict(labels).get("background") != [0]:
        yield 'has no `"background": 0` in `labels`'
    lacking = [f"`{key}`" for key in _REQUIRED if key not in nodes]
    if lacking:
        yield f"has no {listed(lacking)}"
    regions = len(_regions(labels))
    if _has_regions(labels) and len(_region_order(nodes)) != regions:
        yield f"has {regions} regions in `labels`, and needs a `regions_class_order` with an id for each"


def _type_complaints(nodes: dict[str, Node], entries: dict[str, Node], labels: _Labels) -> Iterator[str]:
    """Yield a complaint for each value whose meaning is clear, but whose JSON type nnU-Net refuses."""
    if "background" in entries and isinstance(entries["background"].value, list):
        yield "gives `background` a list, and it must be the number 0"
    elif "background" in entries and entries["background"].quoted and _has_regions(labels):
        yield "must give `background` the number 0 without quotes, or it counts as a region"
    ignore = entries.get("ignore")
    if ignore and not ignore.is_null and (ignore.quoted or not scalars.word(ignore).lstrip("-").isdecimal()):
        yield "must give `ignore` one whole number, without quotes or brackets"
    if "numTraining" in nodes and nodes["numTraining"].quoted:
        yield "must give `numTraining` a number, without quotes"
    if "channel_names" in nodes and not isinstance(nodes["channel_names"].value, dict):
        yield 'must give `channel_names` a mapping, such as {"0": "CT"}'


def _has_regions(labels: _Labels) -> bool:
    return any(len(ids) > 1 for _, ids in labels)


def _regions(labels: _Labels) -> _Labels:
    """Return what region-based training predicts: all but the background."""
    return [(name, ids) for name, ids in labels if set(ids) != {0}]


def _region_order(nodes: dict[str, Node]) -> list[Node]:
    if "regions_class_order" not in nodes:
        return []
    return scalars.items(nodes["regions_class_order"])


def _own_reader(nodes: dict[str, Node]) -> str:
    """Return the name of the reader class that the file asks for, or "" for the default."""
    if _OWN_READER not in nodes or nodes[_OWN_READER].value == "None":
        return ""
    return scalars.word(nodes[_OWN_READER])


def _cases(nodes: dict[str, Node]) -> Cases:
    """Return what the file says about its training cases."""
    count = None
    if "numTraining" in nodes:
        count = scalars.integer(nodes["numTraining"], "numTraining", 0)
    ending = None
    if "file_ending" in nodes:
        ending = scalars.text(nodes["file_ending"], "file_ending")
    channels = nodes.get("channel_names") or nodes.get("modality")
    n_channels = len(_entries(channels)) or None
    listing = nodes.get("dataset")
    if not listing and not ending:
        listing = nodes.get("training")
    pairs = tuple(_case_paths(entry) for entry in _entries(listing))
    libraries: tuple[str, ...] = _LIBRARIES_BY_ENDING.get((ending or "").lower(), ())
    reader = _own_reader(nodes)
    if ending and reader:
        libraries = _LIBRARIES_BY_READER.get(reader, ())
    return Cases(count, n_channels, ending, pairs, libraries, reorients=reader.endswith("WithReorient"))


def _entries(node: Node | None) -> list[Node]:
    """Return the items of a list or the values of a mapping. Anything else has none."""
    if not node or isinstance(node.value, str):
        return []
    if isinstance(node.value, dict):
        return list(node.value.values())
    return list(node.value)


def _case_paths(entry: Node) -> tuple[str, tuple[str, ...]]:
    """Return the label and the images of one listed case."""
    fields = scalars.mapping(entry, "a case", '{"image": ..., "label": ...}')
    images = fields.get("images") or fields.get("image")
    if not images or "label" not in fields:
        entry.fail("each training case needs an image and a label.")
    paths = tuple(scalars.path(image, "image") for image in scalars.items(images))
    return scalars.path(fields["label"], "label"), paths
