"""Makes the output of `fix` no more readable than the originals."""

import os
import stat
from collections.abc import Iterable, Mapping
from functools import reduce
from operator import and_
from pathlib import Path

from labelguard._storage import Storage

_ALL = 0o7777


def restrict(
    folder: Path, store: Storage, roots: Iterable[str], originals: Mapping[str, str], base: str
) -> None:
    """Take from each file and folder the rights that its original does not give to other users.

    `originals` has the source of each label and image, by its name in the folder. Anything else is the copy
    of what has its path below `base` or, where nothing has, is made from all of those.
    """
    if os.name != "posix":
        return
    group = folder.stat().st_gid
    rights = _Rights(store, roots, group)
    of_files = {name: rights.of_file(original) for name, original in originals.items()}
    of_all_files = reduce(and_, of_files.values(), _ALL)
    of_all_roots = reduce(and_, map(rights.of_folder, rights.roots), _ALL)
    for place, _, names in os.walk(folder):
        below = os.path.relpath(place, folder)
        twin = os.path.normpath(os.path.join(store.identity(base), below))
        is_a_copy = below != "." and os.path.isdir(twin)
        _limit(place, rights.of_folder(twin) if is_a_copy else of_all_roots)
        for name in names:
            allowed = of_files.get(name if below == "." else f"{below}/{name}")
            if allowed is None:
                original = os.path.join(twin, name)
                allowed = rights.of_file(original) if os.path.exists(original) else of_all_files
            _limit(os.path.join(place, name), allowed)


def _limit(path: str, allowed: int) -> None:
    if allowed | stat.S_IWGRP | stat.S_IWOTH == _ALL:
        return
    mode = os.lstat(path).st_mode
    # The rights of a link are those of its original.
    if not stat.S_ISLNK(mode) and stat.S_IMODE(mode) & ~allowed:
        os.chmod(path, stat.S_IMODE(mode) & allowed)


class _Rights:
    """Says which mode bits the copy of something may have."""

    def __init__(self, store: Storage, roots: Iterable[str], group: int) -> None:
        self._store = store
        self._group = group
        self.roots = {store.identity(store.container(root)) for root in roots}
        self._by_folder: dict[str, int] = {}

    def of_file(self, path: str) -> int:
        place = self._store.identity(self._store.container(path))
        return self._by_own_mode(place, stat.S_IROTH) & self.of_folder(os.path.dirname(place))

    def of_folder(self, folder: str) -> int:
        """Whoever cannot enter a folder of the dataset can read nothing below it."""
        if folder not in self._by_folder:
            allowed = _ALL
            if folder in self.roots:
                needed = stat.S_IXOTH if os.path.isdir(folder) else stat.S_IROTH
                allowed = self._by_own_mode(folder, needed)
            elif any(folder.startswith(root + "/") for root in self.roots):
                allowed = self._by_own_mode(folder, stat.S_IXOTH) & self.of_folder(os.path.dirname(folder))
            self._by_folder[folder] = allowed
        return self._by_folder[folder]

    def _by_own_mode(self, place: str, needed: int) -> int:
        """Return all bits, less those of the group and of the others if they lack the `needed` right."""
        try:
            status = os.stat(place)
        except OSError:
            # A file in a bucket has no mode.
            return _ALL
        others_may = status.st_mode & needed
        # The copy may belong to another group, whose members were others to the original.
        group_may = status.st_mode & needed << 3 if status.st_gid == self._group else others_may
        return _ALL & ~(0 if others_may else stat.S_IRWXO) & ~(0 if group_may else stat.S_IRWXG)
