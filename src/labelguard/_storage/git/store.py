"""The local file system as it would be after a checkout of another version."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import BinaryIO, Literal

from labelguard._base.errors import ScanError
from labelguard._base.paths import relative_path
from labelguard._storage.base import FileProblem, Listing, join
from labelguard._storage.git.blobs import Blob, Blobs, Redirects
from labelguard._storage.git.differences import Differences
from labelguard._storage.git.redirected import NOT_IN_GIT
from labelguard._storage.local import LocalStore
from labelguard._storage.local_walk import LocalWalk

_MOST_LINKS = 40


class GitStore(LocalStore):
    """Serves the files that differ from git's objects, and all others from the working tree.

    Paths are spelled as in the working tree. Files that git ignores are there in every version.
    """

    reads_directly = False

    def __init__(self, base: str, differences: Differences) -> None:
        super().__init__(base)
        self.differences = differences
        self._blobs = Blobs()
        self._real_folders: dict[str, str] = {}
        self._is_unchanged: dict[str, bool] = {}

    def close(self) -> None:
        self._blobs.close()

    def real(self, path: str) -> str:
        """Return the absolute path without links, following those of this version."""
        start_of_name = path.rfind("/") + 1
        folder, name = path[:start_of_name], path[start_of_name:]
        if name in ("", ".", ".."):
            return self._followed(self.absolute(path))
        if folder not in self._real_folders:
            real = self._followed(self.absolute(folder))
            self._real_folders[folder] = real.removesuffix("/") + "/"
        place = self._real_folders[folder] + name
        if place in self.differences.links or place in self.differences.restored:
            return self._followed(place)
        return place

    def _followed(self, absolute: str) -> str:
        done, *rest = absolute.replace(os.sep, "/").split("/")
        links = 0
        while rest:
            name = rest.pop(0)
            if name == "..":
                done = done.rpartition("/")[0]
            elif name not in ("", "."):
                target = self._link_target(f"{done}/{name}") if links < _MOST_LINKS else None
                if target is None:
                    done = f"{done}/{name}"
                    continue
                links += 1
                steps = target.replace(os.sep, "/").split("/")
                if os.path.isabs(target):
                    done = steps.pop(0)
                rest = steps + rest
        return done or "/"

    def _link_target(self, place: str) -> str | None:
        if blob := self.differences.restored.get(place):
            if not blob.is_link:
                return None
            try:
                return os.fsdecode(self._blobs.stored(blob).read())
            except FileProblem as problem:
                raise ScanError(f"the link {relative_path(place)} {problem}.") from None
        if os.path.islink(place) and not self._is_absent(place):
            return os.readlink(place)
        return None

    def _is_absent(self, place: str) -> bool:
        if place in self.differences.restored:
            return False
        return place in self.differences.absent or place.startswith(self._absent_folders)

    @cached_property
    def _absent_folders(self) -> tuple[str, ...]:
        """The submodules and the links to folders that this version does not have."""
        return tuple(
            f"{place}/"
            for place in self.differences.absent
            if os.path.isdir(place) and place not in self._restored_names
        )

    @cached_property
    def _restored_names(self) -> dict[str, set[str]]:
        """For each folder with a restored file below it, the names that lead there."""
        names: dict[str, set[str]] = defaultdict(set)
        for place in self.differences.restored:
            folder, name = posixpath.split(place)
            while name and name not in names[folder]:
                names[folder].add(name)
                folder, name = posixpath.split(folder)
        return dict(names)

    def blob(self, place: str) -> Blob | None:
        """Return the blob at a real path, unless the working tree's file has the same content."""
        blob = self.differences.restored.get(place)
        if blob is None or not blob.may_be_unchanged:
            return blob
        if place not in self._is_unchanged:
            is_unchanged = False
            with suppress(FileProblem, OSError), super().open(place) as file:
                is_unchanged = self._blobs.equals(blob, file)
            self._is_unchanged[place] = is_unchanged
        return None if self._is_unchanged[place] else blob

    def differing(self, paths: Iterable[str]) -> set[str]:
        """Return the paths that have other content in this version than in the working tree."""
        if not self._has_other_links and not self._absent_folders:
            paths = [path for path in paths if path[path.rfind("/") + 1 :] in self._telling_names]
        return set(filter(self._differs, paths))

    def _differs(self, path: str) -> bool:
        place = self.real(path)
        if self.blob(place) or self._is_absent(place):
            return True
        return self._has_other_links and place != os.path.realpath(self.absolute(path)).replace(os.sep, "/")

    @cached_property
    def _telling_names(self) -> set[str]:
        """A file of any other name is the working tree's, unless a whole folder is another."""
        differences = self.differences
        return set(map(posixpath.basename, [*differences.restored, *differences.absent, *differences.links]))

    @cached_property
    def _has_other_links(self) -> bool:
        """True if a path may lead to another file in the working tree than in this version."""
        differences = self.differences
        places = [*differences.restored, *differences.absent]
        return any(blob.is_link for blob in differences.restored.values()) or any(map(os.path.islink, places))

    def redirects(self, paths: Iterable[str]) -> Redirects:
        """Return what another process needs to read these files."""
        found: dict[bytes, Blob | bytes | None] = {}
        for path in paths:
            place = self.real(path)
            found[os.fsencode(path)] = self.blob(place) or (
                None if self._is_absent(place) else os.fsencode(place)
            )
        return found

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        place = self._followed(self.absolute(path))
        if place in self.differences.restored:
            return "file"
        if place in self._restored_names:
            return "folder"
        if self._is_absent(place):
            return None
        return super().kind(place)

    def open(self, path: str, *, header_only: bool = False) -> BinaryIO:
        place = self.real(path)
        if blob := self.blob(place):
            return self._blobs.open(blob)
        if self._is_absent(place):
            raise FileProblem(NOT_IN_GIT)
        return super().open(place)

    def stamps(self, paths: Sequence[str]) -> list[bytes | None]:
        """Return the working tree's stamps. A blob gets none, or it would push that file out of the cache."""
        places = list(map(self.real, paths))
        stamps = super().stamps(places)
        return [
            None if self.blob(place) or self._is_absent(place) else stamp
            for place, stamp in zip(places, stamps)
        ]

    def size(self, path: str) -> int | None:
        place = self.real(path)
        if not self.blob(place):
            return super().size(place)
        with suppress(FileProblem), self.open(path) as file:
            return file.seek(0, os.SEEK_END)
        return None

    def walk(self, root: str, enter: Callable[[str], bool]) -> Listing:
        top = self._followed(self.absolute(root))

        def enter_if_unchanged(folder: str) -> bool:
            parent, _, name = folder.rpartition("/")
            place = posixpath.join(self._followed(join(top, parent)), name)
            return place not in self.differences.restored and not self._is_absent(place) and enter(folder)

        listing = Listing({"": []})
        if os.path.isdir(top) and not self._is_absent(f"{top}/"):
            listing = LocalWalk(top, enter_if_unchanged).run()
        # Inner folders come first, so that a folder is seen to be empty once they are gone.
        parents = set()
        for folder in sorted(listing.folders, reverse=True):
            real = self._followed(join(top, folder))
            had_files = bool(listing.folders[folder])
            self._correct(listing, folder, real, enter)
            holds_any = listing.folders[folder] or folder in parents or real in self._restored_names
            if folder and had_files and not holds_any:
                del listing.folders[folder]
            else:
                parents.add(posixpath.dirname(folder))
        return listing

    def _correct(self, listing: Listing, folder: str, real: str, enter: Callable[[str], bool]) -> None:
        """Make one folder of a listing of the working tree what it is in this version."""
        prefix = real.removesuffix("/") + "/"
        restored = self._restored_names.get(real, set())
        absent = self.differences.absent
        before = listing.folders[folder]
        names = [name for name in before if name not in restored and prefix + name not in absent]
        for name in set(before).difference(names):
            listing.dead_links.pop(join(folder, name), None)
        for name in sorted(restored):
            child = join(folder, name)
            blob = self.differences.restored.get(prefix + name)
            if blob and (not blob.is_link or self.kind(prefix + name) != "folder"):
                names.append(name)
            elif child not in listing.folders and child not in listing.skipped and enter(child):
                self._graft(listing, child, prefix + name, enter)
        listing.folders[folder] = names

    def _graft(self, listing: Listing, child: str, place: str, enter: Callable[[str], bool]) -> None:
        """Add a folder that the working tree lacks, or a link to one."""
        if place.startswith(self._followed(place).removesuffix("/") + "/"):
            listing.skipped[child] = "a link back to a folder above it"
            return
        below = self.walk(place, lambda folder: enter(join(child, folder)))
        listing.folders |= {join(child, folder): names for folder, names in below.folders.items()}
        for field in ("problems", "dead_links", "skipped"):
            reasons = getattr(below, field).items()
            getattr(listing, field).update({join(child, path): reason for path, reason in reasons})
