"""Gives each local file one spelling in a run, which is absolute only if it was first named so."""

import os

from labelguard._base.paths import relative_path
from labelguard._storage.base import join


class PathSpeller:
    """Spells absolute, normalized paths for the working directory `base`.

    A branch is a file or a folder right below a folder above `base`, such as `../data` or `/mnt`. All paths
    in a branch are spelled like the first one, and the user's own PATHs come first.
    """

    def __init__(self, base: str) -> None:
        self._base = base
        self._branches: dict[str, str] = {}
        self._top = base
        """The working directory or, if a dataset's root lies above it, that root."""
        self._shown_top = "."

    def add_root(self, root: str, shown: str) -> None:
        """Take note of a dataset's root. If it holds `base`, paths there go through it, as in a walk."""
        if root != self._top and _is_under(self._top, root):
            self._top = root
            self._shown_top = shown

    def of(self, path: str, named: str) -> str:
        """Return the spelling of a path that the user or a file has `named` in some way."""
        if _is_under(path, self._top):
            return _joined(self._shown_top, path[len(self._top) :])
        branch = self._branch_of(path)
        if branch not in self._branches:
            self._branches[branch] = self._first_spelling(branch, named)
        shown = _joined(self._branches[branch], path[len(branch) :])
        # By its text alone, `../../other` would pass for a path under the root `..`.
        if self._shown_top.startswith("..") and shown.startswith(".."):
            return f"./{shown}"
        return shown

    def _branch_of(self, path: str) -> str:
        """Return the branch that holds the path. A folder above `base` stands for itself."""
        parent = os.path.dirname(path)
        while parent != path and not _is_under(self._base, parent):
            path, parent = parent, os.path.dirname(parent)
        return path

    def _first_spelling(self, branch: str, named: str) -> str:
        if os.path.isabs(named):
            return branch.replace(os.sep, "/")
        shown = relative_path(branch, self._base)
        # What `of` has marked must read the same in the next store, as when `fix` checks its output.
        if named.startswith("./../") and not _is_under(self._base, branch):
            return f"./{shown}"
        return shown


def _is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.removesuffix(os.sep) + os.sep)


def _joined(shown: str, rest: str) -> str:
    return join(shown, rest.replace(os.sep, "/").removeprefix("/"))
