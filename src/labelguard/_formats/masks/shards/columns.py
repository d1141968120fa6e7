"""Tells which columns of a shard hold pictures, and which of those are the masks and the images."""

import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from statistics import median_low
from typing import NamedTuple

from labelguard._discover.folders import Role, read_segment
from labelguard._discover.pairing.series import spread
from labelguard._discover.tree import Tree
from labelguard._model.config import Config
from labelguard._model.facts import LookFacts
from labelguard._model.request import Request, Unreadable
from labelguard._rasters.readers import reader_for
from labelguard._storage.parquet import NullCell, PathCell, Shard

_MOST_ROUGHNESS_OF_MASKS = 0.05
# Images can be nearly empty too, as in microscopy.
_MOST_ROUGHNESS_BESIDE_PLAIN_IMAGES = 0.002
# JPEG and resizing blur masks.
_MOST_ROUGHNESS_OF_BLURRED_MASKS = 0.35
_SHARDS_LOOKED_AT = 3
_ROWS_LOOKED_AT = 3
_ROWS_SNIFFED = 16
_IMAGE_COLUMNS = ("pixel_values",)


class Roles(NamedTuple):
    """The columns to check."""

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
    if key in config.preferences:
        return None
    name: str | None = getattr(config, key)
    return name


def choose_roles(columns: Sequence[str], shards: Sequence[Shard], tree: Tree, config: Config) -> Roles:
    """Return the roles of the columns that these shards share."""
    label, image = named_column("labels", config), named_column("images", config)
    if label and label not in columns:
        return Roles([], [])
    roughness = {name: _roughness(name, shards, tree, config) for name in columns}
    unread = [name for name, value in roughness.items() if value is None]
    only_paths = {name: path for name in unread if (path := _path_if_only_paths(name, shards))}
    free = {name: value for name, value in roughness.items() if name not in (label, image)}
    if label:
        labels = [label]
    else:
        labels = _may_be_masks(free, has_images=image in columns)
    if image in columns:
        images = [str(image)]
    else:
        images = _images({name: value for name, value in free.items() if name not in labels})
    return Roles(labels, [name for name in images if name not in only_paths], only_paths)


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


def _roughness(column: str, shards: Sequence[Shard], tree: Tree, config: Config) -> float | None:
    """Return the roughness of a typical cell among the first of a few shards, or None if none can be read."""
    cells = [
        shard.cell_path(row, column)
        for shard in spread(shards, _SHARDS_LOOKED_AT)
        for row in range(min(shard.rows, _ROWS_LOOKED_AT))
    ]
    looks = tree.measure(cells, Request("look", max_pixels=config.max_pixels))
    known = [look.roughness for look in looks if isinstance(look, LookFacts)]
    return median_low(known) if known else None


def _may_be_masks(roughness: dict[str, float | None], *, has_images: bool) -> list[str]:
    """Return the columns that could be the labels. `has_images` says that a further column holds images.

    One that is named so always could, as could one that cannot be read: masks that are all wrong must not
    hand their place to others. One that is named for images never could: drawings are as plain as masks.
    """
    candidates = {name: value for name, value in roughness.items() if role_of(name) != "image"}

    def within(limit: float) -> list[str]:
        return [
            name
            for name, value in candidates.items()
            if role_of(name) == "label" or value is None or value <= limit
        ]

    found = within(_MOST_ROUGHNESS_OF_MASKS)
    if not has_images and len(found) == len(roughness):
        return within(_MOST_ROUGHNESS_BESIDE_PLAIN_IMAGES) or found
    if not found and (has_images or len(roughness) > 1):
        return within(_MOST_ROUGHNESS_OF_BLURRED_MASKS)
    return found


def _images(roughness: dict[str, float | None]) -> list[str]:
    """Return the columns that are named for images, or else those that look like photographs."""
    if named := [name for name in roughness if role_of(name) == "image"]:
        return named
    unnamed = {name: value for name, value in roughness.items() if role_of(name) is None}
    rough = [name for name, value in unnamed.items() if value is None or value > _MOST_ROUGHNESS_OF_MASKS]
    return rough or list(unnamed)
