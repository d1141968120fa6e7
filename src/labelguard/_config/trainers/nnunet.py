"""The dataset.json of nnU-Net, and its older form in the Medical Segmentation Decathlon."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._base.wording import listed
from labelguard._config import scalars
from labelguard._config.layers import Layer
from labelguard._config.nodes import Node, from_python
from labelguard._model.config import Cases, ClassInfo, Trainer
from labelguard._model.flaws import Flaw
from labelguard._storage import Store

SIGNS = re.compile(r"\b(numTraining|channel_names|file_ending|tensorImageSize)\b|modality.\s*:\s*{")
_REQUIRED = ("channel_names", "numTraining", "file_ending")

_Labels = list[tuple[str, list[int]]]


def read(store: Store, file: str, text: str) -> Layer | None:
    if not SIGNS.search(text):
        return None
    nodes = {key: node for key, node in _parse(file, text).items() if not node.is_null}
    if "labels" not in nodes:
        raise ScanError(f'{file} has no `labels`, such as {{"background": 0, "liver": 1}}.')
    entries = scalars.mapping(nodes["labels"], "labels", '{"background": 0, "liver": 1}')
    old_form = all(key.strip().isdecimal() for key in entries)
    labels: _Labels = [
        (scalars.text(node, "labels"), [int(key)]) if old_form else (key, _ids(node))
        for key, node in entries.items()
    ]
    ignored = [] if old_form else dict(labels).get("ignore", [])
    labels = [(name, ids) for name, ids in labels if old_form or name != "ignore"]
    ids = sorted({one for _, its in labels for one in its})
    if not ids:
        raise ScanError(f"{file}: `labels` names no class.")

    complaints = list(_gaps(ids, ignored))
    if "file_ending" in nodes or not old_form:
        complaints += _demands(nodes, labels, old_form)
    # With gaps, classes are counted as the loss would count them, so that the labels show the fault too.
    classes = {rank: ClassInfo(_name(one, labels)) for rank, one in enumerate(ids)}
    home = posixpath.dirname(file) or "."
    flaws = tuple(Flaw(file, complaint, rule="malformed", offenders=(complaint,)) for complaint in complaints)
    values: dict[str, Any] = {"label_format": "masks", "root": home, "classes": classes}
    values |= {"n_classes": len(ids), "ignore_index": tuple(ignored)}
    values["trainer"] = Trainer(file, bases=(home,), flaws=flaws, cases=_cases(nodes))
    return Layer(values, dict.fromkeys(values, file))


def _parse(file: str, text: str) -> dict[str, Node]:
    def once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            twice = next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
            raise ScanError(f"{file}: `{twice}` is given twice, and nnU-Net keeps only the last.")
        return found

    try:
        return scalars.mapping(
            from_python(json.loads(text, object_pairs_hook=once), file), "it", '{"labels": ...}'
        )
    except json.JSONDecodeError as error:
        raise ScanError(f"{file}, line {error.lineno}: this is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise ScanError(f"{file} is nested too deeply, or holds a number that is too long.") from None


def _ids(node: Node) -> list[int]:
    return [scalars.integer(item, "labels") for item in scalars.items(node)]


def _name(class_id: int, labels: _Labels) -> str:
    """In region-based training, that of the smallest region that holds it."""
    return min((label for label in labels if class_id in label[1]), key=lambda label: len(label[1]))[0]


def _gaps(ids: list[int], ignored: list[int]) -> Iterator[str]:
    if ids != list(range(len(ids))):
        yield f"has the ids {listed(ids, 8)} in `labels`, and they must run from 0 without gaps"
    elif ignored not in ([], [len(ids)]):
        yield f"gives `ignore` the id {listed(ignored)}, and it must be {len(ids)}, after the last class"


def _demands(nodes: dict[str, Node], labels: _Labels, old_form: bool) -> Iterator[str]:
    """What version 2 refuses to start without."""
    if old_form:
        yield 'maps ids to names in `labels`. Since version 2 it is the other way round: {"background": 0}'
    elif dict(labels).get("background") != [0]:
        yield 'has no `"background": 0` in `labels`'
    if lacking := [f"`{key}`" for key in _REQUIRED if key not in nodes]:
        yield f"has no {listed(lacking)}"
    order = scalars.items(nodes["regions_class_order"]) if "regions_class_order" in nodes else ()
    regions = sum(set(ids) != {0} for _, ids in labels)
    if any(len(ids) > 1 for _, ids in labels) and len(order) != regions:
        yield f"has {regions} regions in `labels`, and needs a `regions_class_order` with an id for each"


def _cases(nodes: dict[str, Node]) -> Cases:
    count = scalars.integer(nodes["numTraining"], "numTraining", 0) if "numTraining" in nodes else None
    channels = nodes.get("channel_names") or nodes.get("modality")
    ending = scalars.text(nodes["file_ending"], "file_ending") if "file_ending" in nodes else None
    listing = nodes.get("dataset") or (None if ending else nodes.get("training"))
    entries = listing.value if listing and not isinstance(listing.value, str) else []
    pairs = []
    for entry in entries.values() if isinstance(entries, dict) else entries:
        fields = scalars.mapping(entry, "a case", '{"image": ..., "label": ...}')
        if not (images := fields.get("images") or fields.get("image")) or "label" not in fields:
            entry.fail("each training case needs an image and a label.")
        paths = tuple(scalars.path(image, "image") for image in scalars.items(images))
        pairs.append((scalars.path(fields["label"], "label"), paths))
    named = channels and not isinstance(channels.value, str) and len(channels.value)
    return Cases(count, named or None, ending, tuple(pairs))
