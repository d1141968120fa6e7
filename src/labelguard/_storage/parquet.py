"""The pictures in a Parquet shard, as paths below it: `train.parquet/row-17.annotation`.

A column of a row group can only be read from its start, so cells are read in runs of ascending rows.
"""

import bisect
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate, groupby
from typing import Any, BinaryIO, NamedTuple

from labelguard._base.errors import ScanError
from labelguard._storage.base import FileProblem, PastLimit, Store
from labelguard._storage.stand_ins import stand_in

MAX_ROWS = 10_000_000

Content = bytes | FileProblem
"""The file in a cell, or why it has none."""

_MAGIC = b"PAR1"
_STAND_IN_BYTES = 512
# The footer's length and the magic number.
_TRAILER_BYTES = 8
_FOOTER_BYTES = 1 << 20
# How a field of the footer's schema starts in Thrift's compact protocol: the type BYTE_ARRAY, required or
# optional, and the length of its name. After the name, a field of text goes on with one of these types.
_BYTE_ARRAY_FIELD = re.compile(rb"\x15\x0c\x25[\x00\x02]\x18([\x01-\x7f])")
_CONVERTED_OR_LOGICAL_TYPE = (b"\x25", b"\x6c")
_BUFFER_BYTES = 1 << 20
_BATCH_BYTES = 4 << 20
_MOST_ROWS_IN_A_BATCH = 256


class NullCell(FileProblem):
    """A cell holds neither a file nor a path."""


class PathCell(FileProblem):
    """A cell holds only the path of a file. It is not followed."""

    def __init__(self, path: str) -> None:
        super().__init__(f"holds only the path {path}, not the picture: write the shard with its bytes")
        self.path = path


class Column(NamedTuple):
    """A column that may hold one encoded picture in each row."""

    name: str
    is_declared: bool
    """The shard's metadata calls it an Image."""
    mode: str | None
    """The Pillow mode that `datasets` converts its pictures to."""
    may_have_nulls: bool
    leaves: tuple[int, ...]
    """The positions of its bytes, and of its path if it has one, among the file's flat columns."""


class Shard:
    """One Parquet file. It keeps no file open. Raises FileProblem if its footer cannot be read."""

    def __init__(self, store: Store, path: str) -> None:
        self.path = path
        self._store = store
        # The stamp is taken before reading, so that the next scan notices any change from here on.
        self.stamp = store.stamps([path])[0]
        with self._opened() as table:
            sizes = _group_sizes(table)
            self.columns = {column.name: column for column in _columns(table)}
            self.nested: list[str] = _nested_pictures(table)
            """The columns whose rows hold pictures inside lists or records, which are not read."""
        self._starts = [0, *accumulate(sizes)]
        self.rows = self._starts[-1]
        if self.rows > MAX_ROWS:
            raise PastLimit(f"has {self.rows:,} rows, and the limit for one shard is {MAX_ROWS:,}")

    def cell_path(self, row: int, column: str) -> str:
        """Return a cell's path, whose last part holds no slash whatever the column's name."""
        spelled = column.replace("%", "%25").replace("/", "%2F").replace("\0", "%00")
        return f"{self.path}/row-{row}.{spelled}"

    @staticmethod
    def place_of(name: str) -> tuple[int, str]:
        """Return the row and the column, from the last part of a cell's path."""
        row, _, column = name.removeprefix("row-").partition(".")
        return int(row), column.replace("%00", "\0").replace("%2F", "/").replace("%25", "%")

    def open(self, path: str, *, header_only: bool = False) -> BinaryIO:
        """Open one cell, which takes reading its row group up to there. For many cells, use `read`."""
        row, column = self.place_of(path.rpartition("/")[2])
        (content,) = self.read(column, [row])
        if isinstance(content, FileProblem):
            raise content
        return io.BytesIO(content)

    def stamps(self, paths: Sequence[str]) -> list[bytes | None]:
        """Return the shard's own stamp for every cell."""
        return [self.stamp] * len(paths)

    def read(self, column: str, rows: Sequence[int]) -> Iterator[Content]:
        """Yield the content of a column's cells. The rows must ascend, and may repeat."""
        done = 0
        try:
            with self._opened() as table:
                for group, its_rows in groupby(rows, self._group_of):
                    for content in self._read_group(table, self.columns[column], group, list(its_rows)):
                        done += 1
                        yield content
        except FileProblem as problem:
            yield from [FileProblem(f"is in a shard that {problem}")] * (len(rows) - done)

    def _group_of(self, row: int) -> int:
        return bisect.bisect_right(self._starts, row) - 1

    def _read_group(self, table: Any, column: Column, group: int, rows: list[int]) -> Iterator[Content]:
        """Yield the content of some rows of one row group. Damage costs the rest of that group only."""
        import pyarrow

        done = 0
        start = self._starts[group]
        try:
            with _arrow_errors_as_problems():
                for cells in _batches(table, column, group):
                    while rows[done] < start + len(cells):
                        yield _content(cells[rows[done] - start])
                        done += 1
                        if done == len(rows):
                            return
                    start += len(cells)
                raise FileProblem("has fewer rows than the shard's footer says")
        except FileProblem as problem:
            yield from [type(problem)(f"is in row group {group}, which {problem}")] * (len(rows) - done)
        finally:
            pyarrow.default_memory_pool().release_unused()

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        """Open the shard as pyarrow's ParquetFile."""
        with _arrow_errors_as_problems(), self._store.open(self.path, header_only=True) as file:
            _check_ends(file)
            yield _pyarrow_parquet(self.path).ParquetFile(
                file, buffer_size=_BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
            )


