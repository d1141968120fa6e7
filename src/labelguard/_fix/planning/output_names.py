"""Where each file of a dataset lies in the output of `fix`."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence

from labelguard._base.errors import ScanError
from labelguard._discover.folders import split_of


class OutputLayout:
    """Gives files their paths below PATH or, if some lie outside it, below a folder above."""

    def __init__(self, roots: Sequence[str], files: Iterable[str]) -> None:
        self.base = roots[0]
        self._prefix = "" if self.base == "." else self.base.removesuffix("/") + "/"
        self._is_absolute = False
        folders = {path.rpartition("/")[0] or "." for path in files}
        if len(set(roots)) > 1 or not all(map(self.holds, folders)):
            self._is_absolute = True
            places = [absolute(folder).split("/") for folder in (*roots, *folders)]
            self.base = "/".join(os.path.commonprefix(places))
            self._prefix = self.base + "/" if self.base or not places[0][0] else ""

    def holds(self, path: str) -> bool:
        if self._is_absolute:
            return f"{absolute(path)}/".startswith(self._prefix)
        if not self._prefix:
            return not (os.path.isabs(path) or f"{path}/".startswith("../") or "://" in path)
        return f"{path}/".startswith(self._prefix)

    def name(self, path: str) -> str:
        """Return the path in the output of a file or a folder that the layout holds."""
        if not self._is_absolute:
            return f"{path}/".removeprefix(self._prefix).removesuffix("/") or "."
        name = f"{absolute(path)}/".removeprefix(self._prefix).removesuffix("/") or "."
        # Paths on several drives or hosts share nothing, so those become folders.
        return name if self._prefix else name.replace("://", "/").replace(":", "", 1).lstrip("/")


def absolute(path: str) -> str:
    return path if "://" in path else os.path.abspath(path).replace(os.sep, "/").removesuffix("/")


def split_of_path(root: str) -> str | None:
    """Return the split that a PATH is named for, such as `valid` or `train2017`."""
    name = absolute(root).rpartition("/")[2].lower().rstrip("0123456789")
    return name if split_of(name) == name else None


def refuse_shared_names(named: Sequence[tuple[str, str]]) -> None:
    """Raise ScanError if two of these files, each with its name in the output, would get the same."""
    for name, count in Counter(name for _, name in named).most_common(1):
        if count > 1:
            files = " and ".join(path for path, its_name in named if its_name == name)
            raise ScanError(
                f"{files} would both be written as {name}. Remove one, or leave it out with `exclude`."
            )
