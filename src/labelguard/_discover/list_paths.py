"""Finds the files of sample lists: those that `lists` names, and those that it leaves unused."""

import posixpath
import re

from labelguard._base.errors import ScanError
from labelguard._base.paths import absolute_path
from labelguard._discover.patterns import compile_pattern, is_pattern
from labelguard._discover.tree import Tree, paths_of, peek
from labelguard._model.config import Config
from labelguard._model.splits import SPLIT_WORDS
from labelguard._storage import join

# dev.txt and eval.txt are as often a project's requirements or scores.
_LIST_WORDS = "|".join(sorted(SPLIT_WORDS - {"dev", "eval"}))
_LIST_NAME = re.compile(rf"({_LIST_WORDS})([_-]?list)?\.(txt|lst|csv)", re.I)


def find_lists(tree: Tree, config: Config) -> list[str]:
    """Return the files that `lists` names."""
    found = []
    for spelled in config.lists:
        if is_pattern(spelled):
            pattern = compile_pattern(spelled)
            matches = [tree.shown(path) for path in paths_of(tree.files) if pattern.fullmatch(path)]
        else:
            places = [tree.shown(spelled), join(posixpath.dirname(config.file or ""), spelled), spelled]
            existing = [path for path in map(tree.store.resolve, places) if tree.store.kind(path) == "file"]
            matches = existing[:1]
        if not matches:
            raise ScanError(f"`lists` names `{spelled}`, but there is no such file under {tree.root}.")
        found += matches
    return found


def unused_lists(tree: Tree, config: Config, *, in_image_sets: bool = False) -> list[str]:
    """Return the files that are named like a split's list, and that the config does not name."""
    # A trainer's config says which lists count.
    if config.trainer:
        return []
    candidates = [
        path
        for path in sorted(paths_of(tree.having(["txt", "lst", "csv"])))
        if _LIST_NAME.fullmatch(posixpath.basename(path))
        and (in_image_sets or "ImageSets" not in path.split("/"))
    ]
    if not candidates:
        return []
    used = {absolute_path(path) for path in find_lists(tree, config)}
    unused = [path for path in candidates if absolute_path(tree.shown(path)) not in used]
    return [path for path in unused if peek(tree, path, 64).strip()]
