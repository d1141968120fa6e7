"""The files of one bucket or host. PATH is listed once, and that listing answers for all below it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import BinaryIO, Literal

from labelguard._storage.base import FileProblem, Listing, RemoteFile
from labelguard._storage.index import NameIndex
from labelguard._storage.providers import connect, is_portable
from labelguard._storage.ranged import Fetch, open_ranged
from labelguard._storage.retry import Absent

_Description = RemoteFile | Literal["folder"] | None
"""What is at a URL: a file, a folder or nothing."""


class Remote:
    """One bucket or host. It remembers every listing and description, to save requests."""

    def __init__(self, origin: str) -> None:
        self._provider = connect(origin)
        self.is_portable = is_portable(origin)
        self._index: NameIndex[RemoteFile] = NameIndex(lambda entry: not entry.size)
        # Folders that were listed with all that is below them. Each ends in a slash.
        self._deep_roots: tuple[str, ...] = ()
        # Folders that were listed one level deep.
        self._listed: set[str] = set()
        # URLs outside the listings, which were asked for one by one.
        self._described: dict[str, _Description] = {}

    def add_root(self, url: str, *, is_file: bool) -> None:
        """List or describe a URL that the user has named. Raise Absent if it does not exist."""
        if self._is_covered(url):
            return
        if not is_file:
            self._list(url, deep=True)
            if self._index.has_folder(url):
                self._deep_roots += (url + "/",)
        if not self._is_covered(url):
            self._described[url] = self._provider.describe(url)

    def adopt(self, url: str, entry: RemoteFile) -> None:
        """Remember an entry that another process has listed."""
        self._described[url] = entry

    def forget(self) -> None:
        """Drop the entries that were adopted or described one by one. Listings are kept."""
        self._described.clear()

    def _is_covered(self, url: str) -> bool:
        """True if a deep listing includes the URL, so that the index knows whether it exists."""
        return f"{url}/".startswith(self._deep_roots)

    def _list(self, url: str, *, deep: bool) -> None:
        """Add the provider's listing of a folder to the index."""
        for name, entry in self._provider.list(url, deep=deep):
            if not name:
                continue
            if entry is None:
                self._index.add_folder(url, f"{url}/{name}")
            elif not name.endswith("/"):
                self._index.add(url, name, entry)

    def _look_up(self, url: str) -> _Description:
        """Return what is at the URL. The provider is asked only if that is not known yet."""
        if self._index.has_folder(url):
            return "folder"
        entry = self._index.get(url)
        if entry or self._is_covered(url):
            return entry
        if url not in self._described:
            try:
                self._described[url] = self._provider.describe(url)
            except Absent:
                self._described[url] = None
        return self._described[url]

    def entry(self, url: str) -> RemoteFile | None:
        """Return the size and version of the file at the URL, or None if there is no such file."""
        found = self._index.get(url) or self._look_up(url)
        return found if isinstance(found, RemoteFile) else None

    def size(self, path: str) -> int | None:
        entry = self.entry(path)
        return entry.size if entry else None

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        found = self._look_up(path)
        return "file" if isinstance(found, RemoteFile) else found

    def walk(self, root: str, enter: Callable[[str], bool]) -> Listing:
        return self._index.walk(root, enter, self._list_once)

    def _list_once(self, folder: str) -> None:
        """List a folder one level deep, unless an earlier listing has its content."""
        if not self._is_covered(folder) and folder not in self._listed:
            self._list(folder, deep=False)
            self._listed.add(folder)

    def ranges(self, path: str) -> tuple[int, Fetch]:
        """Return the file's size, and a function that fetches any range of it."""
        entry = self.entry(path)
        if entry is None:
            raise FileProblem("is not there")
        return entry.size, partial(self._provider.fetch, path, entry)

    def open(self, path: str, *, header_only: bool = False) -> BinaryIO:
        return open_ranged(*self.ranges(path), header_only=header_only)

    def stamps(self, paths: Sequence[str]) -> list[bytes | None]:
        """Return each file's size and version as its stamp, from what is known already.

        No request is made, because the cache also asks about files that are gone.
        """
        stamps: list[bytes | None] = []
        for path in paths:
            known = self._index.get(path) or self._described.get(path)
            if isinstance(known, RemoteFile) and known.version:
                stamps.append(f"{known.size} {known.version}".encode())
            else:
                stamps.append(None)
        return stamps
