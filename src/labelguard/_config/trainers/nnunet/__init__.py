"""The dataset.json of nnU-Net, and its older form in the Medical Segmentation Decathlon."""

import posixpath
import re
from collections import Counter
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._config import scalars
from labelguard._config.layers import Layer
from labelguard._config.nodes import Node, from_python
from labelguard._config.textfiles import parse_json
from labelguard._config.trainers.nnunet import checks
from labelguard._config.trainers.nnunet.checks import Labels
from labelguard._config.trainers.nnunet.rewriting import relocated
from labelguard._model.config import ClassInfo
from labelguard._model.trainer import ITK, NIBABEL, SKIMAGE, TIFFFILE, Cases, Habits, Trainer
from labelguard._storage import Store

__all__ = ["SIGNS", "read", "relocated"]

SIGNS = re.compile(r"\b(numTraining|channel_names|file_ending|tensorImageSize)\b|modality.\s*:\s*{")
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
    complaints = [*checks.encoding_complaints(store, file), *checks.numbering_complaints(ids, ignored)]
    if "file_ending" in nodes or not old_form:
        complaints += checks.version_2_complaints(nodes, entries, labels, old_form)
    if cases.ending and not cases.libraries and not _own_reader(nodes):
        endings = ", ".join(_LIBRARIES_BY_ENDING)
        complaints.append(f"has the `file_ending` {cases.ending}, and nnU-Net reads only {endings}")
    # With gaps, classes are counted as the loss would count them, so that the labels show the fault too.
    classes = {rank: ClassInfo(_class_name(class_id, labels)) for rank, class_id in enumerate(ids)}
    home = posixpath.dirname(file) or "."
    flaws = tuple(checks.malformed(file, complaint) for complaint in complaints)
    flaws += tuple(checks.region_flaws(file, labels, nodes.get("regions_class_order")))
    values = {
        "label_format": "masks",
        "root": home,
        "classes": classes,
        "n_classes": len(ids),
        "ignore_index": tuple(ignored),
        "trainer": Trainer(file, bases=(home,), flaws=flaws, cases=cases, habits=Habits(turns_images=False)),
    }
    return Layer(values, dict.fromkeys(values, file))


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


def _read_labels(entries: dict[str, Node], old_form: bool) -> tuple[Labels, list[int]]:
    """Return the labels and the ignored ids. The old form maps ids to names, and ignores nothing."""
    if old_form:
        return [(scalars.text(node, "labels"), [int(key)]) for key, node in entries.items()], []
    ids_by_name = {}
    for name, node in entries.items():
        ids_by_name[name] = [scalars.integer(item, "labels") for item in scalars.items(node)]
    ignored = ids_by_name.pop("ignore", [])
    return list(ids_by_name.items()), ignored


def _class_name(class_id: int, labels: Labels) -> str:
    """Return the name of a class. In region-based training, it is that of its smallest region."""
    sizes = [(name, len(ids)) for name, ids in labels if class_id in ids]
    name, _ = min(sizes, key=lambda entry: entry[1])
    return name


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
