"""Files on this machine."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, BinaryIO, Literal

from labelguard._base.errors import ScanError
from labelguard._storage.base import FileProblem, Listing
from labelguard._storage.local_walk import LocalWalk, broken_link
from labelguard._storage.spelling import PathSpeller
from labelguard._storage.stamps import stamps_of

if TYPE_CHECKING:
    from labelguard._storage.git.blobs import Redirects

# Without O_NONBLOCK, opening a named pipe waits forever for a writer.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_SMALL_BYTES = 64 << 10
_BUFFER_BYTES = 16 << 10

SETTLED_SECONDS = 2.0
"""A file younger than this gets no stamp.

The coarsest file systems keep time in steps of this size, so such a file could change and keep its stamp.
"""


class LocalStore:
    """The local file system. Relative paths start at `base`, by default the working directory."""

    reads_directly = True
    """`read_ends` and `read_small` give the files that `open` does."""

    def __init__(self, base: str | None = None) -> None:
        self.base = base or _working_directory()
        self._prefix = os.path.join(self.base, "")
        self._spelling = PathSpeller(self.base)

    def close(self) -> None:
        """Release what reading has taken. Plain files take nothing."""

    def absolute(self, path: str) -> str:
        """Return the path at which the system finds a file that reports show as `path`."""
        if path[:1] == "/" or (os.name == "nt" and os.path.isabs(path)):
            return path
        if not path.startswith(("..", "./..")):
            return self._prefix + path
        # The working directory's own path has no links, so a leading `..` is its parent.
        folder, names = self.base, path.split("/")
        while names and names[0] in (".", ".."):
            if names.pop(0) == "..":
                folder = os.path.dirname(folder)
        return os.path.join(folder, "/".join(names)) if names else folder

    def add_root(self, root: str) -> None:
        """Take note of a dataset's root, as `resolve` has spelled it."""
        self._spelling.add_root(os.path.normpath(self.absolute(root)), root)

    def resolve(self, path: str) -> str:
        """Return the path as reports show it: normalized, and spelled as `Spelling` says."""
        named = os.path.expanduser(path)
        given = self.absolute(named)
        tidy = os.path.normpath(given)
        # After a linked folder, `..` leads somewhere else than the text suggests.
        if ".." in given and os.path.realpath(given) != os.path.realpath(tidy):
            tidy = os.path.realpath(given)
        shown = self._spelling.of(tidy, named)
        if os.path.expanduser(shown) != shown:
            # A folder that is really named `~` must not become the home folder when it is named again.
            return f"./{shown}"
        return shown

    def real(self, path: str) -> str:
        """Return the absolute path without links."""
        return os.path.realpath(self.absolute(path)).replace(os.sep, "/")

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        absolute = self.absolute(path)
        if not os.path.lexists(absolute):
            return None
        return "folder" if os.path.isdir(absolute) else "file"

    def walk(self, root: str, enter: Callable[[str], bool]) -> Listing:
        return LocalWalk(self.absolute(root), enter).run()

    def open(self, path: str, *, header_only: bool = False) -> BinaryIO:
        absolute = self.absolute(path)
        try:
            descriptor = os.open(absolute, _OPEN_FLAGS)
        except OSError as error:
            if os.path.islink(absolute) and not os.path.exists(absolute):
                raise FileProblem(broken_link(absolute)) from None
            raise FileProblem(f"cannot be opened: {error.strerror}") from None
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise FileProblem("is not a regular file")
        return open(descriptor, "rb", buffering=_BUFFER_BYTES)

    def read_ends(self, path: str, first: int, last: int) -> tuple[bytes, bytes]:
        """Return a file's first and last bytes with the least work, or none if it must be opened properly."""
        try:
            descriptor = os.open(self.absolute(path), _OPEN_FLAGS)
        except OSError:
            return b"", b""
        try:
            head = os.read(descriptor, first)
            os.lseek(descriptor, -last, os.SEEK_END)
            return head, os.read(descriptor, last)
        except OSError:
            return b"", b""
        finally:
            os.close(descriptor)

    def read_small(self, path: str) -> bytes:
        """Return a file's bytes with the least work, or none if it is longer or must be opened properly."""
        try:
            descriptor = os.open(self.absolute(path), _OPEN_FLAGS)
        except OSError:
            return b""
        try:
            content = os.read(descriptor, _SMALL_BYTES)
            return b"" if os.read(descriptor, 1) else content
        except OSError:
            return b""
        finally:
            os.close(descriptor)

    def stamps(self, paths: Sequence[str]) -> list[bytes | None]:
        # The system finds a file sooner by a shorter path.
        if self.base != _working_directory():
            paths = list(map(self.absolute, paths))
        return stamps_of(paths, time.time_ns() - int(SETTLED_SECONDS * 1e9))

    def size(self, path: str) -> int | None:
        try:
            return os.path.getsize(self.absolute(path))
        except OSError:
            return None

    def redirects(self, paths: Iterable[str]) -> "Redirects | None":
        """Return what another process needs to read these files, if their paths are not enough."""
        return None

    def identity(self, path: str) -> str:
        return self.absolute(path)


def _working_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise ScanError("the working directory has been deleted. Change to a folder that exists.") from None
