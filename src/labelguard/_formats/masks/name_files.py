"""Files beside masks that say what their ids or colors mean."""

import posixpath
from collections import Counter
from collections.abc import Mapping

from labelguard._base.text import decode_text
from labelguard._config.nodes import MAX_BYTES
from labelguard._discover.tree import Tree, paths_of
from labelguard._formats.class_files import COLOR_FILE
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._model.flaws import Flaw
from labelguard._storage import FileProblem, join, read_limited

# labelme writes one beside each mask, and numbers the names of that image alone unless it is given a list.
NAME_FILE = "label_names.txt"

_Names = tuple[str, ...]


def with_name_files(dataset: Dataset, tree: Tree, config: Config) -> Dataset:
    """Return the dataset with its files of class colors, and a flaw for each mask whose names differ."""
    if not tree.has_any(("txt", "csv", "tsv")):
        return dataset
    texts = tree.having(("txt", "csv", "tsv"))
    color_files = [
        tree.shown(path) for path in paths_of(texts) if COLOR_FILE.fullmatch(posixpath.basename(path))
    ]
    folders = [tree.shown(folder) for folder, names in texts.items() if NAME_FILE in names]
    dataset = dataset.described(class_files=color_files)
    if not folders:
        return dataset
    names_by_folder, flaws = _read(tree, folders)
    declared = {i: info.name for i, info in config.classes.items() if info.name}
    expected, source = _expected(names_by_folder, declared)
    for sample in dataset.labeled:
        folder = posixpath.dirname(sample.label) or "."
        for class_id, name in enumerate(names_by_folder.get(folder, ())):
            if clash := _clash(class_id, name, expected):
                message = f"has `{name}` as id {class_id} in its {NAME_FILE}, and {clash} in {source}"
                flaws.append(
                    Flaw(sample.label, message, rule="palette-mismatch", offenders=(f"{name} as {class_id}",))
                )
                break
    return dataset.with_flaws(flaws)


def _read(tree: Tree, folders: list[str]) -> tuple[dict[str, _Names], list[Flaw]]:
    """Return the names in each folder's file, and the flaws of those that cannot be read."""
    names_by_folder, flaws = {}, []
    decoded: dict[bytes, _Names] = {}
    for folder in folders:
        path = join(folder, NAME_FILE)
        try:
            content = read_limited(tree.store, path, MAX_BYTES)
        except FileProblem as problem:
            flaws.append(Flaw(path, str(problem), rule="unreadable"))
            continue
        if content not in decoded:
            decoded[content] = tuple(line.strip() for line in decode_text(content).strip().split("\n"))
        names_by_folder[folder] = decoded[content]
    return names_by_folder, flaws


def _expected(names_by_folder: Mapping[str, _Names], declared: dict[int, str]) -> tuple[dict[int, str], str]:
    """Return the name of each id, and its source: the config if it uses these names, or most files."""
    found = {name for names in names_by_folder.values() for name in names[1:]}
    if found and found <= set(declared.values()):
        # labelme has its own name for the background.
        return {i: name for i, name in declared.items() if i or name in found}, "`classes`"
    expected: dict[int, str] = {}
    lists = Counter(names_by_folder.values())
    for names in sorted(lists, key=lambda names: (-lists[names], -len(names))):
        if not any(_clash(class_id, name, expected) for class_id, name in enumerate(names)):
            expected.update(enumerate(names))
    return expected, "those of other masks"


def _clash(class_id: int, name: str, expected: Mapping[int, str]) -> str | None:
    """Return what the expected numbering says against this name at this id, if anything."""
    if expected.get(class_id, name) != name:
        return f"that id is `{expected[class_id]}`"
    if class_id not in expected and name in expected.values():
        return "that name has another id"
    return None
