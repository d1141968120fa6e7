"""Finds COCO annotation files."""

import posixpath
import re

from labelguard._discover.describe import describe
from labelguard._discover.folders import read_segment, split_of_file
from labelguard._discover.names import PICTURE_EXTENSIONS
from labelguard._discover.selection import select
from labelguard._discover.tree import Files, Tree, paths_of, peek_text, subtract
from labelguard._formats.claims import NO_CLAIM, Claim, Strength, claim_as_named
from labelguard._formats.unsupported import PEEKED_BYTES, kind_of_file
from labelguard._formats.unsupported_kinds import kind_of
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._storage import join

_REASON = "JSON files of annotations"
_USUAL_NAME = re.compile(r"instances|keypoints|annotations|coco|^(train|val|valid|test)\d*\.json", re.I)
_USUAL_START = re.compile(r'\s*{\s*"(info|licenses)"')
_SIGNS = (
    ("images", "file_name"),
    ("images", "annotations"),
    ("annotations", "category_id"),
    ("categories", "images"),
)
_PEEKED_FILES = 50


def claim(tree: Tree, config: Config) -> Claim:
    files = tree.having(["json"])
    named = select("labels", config, tree, files) if files else None
    if named and named.error:
        return claim_as_named(named, _REASON)
    found: Files = {}
    doubtful: Files = {}
    for folder, names in (named.files if named else files).items():
        for number, name in enumerate(names):
            usual = bool(_USUAL_NAME.search(name))
            if "image_info" in name or not (usual or number < _PEEKED_FILES or folder in found):
                continue
            head = peek_text(tree, join(folder, name), PEEKED_BYTES)
            if kind_of(name, head):
                continue
            if _has_signs(head):
                found.setdefault(folder, []).append(name)
            elif (usual or named or _USUAL_START.match(head)) and _may_be_coco(head):
                found.setdefault(folder, []).append(name)
                doubtful.setdefault(folder, []).append(name)
    if not found:
        return NO_CLAIM
    return Claim(found, Strength.RECOGNIZED, _REASON, doubtful, pictures=_pictures_near(tree, found))


def _pictures_near(tree: Tree, labels: Files) -> Files:
    """Return the pictures beside the labels, and in the folders of images or splits around them."""
    homes = {*labels, *map(posixpath.dirname, labels)}
    near = {}
    for folder, names in tree.having(PICTURE_EXTENSIONS).items():
        above = folder
        while above not in homes and _is_for_images(posixpath.basename(above)):
            above = posixpath.dirname(above)
        if above in homes:
            near[folder] = names
    return near


def _is_for_images(name: str) -> bool:
    return read_segment(name).role == "image" or read_segment(name).split is not None


def _has_signs(head: str) -> bool:
    return any(all(f'"{key}"' in head or f"'{key}'" in head for key in keys) for keys in _SIGNS)


def _may_be_coco(head: str) -> bool:
    """True for a broken file, which must be reported, and for a long one, which may start with anything."""
    if head.lstrip().startswith("["):
        return False
    return len(head) > PEEKED_BYTES // 4 or not head.rstrip().endswith("}")


def find(tree: Tree, config: Config, claim: Claim) -> Dataset:
    samples = [
        Sample(tree.shown(path), tree.root, split=split_of_file(path, config.unlabeled_splits))
        for path in paths_of(claim.files)
    ]
    json_files = tree.having(["json"])
    beside = {folder: json_files[folder][:_PEEKED_FILES] for folder in claim.files}
    left_out = []
    for path in paths_of(subtract(beside, claim.files)):
        kind = kind_of_file(tree, path)
        left_out.append(f"{tree.shown(path)} ({kind.name if kind else 'no COCO labels'})")
    return Dataset(samples).described(labels=describe(claim.files, tree), left_out=left_out)
