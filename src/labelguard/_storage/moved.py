"""Local files, of which one folder is shown in the place that it is about to be moved to."""

import os
from collections.abc import Iterable, Sequence

from labelguard._storage.git.blobs import Redirects
from labelguard._storage.local import LocalStore


class MovedStore(LocalStore):
    """Finds what lies in `folder` under the path `shown`. Every path is spelled as in `plain`."""

    def __init__(self, plain: LocalStore, shown: str, folder: str) -> None:
        super().__init__(plain.base)
        self._plain = plain
        self._shown = os.path.normpath(plain.absolute(shown)).replace(os.sep, "/") + "/"
        self._folder = folder + "/"

    def absolute(self, path: str) -> str:
        place = self._plain.absolute(path)
        inside = place.replace(os.sep, "/") + "/"
        if inside.startswith(self._shown):
            return (self._folder + inside[len(self._shown) :])[:-1]
        return place

    def add_root(self, root: str) -> None:
        self._plain.add_root(root)

    def resolve(self, path: str) -> str:
        return self._plain.resolve(path)

    def identity(self, path: str) -> str:
        return self._plain.identity(path)

    def stamps(self, paths: Sequence[str]) -> list[bytes | None]:
        return [None] * len(paths)

    def redirects(self, paths: Iterable[str]) -> Redirects:
        return {os.fsencode(path): os.fsencode(self.absolute(path)) for path in paths}
