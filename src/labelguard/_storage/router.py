"""Sends each path to the storage that holds it. A local scan imports none of the others."""

import itertools
import os
import re
import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

import msgspec

from labelguard._storage.base import Listing, RemoteFile
from labelguard._storage.local import LocalStore
from labelguard._storage.urls import normalized, origin_of, require_plain

if TYPE_CHECKING:
    from labelguard._storage.archive import Archive
    from labelguard._storage.parquet import Shard
    from labelguard._storage.remote import Remote

_ZIP = re.compile(r"\.zip(?=/|$)", re.IGNORECASE)


class Storage:
    """The Store for local files, remote files, the members of zip files and the cells of Parquet shards.

    A dataset is untrusted, so a URL is only ever opened on a host that the user has named.
    """

    def __init__(self, base: str | None = None, local: LocalStore | None = None) -> None:
        self.local = local or LocalStore(base)
        self._remotes: dict[str, Remote] = {}
        # None marks a path that ends in .zip but is not a file.
        self._archives: dict[str, Archive | None] = {}
        self._shards: dict[str, Shard] = {}
        self._lock = threading.Lock()
        self.kept_walks: dict[Hashable, Any] = {}
        """What one step has made of a walk, for the next step that would walk the same folder."""
        self.settings_read: set[str] = set()

    def close(self) -> None:
        self.kept_walks.clear()
        self.local.close()
        while self._archives:
            _, archive = self._archives.popitem()
            if archive:
                archive.close()

    @property
    def is_remote(self) -> bool:
        return bool(self._remotes)

    @property
    def is_portable(self) -> bool:
        """True if a fresh process would reach the same files."""
        return all(remote.is_portable for remote in self._remotes.values())

    def open_shard(self, path: str) -> "Shard":
        """Read a Parquet file's footer, or raise FileProblem. From then on, its cells are paths too."""
        from labelguard._storage.parquet import Shard

        if path not in self._shards:
            self._shards[path] = Shard(self, path)
        return self._shards[path]

    def shard_of(self, path: str) -> "Shard | None":
        """Return the opened shard of which the path is a cell, if there is one."""
        return self._shards.get(path.rpartition("/")[0])

    def trust(self, path: str) -> str:
        """Resolve a path that the user has given, and allow reading from its host if it is a URL."""
        if "://" not in path or path.startswith("file://"):
            return self.resolve(path)
        require_plain(path)
        url = normalized(path)
        zip_match = _ZIP.search(url, len(origin_of(url)))
        self._remote(url).add_root(url[: zip_match.end()] if zip_match else url, is_file=bool(zip_match))
        return url

    def trust_root(self, path: str) -> str:
        """Trust a path as the root of a dataset, so that all files under it are spelled through it."""
        root = self.trust(path)
        if "://" not in root:
            self.local.add_root(root)
        return root

    def _remote(self, url: str) -> "Remote":
        """Return the store for the URL's bucket or host, connecting to it on first use."""
        from labelguard._storage.remote import Remote

        origin = origin_of(url)
        if origin not in self._remotes:
            self._remotes[origin] = Remote(origin)
        return self._remotes[origin]

    def _outer(self, path: str) -> "LocalStore | Remote":
        """Return the remote or local store for the path, without looking into archives."""
        if not self._remotes:
            return self.local
        return self._remotes.get(origin_of(path), self.local)

    def container(self, path: str) -> str:
        """Return the path of the archive or the shard that holds `path`, or else `path` itself."""
        for match in _ZIP.finditer(path):
            zip_path = path[: match.end()]
            with self._lock:
                if zip_path not in self._archives:
                    self._archives[zip_path] = self._open_archive(zip_path)
            if self._archives[zip_path]:
                return zip_path
        if self._shards and (shard := self.shard_of(path)):
            return shard.path
        return path

    def containers(self, paths: Sequence[str]) -> Sequence[str]:
        """Return the `container` of each of these paths, which were found through this store."""
        if self._archives or self._shards:
            return list(map(self.container, paths))
        return paths

    def _open_archive(self, path: str) -> "Archive | None":
        """Open the zip file at `path`. Return None if the path is a folder or does not exist."""
        from labelguard._storage.archive import Archive

        outer = self._outer(path)
        if outer.kind(path) != "file":
            return None
        return Archive(outer, path)

    def _holder(self, path: str) -> "LocalStore | Remote | Archive":
        """Return the archive that holds the path, or else its remote or local store."""
        archive = self._archives.get(self.container(path)) if _ZIP.search(path) else None
        return archive or self._outer(path)

    def is_archived(self, path: str) -> bool:
        return bool(self._archives.get(self.container(path)))

    def resolve(self, path: str) -> str:
        path = path.removeprefix("file://")
        if "://" in path:
            return normalized(path)
        return self.local.resolve(path)

    def real(self, path: str) -> str:
        """Return a local path as an absolute one without links."""
        return self.local.real(path)

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        return self._holder(path).kind(path)

    def walk(self, root: str, enter: Callable[[str], bool]) -> Listing:
        return self._holder(root).walk(root, enter)

    def _reader(self, path: str) -> "LocalStore | Remote | Archive | Shard":
        return (self.shard_of(path) if self._shards else None) or self._holder(path)

    def open(self, path: str, *, header_only: bool = False) -> BinaryIO:
        return self._reader(path).open(path, header_only=header_only)

    def stamps(self, paths: Sequence[str]) -> list[bytes | None]:
        if not (self._remotes or self._archives or self._shards):
            return self.local.stamps(paths)
        runs = itertools.groupby(paths, self._reader)
        return [stamp for reader, its_paths in runs for stamp in reader.stamps(list(its_paths))]

    def size(self, path: str) -> int | None:
        """Return the number of bytes in a file, if that is known without reading it."""
        if self._shards and self.shard_of(path):
            return None
        return self._holder(path).size(path)

    @property
    def reads_directly(self) -> bool:
        """True if `local` may be asked for a file's bytes first, which takes the least work."""
        return self.local.reads_directly and not self.is_remote

    def inode(self, path: str) -> Hashable | None:
        """Return what all the paths of one plain local file share, or None for any other file."""
        if type(self._holder(path)) is not LocalStore:
            return None
        try:
            info = os.stat(self.local.absolute(path))
        except (OSError, ValueError):
            return None
        # Some network drives give every file the number 0, and others repeat their numbers.
        return (info.st_dev, info.st_ino, info.st_size, info.st_ctime_ns) if info.st_ino else None

    def identity(self, path: str) -> str:
        if "://" in path:
            return path
        return self.local.identity(path)

    def entries(self, paths: Sequence[str]) -> dict[str, RemoteFile]:
        """Return the entries that another process needs to read these files without listing them again."""
        if not self._remotes:
            return {}
        urls = dict.fromkeys(self.container(path) for path in paths if "://" in path)
        entries = {}
        for url in urls:
            remote = self._remotes.get(origin_of(url))
            if remote and (entry := remote.entry(url)):
                entries[url] = entry
        return entries

    def adopt(self, entries: Mapping[str, RemoteFile]) -> None:
        """Take over the result of another process's `entries`, in place of any adopted earlier."""
        for remote in self._remotes.values():
            remote.forget()
        for url, entry in entries.items():
            self._remote(url).adopt(url, entry)

    def redirects(self, paths: Sequence[str]) -> bytes:
        """Return what another process needs to read these files from a git version, or else nothing."""
        redirects = self.local.redirects(map(self.container, paths))
        return b"" if redirects is None else msgspec.msgpack.encode(redirects)

    def follow(self, redirects: bytes) -> None:
        """Take over the result of another process's `redirects`, in place of any earlier one."""
        if redirects:
            from labelguard._storage.git.blobs import Redirects
            from labelguard._storage.git.redirected import RedirectedStore

            if not isinstance(self.local, RedirectedStore):
                self.local = RedirectedStore(self.local.base)
            self.local.targets = msgspec.msgpack.decode(redirects, type=Redirects)
        elif type(self.local) is not LocalStore:
            self.local = LocalStore(self.local.base)

    def reopen_changed(self) -> None:
        """Drop the archives that may have changed, so that their next use opens them again.

        This is for a Storage that outlives one scan.
        """
        for path, archive in list(self._archives.items()):
            if archive is None:
                del self._archives[path]
            elif not archive.stamp or archive.stamp != self._outer(path).stamps([path])[0]:
                del self._archives[path]
                archive.close()
