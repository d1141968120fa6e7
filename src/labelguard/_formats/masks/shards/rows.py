"""Turns the rows of a shard into samples."""

from collections.abc import Iterator, Sequence

from labelguard._discover.exclusions import Exclusions
from labelguard._discover.samples import lone_image
from labelguard._discover.tree import Tree
from labelguard._formats.masks.shards.names import split_of_shard
from labelguard._model.config import Config
from labelguard._model.dataset import Sample
from labelguard._storage.parquet import NullCell, Shard


class ShardRows:
    """Makes the samples of the shards in one tree, and counts the rows that `exclude` drops."""

    def __init__(self, tree: Tree, config: Config) -> None:
        self._tree = tree
        self._config = config
        self._exclusions = Exclusions(config.exclude, tree.root, ()) if config.exclude else None
        self.excluded = 0

    def split(self, shard: Shard) -> str | None:
        relative = self._tree.relative(shard.path)
        if self._tree.root == "." and not self._tree.holds(relative):
            relative = "/".join(relative.split("/")[-2:])
        return split_of_shard(relative, self._config)

    def samples(self, shard: Shard, label: str | None, images: Sequence[str]) -> Iterator[Sample]:
        """Yield a sample for each row. A null label is left for reading to report, unless the split may."""
        root, split = self._tree.root, self.split(shard)
        unlabeled = set()
        if label and shard.columns[label].may_have_nulls and self._config.is_unlabeled(split):
            contents = shard.read(label, range(shard.rows))
            unlabeled = {row for row, content in enumerate(contents) if isinstance(content, NullCell)}
        for row in range(shard.rows):
            mask = shard.cell_path(row, label) if label else ""
            pictures = tuple(shard.cell_path(row, name) for name in images)
            if self._is_excluded(mask, *pictures):
                self.excluded += 1
            elif mask and row not in unlabeled:
                yield Sample(mask, root, pictures, split)
            else:
                yield from (lone_image(picture, root, split, self._config) for picture in pictures)

    def _is_excluded(self, *cells: str) -> bool:
        if self._exclusions is None:
            return False
        return any(self._exclusions.covers(self._tree.relative(cell)) for cell in cells if cell)
