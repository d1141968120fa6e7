"""Names a set of files in one short pattern."""

from collections.abc import Iterable, Sequence

from labelguard._base.paths import shared_names
from labelguard._discover.names import split_extension
from labelguard._discover.tree import Files, Tree, by_folder, count
from labelguard._storage import join

# Alternatives are spelled out as {a,b,c} up to this number, and below this length. Others become `*`.
_SPELLED_OUT = 3
_SPELLED_LENGTH = 40


def describe(files: Files, tree: Tree | None) -> list[str]:
    """Return one pattern for each depth at which the files lie, with the number of files."""
    by_depth: dict[int, Files] = {}
    for folder, names in files.items():
        depth = folder.count("/") + 1 if folder else 0
        by_depth.setdefault(depth, {})[folder] = names
    root = tree.root if tree else ""
    return [f"{join(root, _pattern(level))} ({count(level):,})" for _, level in sorted(by_depth.items())]


def describe_paths(paths: Iterable[str]) -> list[str]:
    """Return the patterns for a list of paths, as `describe` does."""
    return describe(by_folder(paths), None)


def describe_left_out(files: Files, tree: Tree) -> list[str]:
    """Return patterns for the files, separately for each top folder unless there are many of those."""
    by_top: dict[str, Files] = {}
    shared = len(shared_names(folder for folder in tree.files if tree.files[folder]))
    for folder, names in files.items():
        top = "/".join(folder.split("/")[: shared + 1])
        by_top.setdefault(top, {})[folder] = names
    if len(by_top) > 2 * _SPELLED_OUT:
        return describe(files, tree)
    return [line for group in by_top.values() for line in describe(group, tree)]


def _pattern(files: Files) -> str:
    """Return one pattern for files that all lie at the same depth."""
    columns = zip(*(folder.split("/") for folder in files))
    folder = "/".join(_one_of(sorted(set(column))) for column in columns)
    return join(folder, _name_pattern([name for names in files.values() for name in names]))


def _one_of(options: Sequence[str]) -> str:
    """Return a pattern for any of the options: the only one, a list in braces, or `*`."""
    if len(options) == 1:
        return options[0]
    spelled = "{" + ",".join(options) + "}"
    if len(options) <= _SPELLED_OUT and len(spelled) < _SPELLED_LENGTH:
        return spelled
    return "*"


def _name_pattern(names: list[str]) -> str:
    """Return a pattern for file names: their shared ending, else their few endings or extensions."""
    if len(names) == 1:
        return names[0]
    ending = names[0]
    for name in names:
        while not name.endswith(ending):
            ending = ending[1:]
    # Keep the ending from its first separator that no digit follows.
    for i, character in enumerate(ending):
        if character in "_." and not ending[i + 1 : i + 2].isdigit():
            return "*" + ending[i:]
    endings = sorted({name.rpartition("_")[2] for name in names})
    if len(endings) <= _SPELLED_OUT < len(names):
        return "*_" + _one_of(endings)
    return "*." + _one_of(sorted({split_extension(name)[1] for name in names}))
