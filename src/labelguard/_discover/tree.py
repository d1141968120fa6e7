"""One walk of a PATH, with junk, tool folders and exclusions set aside."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import TypeVar

from labelguard._base.errors import ScanError
from labelguard._base.text import decode_head
from labelguard._discover.exclusions import Exclusions
from labelguard._discover.names import by_extension, is_junk, junk_among
from labelguard._discover.skipped import may_be_a_folder, may_hold_samples
from labelguard._model.change import INCOMPLETE
from labelguard._model.config import Config
from labelguard._model.facts import Facts, Failure
from labelguard._model.request import Request
from labelguard._storage import FileProblem, Storage, join
from labelguard._storage.base import MAX_DEPTH, TOO_DEEP, as_prefix

Files = dict[str, list[str]]
"""File names by folder, relative to the root."""
_Key = TypeVar("_Key")
_Item = TypeVar("_Item")

_JUNK_FOLDERS = (".ipynb_checkpoints", "__MACOSX")
# Tools keep their own files here, but people also put datasets there.
_CACHE_FOLDER = ".cache"
_LEFT_BY_FIX = (
    "is unfinished output of a `labelguard fix` that was killed or still runs: delete it, and run that again"
)
_TOOL_FOLDERS = frozenset(
    [
        *(".git", ".hg", ".svn", ".dvc", ".venv", ".tox", ".conda", ".idea", ".vscode"),
        *("__pycache__", "node_modules", "site-packages", "lost+found", "@eaDir", ".snapshot"),
    ]
)


Measure = Callable[[Sequence[str], Request], list[Facts]]


def _measure_nothing(paths: Sequence[str], request: Request) -> list[Facts]:
    return [Failure("unreadable", "was not read")] * len(paths)


@dataclass
class Tree:
    """The files under one PATH."""

    store: Storage
    root: str
    files: Files
    excluded: Files = field(default_factory=dict)
    junk: list[str] = field(default_factory=list)
    tool_folders: list[str] = field(default_factory=list)
    """The folders of other tools, which were not entered."""
    problems: dict[str, str] = field(default_factory=dict)
    dead_files: dict[str, str] = field(default_factory=dict)
    """Those of `files` that are links which cannot be followed, with the reason."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The folders that may hold samples and were not entered, each with a phrase that says what it is."""
    unused_exclusions: Sequence[str] = ()
    measure: Measure = _measure_nothing
    """Gives the facts of a few files, by the paths that reports show."""

    def shown(self, relative: str) -> str:
        """Return a path below the root as reports show it."""
        return join(self.root, relative)

    def shown_paths(self, files: Files) -> Iterator[str]:
        for folder, names in files.items():
            prefix = as_prefix(self.shown(folder))
            yield from [prefix + name for name in names]

    @property
    def prefix(self) -> str:
        """What `shown` puts before a relative path."""
        return as_prefix(self.root)

    def relative(self, shown: str) -> str:
        """Undo `shown`. Names are hints only below the root, because the root's own must change nothing."""
        return "" if shown == self.root else shown.removeprefix(self.prefix)

    def holds(self, path: str) -> bool:
        """True if the path lies under the root."""
        if self.root == ".":
            return not f"{path}/".startswith(("/", "../")) and "://" not in path
        return is_under(path, self.root)

    def worth_trying(self, paths: Iterable[str]) -> list[str]:
        """Filter and order the places that a path in one of the dataset's files may mean."""
        places = list(dict.fromkeys(paths))
        # An archive must not be completed by an unpacked copy that happens to lie beside it.
        if self.store.is_archived(self.root):
            return list(filter(self.store.is_archived, places))
        # In a bucket, the user may have no right to look outside PATH.
        if "://" in self.root:
            places.sort(key=lambda path: not self.holds(path))
        return places

    def having(self, extensions: Collection[str]) -> Files:
        """Return the files with one of these extensions."""
        found = {}
        for folder, present in self._by_extension.items():
            if parts := [names for extension, names in present.items() if extension in extensions]:
                found[folder] = list(parts[0]) if len(parts) == 1 else sorted(chain(*parts))
        return found

    def has_any(self, extensions: Collection[str]) -> bool:
        return any(not present.keys().isdisjoint(extensions) for present in self._by_extension.values())

    @cached_property
    def _by_extension(self) -> dict[str, Files]:
        return {folder: by_extension(names) for folder, names in self.files.items()}

    def empty_folders(self) -> list[str]:
        """Return the folders with nothing below them, not even what is excluded or could not be listed."""
        filled = [folder for folder, names in self.files.items() if any(map(_is_content, names))]
        used = {""}
        for path in (*filled, *self.excluded, *self.problems, *self.skipped):
            while path not in used:
                used.add(path)
                path = posixpath.dirname(path)
        return [folder for folder in self.files if folder not in used]

    def unread(self) -> "Tree":
        """Return the tree with no way to look into its files, so that only their names count."""
        blind = copy(self)
        blind.measure = _measure_nothing
        return blind

    def with_excluded(self) -> "Tree":
        """Return the tree as it would be without `exclude`."""
        folders = sorted(self.files.keys() | self.excluded.keys())
        files = {f: sorted(self.files.get(f, []) + self.excluded.get(f, [])) for f in folders}
        return replace(self, files=files, excluded={})


def walk_and_keep(store: Storage, root: str, config: Config) -> Tree:
    """Return the tree, which then also answers each `walk` of it until the store's kept walks are cleared."""
    tree = store.kept_walks[root, config.exclude] = walk(store, root, config)
    return tree


