"""Finds masks and their images in the columns of Parquet shards, as Hugging Face's `datasets` writes them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from labelguard._base.errors import Ambiguity, ScanError
from labelguard._base.wording import counted, did_you_mean, listed
from labelguard._discover.describe import describe_paths
from labelguard._discover.tree import Tree, paths_of
from labelguard._formats.masks.shards.cards import Cards
from labelguard._formats.masks.shards.columns import Table, named_column, picture_columns, with_roles
from labelguard._formats.masks.shards.decoding import decoding_of
from labelguard._formats.masks.shards.names import home_of, missing_shards, series_of
from labelguard._formats.masks.shards.rows import ShardRows
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Description, Sample
from labelguard._model.flaws import Flaw
from labelguard._storage import FileProblem, PastLimit
from labelguard._storage.parquet import Shard

_ONLY_COLUMNS = " For shards, --labels names a column. To scan only some shards, give those as PATH."


class Shards:
    """The Parquet files of one tree, with a role for each of their columns."""

    def __init__(self, tree: Tree, config: Config) -> None:
        self._tree = tree
        self._config = config
        self._rows = ShardRows(tree, config)
        self.paths = list(map(tree.shown, paths_of(tree.having(["parquet"]))))
        self.damaged: list[Flaw] = []
        self._empty: list[Shard] = []
        by_columns: dict[tuple[str, ...], list[Shard]] = defaultdict(list)
        for path in self.paths:
            try:
                shard = tree.store.open_shard(path)
            except FileProblem as problem:
                rule = "too-large" if isinstance(problem, PastLimit) else "unreadable"
                self.damaged.append(Flaw(path, str(problem), rule=rule))
                continue
            if shard.rows:
                by_columns[picture_columns(shard)].append(shard)
            else:
                self._empty.append(shard)
        self._tables = [with_roles(*pair, tree, config) for pair in by_columns.items()]
        self._labeled = [table for table in self._tables if table.labels]

    @property
    def has_masks(self) -> bool:
        return bool(self._labeled)

    @property
    def has_pairs(self) -> bool:
        """True if masks lie beside other pictures. A single plain column could be anything."""
        return any(len(table.columns) > 1 for table in self._labeled)

    @property
    def rows_with_masks(self) -> int:
        return sum(shard.rows for table in self._labeled for shard in table.shards)

    @property
    def has_pictures(self) -> bool:
        return any(table.columns or table.shards[0].nested for table in self._tables)

    def why_no_masks(self) -> list[str]:
        """Return sentences that say what the shards hold instead."""
        wanted = named_column("labels", self._config)
        sentences = []
        for table in self._tables:
            place, names = _place(table.shards), listed(table.columns, 10)
            if not table.columns:
                sentences.append(f"{place} has no column with a picture in each row.")
            elif wanted:
                hint = did_you_mean(wanted, table.columns) or _ONLY_COLUMNS
                sentences.append(f"{place} has pictures in {names}, and none in `{wanted}`.{hint}")
            else:
                sentences.append(
                    f"{place} has pictures in {names}, which do not look like masks. If a column does hold "
                    "masks, name it with --labels. Boxes, polygons and masks that are stored as lists of "
                    "numbers are not read."
                )
            if nested := table.shards[0].nested:
                sentences.append(f"Pictures inside lists or records are not read: {listed(nested)}.")
        return sentences

    def dataset(self) -> tuple[Dataset, dict[str, object]]:
        """Return the rows as samples, and the settings that their decoding implies.

        Raises Ambiguity if several columns could be the labels.
        """
        for table in self._labeled:
            self._require_pictures(table)
        self._require_one_choice()
        samples: list[Sample] = []
        labels, images, left_out = [], [], []
        for table in self._labeled:
            (label,) = table.labels
            for shard in table.shards:
                samples += self._rows.samples(shard, label, table.images)
            labels.append(_describe(table.shards, [label]))
            if table.images:
                images.append(_describe(table.shards, table.images))
            accounted_for = (label, *table.images, *table.only_paths)
            others = [name for name in table.columns if name not in accounted_for]
            if others := others + table.shards[0].nested:
                left_out.append(_describe(table.shards, others))
        flaws = [*self.damaged, *self._empty_splits()]
        unrelated = []
        for shard, columns in self._without_labels():
            if columns is None:
                unrelated.append(shard.path)
            elif columns and self._config.is_unlabeled(self._rows.split(shard)):
                samples += self._rows.samples(shard, None, columns)
            else:
                message = f"has no column of masks, though the shards beside it have {self._label_names()}"
                flaws.append(Flaw(shard.path, message, rule="missing-label", offenders=("column",)))
        label_columns = {shard: table.labels[0] for table in self._labeled for shard in table.shards}
        decoding = decoding_of(label_columns, Cards(self._tree), self._config)
        description = Description(
            labels, images, left_out + describe_paths(unrelated), decoding.notes + self._notes()
        )
        return Dataset(samples, flaws + decoding.flaws, description=description), decoding.settings

    def gaps(self) -> list[Flaw]:
        """Return a flaw for each series of the dataset that lacks shards. Excluded shards are not lacking."""
        everything = self._tree.with_excluded()
        present = map(everything.shown, paths_of(everything.having(["parquet"])))
        unrelated = {shard.path for shard, columns in self._without_labels() if columns is None}
        ours = {series_of(path) for path in self.paths if path not in unrelated}
        return [flaw for series, flaw in missing_shards(present) if series in ours]

    def _empty_splits(self) -> Iterator[Flaw]:
        """Yield a flaw for each shard of the dataset without rows, unless its split has rows elsewhere."""

        def place(shard: Shard) -> tuple[tuple[str, ...], str | None]:
            return home_of(shard.path), self._rows.split(shard)

        filled = {place(shard) for table in self._tables for shard in table.shards}
        columns = {name for table in self._labeled for name in table.columns}
        for shard in self._empty:
            home, split = place(shard)
            is_related = series_of(shard.path) or not columns.isdisjoint(shard.columns)
            if split and is_related and (home, split) not in filled:
                message = f"has no rows, so the split {split} is empty and `load_dataset` fails"
                yield Flaw(shard.path, message, rule="unreadable", offenders=("no rows",))

    def _require_pictures(self, table: Table) -> None:
        """Raise ScanError if the masks are not in the shards, or if `images` names no other column."""
        # Such a dataset may well be sound.
        if table.only_paths.keys() >= set(table.labels):
            name = table.labels[0]
            raise ScanError(
                f"the column {name} of {_place(table.shards)} holds only paths, such as "
                f"{table.only_paths[name]}, and no pictures. Scan the folder of those files."
            )
        wanted = named_column("images", self._config)
        others = [name for name in table.columns if [name] != table.labels]
        if wanted and wanted not in others:
            raise ScanError(
                f"`images` is {wanted}, but {_place(table.shards)} has no such column of pictures beside "
                f"its masks. It has {listed(others, 10) or 'none'}."
            )

    def _require_one_choice(self) -> None:
        """Raise Ambiguity if several columns could be the labels."""
        if all(len(table.labels) == 1 for table in self._labeled):
            return
        choices: dict[str, int] = defaultdict(int)
        for table in self._labeled:
            for name in table.labels:
                choices[name] += sum(shard.rows for shard in table.shards)
        raise Ambiguity(self._tree.root, dict(choices))

    def _without_labels(self) -> Iterator[tuple[Shard, list[str] | None]]:
        """Yield each shard without masks, with its columns of images, or None if it is unrelated."""
        series = {series_of(shard.path) for table in self._labeled for shard in table.shards} - {None}
        images_at: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for table in self._labeled:
            for shard in table.shards:
                images_at[home_of(shard.path)].update(table.images)
        for table in self._tables:
            if table.labels:
                continue
            for shard in table.shards:
                columns = [name for name in table.columns if name in images_at[home_of(shard.path)]]
                is_related = series_of(shard.path) in series or (columns and self._rows.split(shard))
                yield shard, columns if is_related else None

    def _label_names(self) -> str:
        return listed(list(dict.fromkeys(table.labels[0] for table in self._labeled)))

    def _notes(self) -> list[str]:
        notes = [
            f"not checked: the column {name} of {_place(table.shards)} holds only paths, such as {path}"
            for table in self._labeled
            for name, path in table.only_paths.items()
        ]
        if self._rows.excluded:
            notes.append(f"{counted(self._rows.excluded, 'row')} excluded by the config")
        if self._config.is_given("lists"):
            notes.append("`lists` does not apply to Parquet shards: every row is checked")
        return notes


def _place(shards: Iterable[Shard]) -> str:
    """Return a pattern for the shards' paths."""
    patterns = describe_paths(shard.path for shard in shards)
    return listed([pattern.rpartition(" (")[0] for pattern in patterns], 2)


def _describe(shards: Sequence[Shard], columns: list[str]) -> str:
    noun = "column" if len(columns) == 1 else "columns"
    rows = counted(sum(shard.rows for shard in shards), "row")
    return f"{noun} {listed(columns)} of {_place(shards)} ({rows})"
