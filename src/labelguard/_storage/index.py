"""Folders made from a flat list of names, as archives and object stores have."""

from collections import defaultdict
from collections.abc import Callable
from typing import Generic, Literal, TypeVar

from labelguard._storage.base import MAX_DEPTH, TOO_DEEP, Listing, join

_File = TypeVar("_File")


class NameIndex(Generic[_File]):
    """A folder tree of full paths, which holds the store's own record for each file."""

    def __init__(self, is_empty: Callable[[_File], bool]) -> None:
        self._is_empty = is_empty
        self._files_by_folder: dict[str, dict[str, _File]] = {}
        self._subfolders: dict[str, set[str]] = defaultdict(set)
        self._problems: dict[str, str] = {}
        self._dead_links: dict[str, str] = {}

    def add(self, root: str, name: str, file: _File) -> None:
        """Add a file whose `name` is relative to `root`, or record a problem if the name is illegal."""
        if not {"", ".", ".."}.isdisjoint(name.split("/")) or "\0" in name:
            self.add_problem(root, name, "has a name that no file in a folder can have, and was not read")
            return
        if name.count("/") > MAX_DEPTH:
            first_too_deep = name.split("/", MAX_DEPTH + 1)[:-1]
            self.add_problem(root, "/".join(first_too_deep), TOO_DEEP)
            return
        folder, _, file_name = f"{root}/{name}".rpartition("/")
        if folder not in self._files_by_folder:
            self.add_folder(root, folder)
        self._files_by_folder[folder][file_name] = file

    def add_folder(self, root: str, folder: str) -> None:
        """Add a folder, given by its full path, and its parents up to `root`."""
        self._files_by_folder.setdefault(folder, {})
        while folder != root:
            folder, _, name = folder.rpartition("/")
            self._files_by_folder.setdefault(folder, {})
            self._subfolders[folder].add(name)

    def add_problem(self, root: str, name: str, reason: str) -> None:
        """Record why a file is not read, for `walk` to report."""
        self._files_by_folder.setdefault(root, {})
        self._problems[f"{root}/{name}"] = reason

    def mark_dead_link(self, root: str, name: str, reason: str) -> None:
        """Record that a file is a link which cannot be followed, for `walk` to report."""
        self._dead_links[f"{root}/{name}"] = reason

    def get(self, path: str) -> _File | None:
        folder, _, name = path.rpartition("/")
        return self._files_by_folder.get(folder, {}).get(name)

    def has_folder(self, path: str) -> bool:
        return path in self._files_by_folder

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        if self.has_folder(path):
            return "folder"
        if self.get(path):
            return "file"
        return None

    def walk(
        self, root: str, enter: Callable[[str], bool], load: Callable[[str], None] | None = None
    ) -> Listing:
        """List the root as `Store.walk` does.

        `load` is called with each folder's path before it is listed, and may add its content to the index.
        """
        listing = Listing()
        pending = [""]
        while pending:
            folder = pending.pop()
            path = join(root, folder)
            if load:
                load(path)
            subfolders = self._subfolders.get(path, set())
            files = self._files_by_folder.get(path, {})
            # Some tools mark a folder with an empty object of its name.
            markers = {name for name in subfolders if name in files and self._is_empty(files[name])}
            listing.folders[folder] = [name for name in files if name not in markers]
            children = [join(folder, name) for name in subfolders]
            pending.extend(filter(enter, children))
        listing.problems = _below(root, self._problems)
        for path, reason in _below(root, self._dead_links).items():
            if path.rpartition("/")[0] in listing.folders:
                listing.dead_links[path] = reason
        return listing


def _below(root: str, reasons: dict[str, str]) -> dict[str, str]:
    """Return the entries whose paths lie below the root, by their relative paths."""
    prefix = root + "/"
    return {path.removeprefix(prefix): reason for path, reason in reasons.items() if path.startswith(prefix)}
