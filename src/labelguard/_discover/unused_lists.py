"""Finds the sample lists that lie in a dataset and that `lists` does not name."""

import json
import posixpath
import re

from labelguard._base.paths import absolute_path
from labelguard._base.wording import listed
from labelguard._config.command_lines import shell_line
from labelguard._discover.lists import find_lists
from labelguard._discover.tree import Tree, paths_of, peek
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._model.splits import SPLIT_WORDS

# dev.txt and eval.txt are as often a project's requirements or scores.
_LIST_WORDS = "|".join(sorted(SPLIT_WORDS - {"dev", "eval"}))
_LIST_NAME = re.compile(rf"({_LIST_WORDS})([_-]?list)?\.(txt|lst|csv)", re.I)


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


def notes_on_unused_lists(tree: Tree, config: Config, dataset: Dataset) -> list[str]:
    """Return a note that names the unused lists and the flag that uses them, or nothing."""
    # VOC's lists are found without being named. Beside those that were, the others are for other tasks.
    unused = unused_lists(tree, config, in_image_sets=not dataset.description.lists)
    if not unused:
        return []
    # Lists in other folders are usually other folds of the same samples.
    together = [path for path in unused if posixpath.dirname(path) == posixpath.dirname(unused[0])]
    names = [*config.lists, *together]
    spelled = [name if re.fullmatch(r"[\w./-]+", name) else json.dumps(name) for name in names]
    flag = shell_line(["--set", f"lists=[{','.join(spelled)}]"])
    return [f"lists not used: {listed(list(map(tree.shown, unused)))}. To check their rows, add {flag}"]