def fields_of_bytes(store: Store, path: str) -> list[str] | None:
    """Return the names of the fields that hold raw bytes, or None if the file has no footer.

    This needs no pyarrow, and so can tell whether pyarrow is needed.
    """
    try:
        with store.open(path, header_only=True) as file:
            _check_ends(file)
            end = file.seek(-_TRAILER_BYTES, io.SEEK_END)
            footer_length = int.from_bytes(file.read(4), "little")
            file.seek(max(0, end - footer_length))
            footer = file.read(min(footer_length, _FOOTER_BYTES))
    except (FileProblem, OSError):
        return None
    names = []
    for field in _BYTE_ARRAY_FIELD.finditer(footer):
        end_of_name = field.end() + ord(field[1])
        if not footer.startswith(_CONVERTED_OR_LOGICAL_TYPE, end_of_name):
            names.append(footer[field.end() : end_of_name].decode(errors="replace"))
    return names


def _pyarrow_parquet(path: str) -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise NeedsPyarrow(
            f"{path} is a Parquet file, which needs labelguard[parquet]: run `pip install pyarrow`."
        ) from None
    return pyarrow.parquet


class NeedsPyarrow(ScanError):
    """A sound Parquet file was found, and pyarrow is not installed."""


@contextmanager
def _arrow_errors_as_problems() -> Iterator[None]:
    """Turn pyarrow's errors into FileProblem. It raises OSError for most damage."""
    try:
        yield
    except MemoryError:
        raise PastLimit("does not fit in this machine's memory") from None
    except NotImplementedError as error:
        raise FileProblem(f"is stored in a way that pyarrow does not support: {_brief(error)}") from None
    except Exception as error:
        from_arrow = type(error).__module__.startswith("pyarrow")
        if not from_arrow and not isinstance(error, OSError | ValueError | IndexError):
            raise
        if isinstance(error, OSError) and error.strerror:
            raise FileProblem(f"cannot be read: {error.strerror}") from None
        raise FileProblem(f"is damaged: {_brief(error)}") from None