def _is_content(name: str) -> bool:
    """False for what keeps an empty folder in git, and for the cache that a trainer leaves behind."""
    return not name.startswith(".") and not name.endswith(".cache")


def walk(store: Storage, root: str, config: Config) -> Tree:
    """List everything under the root, once."""
    kept: Tree | None = store.kept_walks.get((root, config.exclude))
    if kept:
        return kept
    if any(name.startswith(INCOMPLETE) for name in store.identity(root).split("/")):
        raise ScanError(f"{root} {_LEFT_BY_FIX}.")
    junk: list[str] = []
    caches: list[str] = []
    tool_folders: list[str] = []
    refused: dict[str, str] = {}

    def enter(folder: str) -> bool:
        name = folder.rpartition("/")[2]
        if name in _JUNK_FOLDERS:
            junk.append(folder)
        elif name == _CACHE_FOLDER:
            caches.append(folder)
        elif folder.count("/") >= MAX_DEPTH:
            refused[folder] = TOO_DEEP
        elif name.startswith(INCOMPLETE):
            refused[folder] = _LEFT_BY_FIX
        elif name in _TOOL_FOLDERS:
            tool_folders.append(folder)
        else:
            return True
        return False

    listing = store.walk(root, enter)
    if "" in listing.problems:
        raise ScanError(f"{root}: {listing.problems['']}.")
    tree = Tree(store, root, {}, problems=listing.problems, skipped=listing.skipped)
    tree.problems.update(refused)
    for folder in caches:
        if may_hold_samples(store, tree.shown(folder)):
            tree.skipped[folder] = "a cache folder, which is checked only when it is PATH"
    for folder, names in sorted(listing.folders.items()):
        if unwanted := junk_among(names):
            junk += [join(folder, name) for name in unwanted]
            names = [name for name in names if name not in unwanted]
        # Made anew, the names lie in memory in their order, which speeds up every later pass over them.
        tree.files[folder] = "/".join(sorted(names)).split("/") if names else []
    tree.junk, tree.tool_folders = sorted(junk), sorted(tool_folders)
    _sort_dead_links(tree, listing.dead_links)
    if config.exclude:
        _set_aside(tree, config)
    return tree


def _sort_dead_links(tree: Tree, dead_links: dict[str, str]) -> None:
    """Take the links that may have stood for a whole folder of samples out of the files, as problems."""
    folders = []
    for path, reason in sorted(dead_links.items()):
        name = path.rpartition("/")[2]
        if name in _TOOL_FOLDERS or name in _JUNK_FOLDERS or is_junk(name):
            continue
        if may_be_a_folder(name):
            tree.problems[path] = reason
            folders.append(path)
        else:
            tree.dead_files[path] = reason
    for folder, names in by_folder(folders).items():
        tree.files[folder] = sorted(set(tree.files[folder]).difference(names))


def _set_aside(tree: Tree, config: Config) -> None:
    """Move the excluded files to `excluded`, and forget what is wrong with excluded paths."""
    files = (join(folder, name) for folder, names in tree.files.items() for name in names)
    everything = chain(files, tree.files, tree.junk, tree.problems, tree.skipped)
    exclusions = Exclusions(config.exclude, tree.root, everything)
    excluded = exclusions.covers
    for folder, names in tree.files.items():
        if dropped := {name for name in names if excluded(join(folder, name))}:
            tree.excluded[folder] = sorted(dropped)
            tree.files[folder] = [name for name in names if name not in dropped]
    tree.junk = [path for path in tree.junk if not excluded(path)]
    tree.tool_folders = [path for path in tree.tool_folders if not excluded(path)]
    for reasons in (tree.problems, tree.dead_files, tree.skipped):
        for path in list(filter(excluded, reasons)):
            del reasons[path]
    tree.unused_exclusions = [entry for entry in exclusions.unused() if entry.strip("/") not in _TOOL_FOLDERS]


def peek(tree: Tree, path: str, length: int) -> bytes:
    """Return the start of a file, to tell its format by. Its flaws show when it is measured."""
    with suppress(FileProblem, OSError), tree.store.open(tree.shown(path), header_only=True) as file:
        return file.read(length)
    return b""


def peek_text(tree: Tree, path: str, length: int) -> str:
    return decode_head(peek(tree, path, length))


def count(files: Files) -> int:
    return sum(map(len, files.values()))


def subtract(files: Files, *others: Files) -> Files:
    remaining = {}
    for folder, names in files.items():
        taken = [other[folder] for other in others if folder in other]
        if any(len(these) == len(names) and these == names for these in taken):
            continue
        gone = set().union(*taken)
        if left := [name for name in names if name not in gone] if gone else list(names):
            remaining[folder] = left
    return remaining


def is_under(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def is_in_tool_folder(path: str) -> bool:
    return not _TOOL_FOLDERS.isdisjoint(path.split("/"))


def paths_of(files: Files) -> list[str]:
    return [join(folder, name) for folder, names in files.items() for name in names]


def grouped(keyed: Iterable[tuple[_Key, _Item]]) -> dict[_Key, tuple[_Item, ...]]:
    """Return the items of each key."""
    groups = defaultdict(list)
    for key, item in keyed:
        groups[key].append(item)
    return {key: tuple(items) for key, items in groups.items()}


def by_folder(paths: Iterable[str]) -> Files:
    files: Files = {}
    for path in paths:
        folder, slash, name = path.rpartition("/")
        files.setdefault(folder or slash, []).append(name)
    return files
