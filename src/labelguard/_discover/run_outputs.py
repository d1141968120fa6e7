"""The folders in which a trainer has saved its predictions and plots."""

import re
from collections.abc import Collection
from dataclasses import replace

from labelguard._discover.folders import is_predicted, roles_in
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension
from labelguard._discover.tree import Files, Tree, is_under, subtract

# Ultralytics names the folder for the task, and YOLOv5 for the script.
_OUTPUT = re.compile(
    r"(?:.*/)?runs\d*/(?:detect|segment|pose|obb|classify|track|predict|train|val|test|exp)(?:-seg|-cls|\d+)?(?=/|$)"
)
_WHAT = "a trainer's output, which is checked only when it is PATH"


def output_folders(tree: Tree) -> list[str]:
    """Return the folders of a trainer's output. A dataset that only happens to lie there is none."""
    below: dict[str, list[str]] = {}
    for folder, names in tree.files.items():
        if names and (top := _output_above(folder)):
            below.setdefault(top, []).append(folder)
    return [top for top, folders in below.items() if not any(_holds_samples(tree, top, f) for f in folders)]


def is_a_run(folder: str) -> bool:
    """True for an output folder that holds a trainer's plots. Predictions may be masks to train on."""
    return bool(_OUTPUT.match(folder))


def _output_above(folder: str) -> str | None:
    if "runs" in folder and (match := _OUTPUT.match(folder)):
        return match[0]
    if "pred" in folder.lower():
        names = folder.split("/")
        for depth, name in enumerate(names, 1):
            if is_predicted(name):
                return "/".join(names[:depth])
    return None


def _holds_samples(tree: Tree, top: str, folder: str) -> bool:
    """True for a folder of images, or of pictures with their labels beside them. No trainer writes those."""
    if "image" in roles_in(folder.removeprefix(top)):
        return True
    parts = list(map(split_extension, tree.files[folder]))
    # YOLOv5 plots results.txt as results.png.
    pictures = {stem for stem, extension in parts if extension in PICTURE_EXTENSIONS} - {"results"}
    return any(
        extension in ("txt", "xml", "json") and (stem in pictures or "annotations" in stem)
        for stem, extension in parts
    )


def without_outputs(
    tree: Tree, folders: Collection[str], extensions: Collection[str], what: str = _WHAT
) -> Tree:
    """Return the tree without the files of these types in those folders, which it names as skipped."""
    if not folders:
        return tree
    dropped = {}
    skipped = dict(tree.skipped)
    for folder, names in tree.having(extensions).items():
        if top := next((top for top in folders if is_under(folder, top)), None):
            dropped[folder] = names
            skipped[top] = what
    emptied: Files = {folder: [] for folder in tree.files}
    return replace(tree, files=emptied | subtract(tree.files, dropped), skipped=skipped)
