"""Tells which columns of a shard hold pictures, and which of those are the masks and the images."""

import io
import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from labelguard._discover.folders import Folder, Role, read_segment
from labelguard._discover.pairing.candidates import ROUGHNESS_LIMITS, Candidate, Sampler
from labelguard._discover.pairing.roles import sides
from labelguard._discover.pairing.series import SeriesFile, spread
from labelguard._discover.tree import Tree
from labelguard._model.config import Config
from labelguard._model.request import Unreadable
from labelguard._rasters.readers import reader_for
from labelguard._storage.parquet import NullCell, PathCell, Shard

_SHARDS_LOOKED_AT = 3
_ROWS_LOOKED_AT = 3
_ROWS_SNIFFED = 16
_IMAGE_COLUMNS = ("pixel_values",)


class Table(NamedTuple):
    """Shards with the same columns of pictures, and those of the columns that are to be checked."""

    columns: Sequence[str]
    shards: Sequence[Shard]
    labels: list[str]
    """Several if the user must choose, and none if nothing looks like masks."""
    images: list[str]
    only_paths: Mapping[str, str] = {}
    """The columns that hold paths in place of pictures, each with one of its paths."""


def picture_columns(shard: Shard) -> tuple[str, ...]:
    """Return the columns that are declared as pictures, or whose first rows show that they may be."""
    return tuple(name for name, column in shard.columns.items() if column.is_declared or _sniff(shard, name))


def _sniff(shard: Shard, name: str) -> bool:
    """True if a column of bytes that no metadata explains may hold pictures."""
    contents = list(shard.read(name, range(min(shard.rows, _ROWS_SNIFFED))))
    files = [content for content in contents if isinstance(content, bytes)]
    for content in files:
        with suppress(Unreadable):
            reader_for(io.BytesIO(content))
            return True
    # A column of masks must not drop out because its first rows are broken.
    has_paths = len(shard.columns[name].leaves) > 1
    return role_of(name) == "label" or (has_paths and not files)


def role_of(column: str) -> Role | None:
    """Return what a column's name says that it holds."""
    if column in _IMAGE_COLUMNS:
        return "image"
    return read_segment(column).role


def named_column(key: str, config: Config) -> str | None:
    """Return the user's own `labels` or `images`. A preset's is about folders."""
    return getattr(config, key) if config.is_given(key) else None


def with_roles(columns: Sequence[str], shards: Sequence[Shard], tree: Tree, config: Config) -> Table:
    """Return the table of these shards, with the roles of the columns that they share."""
    label, image = named_column("labels", config), named_column("images", config)
    if label and label not in columns:
        return Table(columns, shards, [], [])
    declared: dict[str | None, Role] = {image: "image", label: "label"}
    sampler = Sampler(tree, config)
    candidates = [_candidate(name, shards, sampler, declared.get(name)) for name in columns]
    unread = [name for name, one in zip(columns, candidates) if one.roughness is None]
    only_paths = {name: path for name in unread if (path := _path_if_only_paths(name, shards))}
    labels, images = _sides(candidates)
    return Table(columns, shards, labels, [name for name in images if name not in only_paths], only_paths)


def _sides(candidates: Sequence[Candidate]) -> tuple[list[str], list[str]]:
    """Return the columns that could be the labels, and the images. The cells of a row need no pairing."""
    readings = [sides(candidates, limit) for limit in ROUGHNESS_LIMITS]
    masks, others = next(filter(all, readings), readings[0])
    others = [one for one in others if one not in masks]
    images = [one for one in others if one.hint == "image"] or [one for one in others if not one.hint]
    return [one.folder.path for one in masks], [one.folder.path for one in images]


def _candidate(column: str, shards: Sequence[Shard], sampler: Sampler, declared: Role | None) -> Candidate:
    """Return the column as a series, for which the first cells of a few shards stand."""
    cells = [
        sampler.tree.relative(shard.cell_path(row, column))
        for shard in spread(shards, _SHARDS_LOOKED_AT)
        for row in range(min(shard.rows, _ROWS_LOOKED_AT))
    ]
    entries = [SeriesFile(folder, name, "", "", ()) for folder, name in map(posixpath.split, cells)]
    return Candidate((column,), entries, Folder(column, role_of(column), ()), sampler, (), declared)


def _path_if_only_paths(column: str, shards: Sequence[Shard]) -> str | None:
    """Return the column's first path if it has paths and no pictures, as `to_parquet` writes it for files."""
    first = None
    for shard in shards:
        for content in shard.read(column, range(shard.rows)):
            if isinstance(content, PathCell):
                first = first or content.path
            elif not isinstance(content, NullCell):
                return None
    return first