def _brief(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")[:200]


def _check_ends(file: BinaryIO) -> None:
    """Raise FileProblem unless the file starts and ends as Parquet files do."""
    head = file.read(_STAND_IN_BYTES)
    if not head:
        raise FileProblem("is empty (0 bytes)")
    if head.startswith(b"PARE"):
        raise FileProblem("is encrypted, which is not supported")
    if not head.startswith(_MAGIC):
        raise FileProblem(stand_in(head) or "is no Parquet file, or its start is damaged")
    size = file.seek(0, io.SEEK_END)
    file.seek(size - len(_MAGIC))
    if size < _TRAILER_BYTES or file.read() != _MAGIC:
        raise FileProblem("is cut short, as after an interrupted download: its footer is missing")


def _group_sizes(table: Any) -> list[int]:
    sizes = [table.metadata.row_group(group).num_rows for group in range(table.num_row_groups)]
    if min(sizes, default=0) < 0 or sum(sizes) != table.metadata.num_rows:
        raise FileProblem("is damaged: the numbers of rows in its footer disagree")
    return sizes


def _features(table: Any) -> dict[str, Any]:
    """Return what `datasets` has recorded about each column. Other writers record nothing."""
    recorded = (table.schema_arrow.metadata or {}).get(b"huggingface", b"{}")
    try:
        document = json.loads(recorded)
    except (ValueError, RecursionError):
        raise FileProblem("is damaged: its metadata for `datasets` is not JSON") from None
    with suppress(LookupError, TypeError):
        features = document["info"]["features"]
        if isinstance(features, dict):
            return {name: feature for name, feature in features.items() if isinstance(feature, dict)}
    return {}


def _columns(table: Any) -> Iterator[Column]:
    """Yield the columns of bytes, bare or in a record with a path, other than those of sound or video."""
    features = _features(table)
    flat = {tuple(path): position for position, path in enumerate(table.reader.column_paths)}
    for name in table.schema_arrow.names:
        data = flat.get((name, "bytes"), flat.get((name,)))
        if data is None or not _holds_bytes(table.schema.column(data)):
            continue
        feature = features.get(name, {})
        if feature.get("_type") not in (None, "Image", "Value"):
            continue
        mode = converted_mode(feature)
        leaves = [data]
        if (name, "path") in flat:
            leaves.append(flat[name, "path"])
        yield Column(name, feature.get("_type") == "Image", mode, _may_have_nulls(table, data), tuple(leaves))


def converted_mode(feature: dict[str, Any]) -> str | None:
    """Return the Pillow mode that `datasets` converts the pictures of an Image feature to."""
    mode = feature.get("mode")
    return mode if isinstance(mode, str) and feature.get("decode") is not False else None


def _holds_bytes(leaf: Any) -> bool:
    return bool(leaf.physical_type == "BYTE_ARRAY" and leaf.logical_type.type == "NONE")


def _nested_pictures(table: Any) -> list[str]:
    paths = table.reader.column_paths
    return list(dict.fromkeys(path[0] for path in paths if len(path) > 2 and path[-1] == "bytes"))


def _may_have_nulls(table: Any, leaf: int) -> bool:
    """False only if the footer's statistics rule nulls out."""
    for group in range(table.num_row_groups):
        statistics = table.metadata.row_group(group).column(leaf).statistics
        if statistics is None or statistics.null_count != 0:
            return True
    return False


def _batches(table: Any, column: Column, group: int) -> Iterator[Any]:
    """Yield a column of a row group in arrays of a few megabytes."""
    metadata = table.metadata.row_group(group)
    size = metadata.column(column.leaves[0]).total_uncompressed_size
    rows = min(_MOST_ROWS_IN_A_BATCH, 1 + _BATCH_BYTES * metadata.num_rows // max(size, 1))
    # ParquetFile picks columns by dotted names, which cannot tell `a.b` from the field b of a.
    for batch in table.reader.iter_batches(rows, [group], list(column.leaves), use_threads=False):
        yield batch.column(0)


def _content(cell: Any) -> Content:
    value = cell.as_py()
    path = None
    if isinstance(value, dict):
        value, path = value["bytes"], value.get("path")
    if isinstance(value, bytes):
        return value
    if path is not None:
        return PathCell(str(path))
    return NullCell("is null: give the row a picture in this column, or drop the row")
