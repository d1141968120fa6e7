"""What every kind of storage offers."""

from collections.abc import Callable, Sequence
from typing import BinaryIO, Literal, NamedTuple, Protocol

from msgspec import Struct, field

MAX_DEPTH = 128
"""The most folders between a root and a file. Work and memory grow with the square of the depth."""
TOO_DEEP = f"lies deeper than the limit of {MAX_DEPTH} folders, and was not read"


class FileProblem(Exception):
    """One file cannot be opened. It becomes a finding, and the scan goes on."""


class PastLimit(FileProblem):
    """A file is not read because it is larger than a safety limit."""


class RemoteFile(NamedTuple):
    """The size and version of a remote file, as its listing gives them."""

    size: int
    version: str | None


class Listing(Struct):
    """The file names in each folder under a root, and the problem of each path that was skipped.

    Paths are relative to the root, and the root itself is "".
    """

    folders: dict[str, list[str]] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    dead_links: dict[str, str] = field(default_factory=dict)
    """Why each link cannot be followed. It is listed as a file, though it may have stood for a folder."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The links to folders that were not followed on purpose, each with a phrase that says what it is."""


class Store(Protocol):
    """Read-only access to files. Paths are spelled as reports show them, with forward slashes."""

    settings_read: set[str]
    """The configs and class files that were read from it, which no report may replace."""

    def resolve(self, path: str) -> str:
        """Return the path as reports show it."""

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        """Return what is at the path, or None if nothing is."""

    def walk(self, root: str, enter: Callable[[str], bool]) -> Listing:
        """List the root, and each folder under it for whose relative path `enter` is true."""

    def open(self, path: str, *, header_only: bool = False) -> BinaryIO:
        """Open for reading, or raise FileProblem. `header_only` is a hint, for stores that read ahead."""

    def stamps(self, paths: Sequence[str]) -> list[bytes | None]:
        """Return for each file a stamp that changes whenever its content does, or None if it has none."""

    def identity(self, path: str) -> str:
        """Return a name for the file that is the same from any working directory, without credentials."""

    def is_archived(self, path: str) -> bool:
        """True if the path is a zip file or lies inside one."""


def join(folder: str, name: str) -> str:
    """Join two paths with a forward slash. An empty name, or the folder "" or ".", adds nothing."""
    if not name:
        return folder
    if folder in ("", "."):
        return name
    return f"{folder.removesuffix('/')}/{name}"


def as_prefix(folder: str) -> str:
    """Return what `join` puts before a name in this folder."""
    return "" if folder in ("", ".") else folder.removesuffix("/") + "/"


def read_limited(store: Store, path: str, limit: int) -> bytes:
    """Return the whole file, or raise FileProblem if it has more than `limit` bytes."""
    with store.open(path) as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise FileProblem(f"is larger than the limit of {limit >> 20} MiB")
    return data


def names_in(store: Store, folder: str) -> list[str]:
    """Return the names of the files right in a folder."""
    return store.walk(folder, lambda _: False).folders.get("", [])


def top_of_archive(store: Store, root: str) -> dict[str, list[str]]:
    """Return the names of the files in an archive's root, which is "", and in each folder right below it."""
    return store.walk(root, lambda folder: "/" not in folder and folder != "__MACOSX").folders


def list_one_level(store: Store, folder: str) -> tuple[list[str], list[str]]:
    """Return the names of a folder's files, and the paths of its folders, without entering those."""
    subfolders = []

    def note(name: str) -> bool:
        subfolders.append(join(folder, name))
        return False

    return store.walk(folder, note).folders.get("", []), subfolders
