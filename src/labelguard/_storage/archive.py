"""A zip file as a folder: `export.zip/train/labels/a.txt`. Nothing is unpacked to disk."""

import stat
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO

from labelguard._base.errors import ScanError
from labelguard._storage.base import FileProblem, PastLimit
from labelguard._storage.index import NameIndex
from labelguard._storage.local import LocalStore
from labelguard._storage.ranged import open_ranged
from labelguard._storage.remote_members import RemoteMembers
from labelguard._storage.stand_ins import stand_in

if TYPE_CHECKING:
    from labelguard._storage.remote import Remote

SURE_BYTES = 256 << 20
MAX_RATIO = 200
"""A member that inflates to more than SURE_BYTES may grow by at most this factor."""

_LINK_PROBLEM = "is a link, which is not followed in an archive"
_ENCRYPTED_FLAG = 1
_UTF_8_FLAG = 0x800
_STAND_IN_BYTES = 512


@contextmanager
def _zip_errors_as_problems() -> Iterator[None]:
    """Turn the errors of `zipfile` and its decompressors into FileProblem."""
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


def _member_name(member: zipfile.ZipInfo) -> str:
    """Return the member's name as a relative path with forward slashes."""
    name = member.filename
    # macOS and older Linux tools write UTF-8 without saying so.
    if not member.flag_bits & _UTF_8_FLAG and not name.isascii():
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/").removeprefix("./").removeprefix("/")


def _is_link(member: zipfile.ZipInfo) -> bool:
    unix_mode = member.external_attr >> 16
    return stat.S_ISLNK(unix_mode)


def _why_not_a_zip(file: BinaryIO) -> str:
    """Return the reason why a file does not open as a zip file, and close the file."""
    with file:
        file.seek(0)
        return stand_in(file.read(_STAND_IN_BYTES)) or "is no whole zip file: it is damaged or cut short"


class Archive(NameIndex[zipfile.ZipInfo]):
    """The members of one local or remote zip file, as paths below the zip file's own path."""

    def __init__(self, store: "LocalStore | Remote", path: str) -> None:
        super().__init__(lambda member: not member.file_size)
        # The stamp is taken before reading, so that the next scan notices any change from here on.
        self.stamp = store.stamps([path])[0]
        try:
            self._file = store.open(path, header_only=True)
        except (FileProblem, OSError) as problem:
            raise ScanError(f"{path} {problem}.") from None
        try:
            with _zip_errors_as_problems():
                self._zip = zipfile.ZipFile(self._file)
        except (FileProblem, OSError):
            raise ScanError(f"{path} {_why_not_a_zip(self._file)}.") from None
        self._remote_members: RemoteMembers | None = None
        if not isinstance(store, LocalStore):
            self._remote_members = RemoteMembers(self._zip, *store.ranges(path))
        self._index_members(path)

    def _index_members(self, root: str) -> None:
        self.add_folder(root, root)
        for member in self._zip.infolist():
            name = _member_name(member)
            if self.get(f"{root}/{name}"):
                self.add_problem(root, name, "is in the archive twice, and only one of the two was checked")
            if _is_link(member):
                self.mark_dead_link(root, name, _LINK_PROBLEM)
            if name and not name.endswith("/"):
                self.add(root, name, member)

    def close(self) -> None:
        # Closing repeats a network error, which was already raised where it happened.
        with suppress(ScanError):
            self._file.close()

    def stamps(self, paths: Sequence[str]) -> list[bytes | None]:
        """Return the zip file's own stamp for every member."""
        return [self.stamp] * len(paths)

    def size(self, path: str) -> int | None:
        member = self.get(path)
        return member.file_size if member else None

    def open(self, path: str, *, header_only: bool = False) -> BinaryIO:
        member = self._readable_member(path)
        with _zip_errors_as_problems():
            if self._remote_members:
                stream = self._remote_members.open(member, header_only=header_only)
            else:
                stream = self._zip.open(member)

        def fetch(start: int, end: int) -> bytes:
            # To reach a byte, all those before it are inflated.
            if (end if header_only else member.file_size) > max(SURE_BYTES, MAX_RATIO * member.compress_size):
                raise PastLimit(
                    f"inflates from {member.compress_size:,} to {member.file_size:,} bytes: unpack it first"
                )
            with _zip_errors_as_problems():
                if stream.tell() != start:
                    stream.seek(start)
                content = stream.read(end - start)
                if len(content) < end - start:
                    raise EOFError("it is shorter than the archive says")
            return content

        return open_ranged(member.file_size, fetch, header_only=header_only)

    def _readable_member(self, path: str) -> zipfile.ZipInfo:
        """Return the member at `path`, or raise FileProblem if it is missing or must not be read."""
        member = self.get(path)
        if member is None:
            raise FileProblem("is not in the archive")
        if member.flag_bits & _ENCRYPTED_FLAG:
            raise FileProblem("is encrypted: unpack the archive first")
        if _is_link(member):
            raise FileProblem(_LINK_PROBLEM)
        return member
