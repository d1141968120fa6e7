"""Finds COCO annotation files, and later the images that they name."""

import re

from labelguard._base.text import decode_head
from labelguard._discover import per_image
from labelguard._discover.describe import describe
from labelguard._discover.folders import split_in_name, split_of
from labelguard._discover.names import PICTURE_EXTENSIONS
from labelguard._discover.selection import select
from labelguard._discover.tree import Files, Tree, peek
from labelguard._formats.unsupported import json_kind
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._storage import join

EXTENSIONS = ("json",)

_USUAL_NAME = re.compile(
    r"instances|keypoints|annotations|coco|^(train|val|valid|test)\d*\.json", re.IGNORECASE
)
_USUAL_START = re.compile(r'\s*{\s*"(info|licenses)"')
_SIGNS = (
    ("images", "file_name"),
    ("images", "annotations"),
    ("annotations", "category_id"),
    ("categories", "images"),
)
_PEEKED_FILES = 50
_PEEKED_BYTES = 1 << 16


def candidates(tree: Tree, config: Config) -> Files:
    files = tree.having(EXTENSIONS)
    named = per_image.chosen(tree, config, files) if files else None
    found: Files = {}
    for folder, names in (files if named is None else named).items():
        for number, name in enumerate(names):
            usual = bool(_USUAL_NAME.search(name))
            worth_a_look = usual or number < _PEEKED_FILES or folder in found
            if worth_a_look and _is_coco(tree, join(folder, name), usual or named is not None):
                found.setdefault(folder, []).append(name)
    return found


def _is_coco(tree: Tree, path: str, expected: bool) -> bool:
    head = decode_head(peek(tree, path, _PEEKED_BYTES))
    if json_kind(path, head) or "image_info" in path:
        return False
    if any(all(re.search(f"[\"']{key}[\"']", head) for key in keys) for keys in _SIGNS):
        return True
    # Under a usual name, a broken file must be reported, and a long one may start with anything.
    return (
        (expected or bool(_USUAL_START.match(head)))
        and not head.lstrip().startswith("[")
        and (len(head) > _PEEKED_BYTES // 4 or not head.rstrip().endswith("}"))
    )


def discover(tree: Tree, config: Config, labels: Files) -> Dataset:
    dataset = Dataset(label_places=describe(labels, tree))
    for folder, names in labels.items():
        for name in names:
            split = split_in_name(name) or split_of(folder, config.unlabeled_splits)
            dataset.labels.append(Sample(tree.shown(join(folder, name)), tree.root, split=split))
    for folder, names in tree.having(EXTENSIONS).items():
        if folder not in labels:
            continue
        for path in (join(folder, name) for name in names[:_PEEKED_FILES] if name not in labels[folder]):
            kind = json_kind(path, decode_head(peek(tree, path, _PEEKED_BYTES)))
            dataset.left_out.append(f"{tree.shown(path)} ({kind or 'no COCO labels'})")
    pictures = tree.having(PICTURE_EXTENSIONS)
    named = select("images", config, tree, pictures)
    dataset.pictures = {
        tree.shown(folder): set(names) for folder, names in (named.files if named else pictures).items()
    }
    dataset.excluded_names = {name for names in tree.excluded.values() for name in names}
    return dataset
