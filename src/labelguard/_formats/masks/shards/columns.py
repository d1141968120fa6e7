"""Tells which columns of a shard hold pictures, and which of those are the masks and the images."""

import io
from collections.abc import Sequence
from contextlib import suppress
from statistics import median_low
from typing import NamedTuple

from labelguard._discover.folders import Role, read_segment
from labelguard._discover.series import spread
from labelguard._discover.tree import Tree
from labelguard._model.config import Config
from labelguard._model.facts import LookFacts
from labelguard._model.request import Request, Unreadable
from labelguard._rasters.readers import reader_for
from labelguard._storage.parquet import Shard

# Masks are rarely rougher than the first limit. The second finds them beside nearly empty images, and the
# third those that JPEG or resizing has blurred.
_ROUGHNESS_LIMITS = (0.05, 0.002, 0.35)
_SHARDS_LOOKED_AT = 3
_ROWS_LOOKED_AT = 3
_ROWS_SNIFFED = 16
_IMAGE_COLUMNS = ("pixel_values",)


class Roles(NamedTuple):
    """The columns to check."""

    labels: list[str]
    """Several if the user must choose, and none if nothing looks like masks."""
    images: list[str]


def picture_columns(shard: Shard) -> tuple[str, ...]:
    """Return the columns that are declared as pictures, or whose first rows show that they may be."""
    return tuple(name for name, column in shard.columns.items() if column.is_declared or _sniff(shard, name))


def _sniff(shard: Shard, name: str) -> bool:
    contents = list(shard.read(name, range(min(shard.rows, _ROWS_SNIFFED))))
    files = [content for content in contents if isinstance(content, bytes)]
    for content in files:
        with suppress(Unreadable):
            reader_for(io.BytesIO(content))
            return True
    # A column of masks must not drop out because its first rows are broken.
    has_paths = len(shard.columns[name].leaves) > 1
    return _role(name) == "label" or (has_paths and not files)


def _role(column: str) -> Role | None:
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
    free = [name for name in columns if name not in (label, image)]
    roughness = {name: _roughness(name, shards, tree, config) for name in free}
    if label:
        labels = [label]
    else:
        labels = _may_be_masks(roughness, has_images=image in columns)
    if image in columns:
        return Roles(labels, [str(image)])
    return Roles(labels, _images({name: roughness[name] for name in free if name not in labels}))


def _roughness(column: str, shards: Sequence[Shard], tree: Tree, config: Config) -> float | None:
    """Return that of a typical cell among the first of a few shards, or None if none can be read."""
    cells = [
        shard.cell_path(row, column)
        for shard in spread([shard for shard in shards if shard.rows], _SHARDS_LOOKED_AT)
        for row in range(min(shard.rows, _ROWS_LOOKED_AT))
    ]
    looks = tree.measure(cells, Request("look", max_pixels=config.max_pixels))
    known = [look.roughness for look in looks if isinstance(look, LookFacts)]
    return median_low(known) if known else None


def _may_be_masks(roughness: dict[str, float | None], *, has_images: bool) -> list[str]:
    """Return the columns that could be the labels.

    One that is named so always could: masks that are all wrong must not hand their place to others.
    """
    named = [name for name in roughness if _role(name) == "label"]
    has_images = has_images or any(_role(name) == "image" for name in roughness)
    unknown = [name for name, value in roughness.items() if value is None and _role(name) != "image"]
    for limit in _ROUGHNESS_LIMITS:
        plain = [name for name, value in roughness.items() if value is not None and value <= limit]
        is_only_plain = len(plain) == len(roughness)
        # Drawings and scans can be as plain as masks.
        if is_only_plain or not set(named).isdisjoint(plain) or len(roughness) - len(plain) <= len(unknown):
            plain = [name for name in plain if _role(name) != "image"]
        found = [name for name in roughness if name in (*named, *plain, *unknown)]
        if len(found) == len(roughness) > 1 and not has_images and limit == _ROUGHNESS_LIMITS[0]:
            return _plainest(roughness, named)
        if found or len(roughness) == 1:
            return found
    return []


def _plainest(roughness: dict[str, float | None], named: list[str]) -> list[str]:
    """Return the columns that could be the labels, where all look so and none is named for images."""
    limit = min(_ROUGHNESS_LIMITS)
    found = [name for name, value in roughness.items() if name in named or value is None or value <= limit]
    return found or list(roughness)


def _images(roughness: dict[str, float | None]) -> list[str]:
    """Return the columns that are named for images, or else those that look like photographs."""
    if named := [name for name in roughness if _role(name) == "image"]:
        return named
    unnamed = {name: value for name, value in roughness.items() if _role(name) is None}
    rough = [name for name, value in unnamed.items() if value is None or value > _ROUGHNESS_LIMITS[0]]
    return rough or list(unnamed)
