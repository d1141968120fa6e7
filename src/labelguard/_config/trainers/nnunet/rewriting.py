"""Writes the dataset.json of a repaired copy."""

import json
import posixpath
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._model.trainer import Relocation
from labelguard._storage import Store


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
        document["labels"] = _renamed_labels(file, document["labels"], relocation)
    if document != json.loads(text):
        text = json.dumps(document, indent=4, ensure_ascii=False) + "\n"
    return {posixpath.basename(file): text}


def _renamed_labels(file: str, labels: dict[str, Any], relocation: Relocation) -> dict[str, Any]:
    """Return `labels` for other classes, in the form that it has."""
    names = relocation.class_names
    if all(key.strip().isdecimal() for key in labels):
        return {str(class_id): name for class_id, name in enumerate(names)}
    if any(isinstance(ids, list) and len(ids) > 1 for ids in labels.values()):
        raise ScanError(
            f"{file} has regions, which `fix` cannot give other classes. Leave --with-images out."
        )
    renamed = {name: class_id for class_id, name in enumerate(names)}
    # nnU-Net can ignore only the id after the last class.
    ignores = "ignore" in labels or len(names) in relocation.ignore_index
    return renamed | {"ignore": len(names)} if ignores else renamed
