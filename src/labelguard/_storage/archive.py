"""A zip file as a folder: `export.zip/train/labels/a.txt`. Nothing is unpacked to disk."""

import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO, Literal

from labelguard._base.errors import ScanError
from labelguard._storage.base import FileProblem, Listing, PastLimit
from labelguard._storage.index import Index
from labelguard._storage.local import LocalStore
from labelguard._storage.ranged import HEADER_BYTES, open_ranged
from labelguard._storage.remote_members import RemoteMembers
from labelguard._storage.stand_ins import stand_in

if TYPE_CHECKING:
    from labelguard._storage.remote import Remote

SURE_BYTES = 256 << 20
MAX_RATIO = 200
"""A member may inflate to more than SURE_BYTES only by less than this."""

_LINK = "is a link, which is not followed in an archive"
_ENCRYPTED, _UTF_8 = 1, 0x800


@contextmanager
def _unzipping() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, struct.error, ValueError) as error:
        raise FileProblem(f"is damaged or cut short: {error}") from None
    except NotImplementedError as error:
        raise FileProblem(f"is packed in a way that is not supported ({error}): unpack it first") from None
    except Exception as error:
        # Some Pythons are built without lzma, so its error cannot be named.
        if type(error).__name__ != "LZMAError":
            raise
        raise FileProblem(f"is damaged: {error}") from None


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    # macOS and older Linux tools write UTF-8 without saying so.
    if not member.flag_bits & _UTF_8 and not name.isascii():
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/").removeprefix("./").removeprefix("/")


class Archive:
    def __init__(self, store: "LocalStore | Remote", path: str) -> None:
        self._index: Index[zipfile.ZipInfo] = Index(lambda member: not member.file_size)
        # Taken first, so that a change from here on shows next time.
        self._stamp = store.stamps([path])[0]
        try:
            self._file = store.open(path, header_only=True)
            with _unzipping():
                self._zip = zipfile.ZipFile(self._file)
        except (FileProblem, OSError) as problem:
            raise ScanError(f"{path} {self._explain(problem)}.") from None
        self._remote = (
            None if isinstance(store, LocalStore) else RemoteMembers(self._zip, *store.ranges(path))
        )
        self._index.add_folder(path, path)
        for member in self._zip.infolist():
            name = _name(member)
            if self._index.get(f"{path}/{name}"):
                self._index.refuse(path, name, "is in the archive twice, and only one of the two was checked")
            # With no extension it most likely stands for a whole folder of samples.
            if stat.S_ISLNK(member.external_attr >> 16) and "." not in name.rpartition("/")[2]:
                self._index.refuse(path, name, _LINK)
            elif name and not name.endswith("/"):
                self._index.add(path, name, member)

    def _explain(self, problem: Exception) -> str:
        if not hasattr(self, "_file"):
            return str(problem)
        with self._file as file:
            file.seek(0)
            return stand_in(file.read(512)) or "is no whole zip file: it is damaged or cut short"

    def close(self) -> None:
        # A fault of the network has been raised already, where it happened.
        with suppress(ScanError):
            self._file.close()

    def kind(self, path: str) -> Literal["file", "folder"] | None:
        return self._index.kind(path)

    def walk(self, root: str, enter: Callable[[str], bool]) -> Listing:
        return self._index.walk(root, enter)

    def stamps(self, paths: Sequence[str]) -> list[bytes | None]:
        return [self._stamp] * len(paths)

    def open(self, path: str, *, header_only: bool = False) -> BinaryIO:
        if (member := self._index.get(path)) is None:
            raise FileProblem("is not in the archive")
        if member.flag_bits & _ENCRYPTED:
            raise FileProblem("is encrypted: unpack the archive first")
        if stat.S_ISLNK(member.external_attr >> 16):
            raise FileProblem(_LINK)
        if member.file_size > max(SURE_BYTES, MAX_RATIO * member.compress_size) and not header_only:
            raise PastLimit(
                f"inflates from {member.compress_size:,} to {member.file_size:,} bytes: unpack it first"
            )
        with _unzipping():
            stream = (
                self._remote.open(member, header_only=header_only) if self._remote else self._zip.open(member)
            )

        def fetch(start: int, end: int) -> bytes:
            with _unzipping():
                if stream.tell() != start:
                    stream.seek(start)
                if len(content := stream.read(end - start)) < end - start:
                    raise EOFError("it is shorter than the archive says")
            return content

        return open_ranged(member.file_size, fetch, HEADER_BYTES if header_only else None)
