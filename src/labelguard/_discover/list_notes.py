"""Words the notes on which sample lists were used, and which were not."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from labelguard._base.wording import counted, listed
from labelguard._config.command_lines import shell_line
from labelguard._discover.list_paths import unused_lists
from labelguard._discover.names import stem_of
from labelguard._discover.tree import Tree
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._storage import join


class UsedList(NamedTuple):
    """A list that was read."""

    path: str
    split: str | None
    entries: int
    has_pairs: bool
    spaces_end_names: bool
    may_be_absent: bool
    """Its entries need not be in the dataset."""


def note_on_used_lists(used: Sequence[UsedList]) -> str:
    """Name the lists with their lengths. Lists that lie together share one pattern."""
    together: dict[str, list[UsedList]] = defaultdict(list)
    for one in used:
        together[join(posixpath.dirname(one.path), "*" + posixpath.splitext(one.path)[1])].append(one)
    parts = []
    for pattern, group in together.items():
        if len(group) > 1:
            lengths = [f"{stem_of(one.path)} {one.entries:,}" for one in group]
            parts.append(f"{pattern} ({listed(lengths, 4)})")
        else:
            (only,) = group
            length = (
                counted(only.entries, "pair") if only.has_pairs else counted(only.entries, "entry", "entries")
            )
            parts.append(f"{only.path} ({length})")
    return f"lists used: {listed(parts, 2)}"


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
