"""Writes the data.yaml of a repaired copy, or of several datasets that were merged."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from labelguard._base.errors import ScanError
from labelguard._config import scalars
from labelguard._config.nodes import Node, from_python, parse_yaml, yaml_scalar
from labelguard._config.overrides import flow
from labelguard._config.trainers.ultralytics.places import MISTAKEN_FOR_VAL, SPLITS
from labelguard._model.trainer import Relocation
from labelguard._storage import Store

_OF_THE_TASK = ("kpt_shape", "flip_idx", "channels")


def relocated(store: Store, file: str, text: str, relocation: Relocation) -> dict[str, str]:
    """Return the data.yaml of a copy. Without `path`, the trainer takes the splits from the file's folder."""
    document = _document(file, text)
    left_out = ["path", "download", *(["label_mapping"] if relocation.is_converted else [])]
    values = {key: flow(node, keep_quotes=True) for key, node in document.items()}
    new_values = {key: value for key, value in values.items() if key not in left_out}
    for key in new_values.keys() & {*SPLITS, MISTAKEN_FOR_VAL}:
        items = [item for item in scalars.items(document[key]) if not item.is_null]
        spelled = [scalars.path(item, key) for item in items]
        places = [relocation.splits.get(one, one) for one in spelled]
        if places != [item.value for item in items]:
            new_values[key] = _one_or_list(places)
    if MISTAKEN_FOR_VAL in document and document.keys().isdisjoint(["val", "validation"]):
        new_values["val"] = new_values.pop(MISTAKEN_FOR_VAL)
    if relocation.class_names:
        new_values["names"] = _names(relocation.class_names)
        if "nc" in document:
            new_values["nc"] = str(len(relocation.class_names))
    # A file that needs no change keeps its comments.
    return {posixpath.basename(file): text if new_values == values else _lines(new_values)}


def merged(
    texts: Mapping[str, str], splits: Mapping[str, Sequence[str]], names: Sequence[str]
) -> tuple[str, str]:
    """Return the name and the text of the data.yaml of several datasets. `texts` has the sources' own."""
    values = {split: _one_or_list(places) for split, places in splits.items()}
    values |= {"nc": str(len(names)), "names": _names(names)}
    for key in _OF_THE_TASK:
        given = {
            flow(node, keep_quotes=True): file
            for file, text in texts.items()
            if re.search(rf"^{key}\s*:", text, re.MULTILINE) and (node := _document(file, text).get(key))
        }
        if len(given) > 1:
            raise ScanError(f"{' and '.join(given.values())} differ in `{key}`, so no model trains on both.")
        if given:
            values[key] = next(iter(given))
    return "data.yaml", _lines(values)


def _document(file: str, text: str) -> dict[str, Node]:
    document = parse_yaml(text, file).value
    assert isinstance(document, dict)
    return document


def _lines(values: Mapping[str, str]) -> str:
    return "".join(f"{yaml_scalar(key)}: {value}\n" for key, value in values.items())


def _one_or_list(paths: Sequence[str]) -> str:
    spelled = list(map(yaml_scalar, paths))
    return spelled[0] if len(spelled) == 1 else f"[{', '.join(spelled)}]"


def _names(names: Sequence[str]) -> str:
    return flow(from_python(names, ""), keep_quotes=True)
