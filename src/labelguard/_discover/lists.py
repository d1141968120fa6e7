"""Matches the entries of sample lists, such as splits/train.txt, with the samples that they name."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from labelguard._discover.folders import split_of
from labelguard._discover.list_columns import misread_rows, swapped_columns, unusable_paths
from labelguard._discover.list_files import is_remark, read_list
from labelguard._discover.list_index import SampleIndex, sample_stem
from labelguard._discover.list_notes import UsedList, note_on_used_lists
from labelguard._discover.list_rows import Cell, ListRow, names_if_joined, read_rows
from labelguard._discover.list_tables import ROWS_THAT_VOTE, ListTable, read_table
from labelguard._discover.listed_pairs import ListedPair, paired_as_listed
from labelguard._discover.listed_samples import ListedSamples
from labelguard._discover.misplaced_files import NAMED_EXTENSIONS, MisplacedFiles
from labelguard._discover.names import core, split_extension, stem_of
from labelguard._discover.samples import listed_twice
from labelguard._discover.tree import Tree, is_under, paths_of
from labelguard._discover.voc_entries import is_for_voc, read_voc_list, stale_trainval, unopened_entries
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.flaws import Flaw, missing_file
from labelguard._model.splits import Memberships, is_training, is_trainval
from labelguard._model.trainer import ListFault
from labelguard._storage import FileProblem

_FEWEST_JOINED_LABELS = 3
_MOST_FLAG_VALUES = 2


class Lists:
    """The entries of some sample lists, matched with the samples under the folder `scope`."""

    def __init__(
        self, dataset: Dataset, paths: Sequence[str], tree: Tree, config: Config, scope: str = ""
    ) -> None:
        self._dataset = dataset
        self._config = config
        self._tree = tree
        self._folder = tree.shown(scope) if scope else ""
        self._excluded = {
            core(split_extension(name)[0])
            for folder, names in tree.excluded.items()
            if not _is_a_copy(folder, tree)
            for name in names
        }
        self._misplaced = MisplacedFiles(tree, NAMED_EXTENSIONS, labels_too=True)
        self._listed = ListedSamples(self._folder)
        self._memberships = Memberships()
        self._pairs: list[ListedPair] = []
        self._used: list[UsedList] = []
        self._voc_rows: dict[str, list[ListRow]] = {}
        self.flaws: list[Flaw] = []
        self.entries = 0
        # A list that joins two splits must not name the split of its samples.
        for path in sorted(dict.fromkeys(paths), key=lambda path: is_trainval(split_of(stem_of(path)))):
            try:
                if is_for_voc(path, dataset, config):
                    self._read_for_voc(path)
                else:
                    self._read_as_table(path)
            except FileProblem as problem:
                self.flaws.append(Flaw(path, str(problem), rule="unreadable"))
        if self._voc_rows:
            self.flaws += unopened_entries(self._voc_rows, self._index)
            # A list with faults names fewer samples for that reason.
            faulty = {flaw.path for flaw in self.flaws if flaw.is_fatal or flaw.rule != "stale-path"}
            sound = {path: rows for path, rows in self._voc_rows.items() if path not in faulty}
            self.flaws += stale_trainval(sound, self._index)

    @cached_property
    def _index(self) -> SampleIndex:
        return SampleIndex(
            [sample for sample in self._dataset.samples if is_under(sample.path, self._folder)]
        )

    @cached_property
    def _by_label(self) -> dict[str, Sample]:
        return {sample.label: sample for sample in self._dataset.labeled}

    @cached_property
    def _by_image(self) -> dict[str, Sample]:
        return {image: sample for sample in self._dataset.samples for image in sample.images}

    @cached_property
    def _has_images(self) -> bool:
        return any(sample.images for sample in self._dataset.samples)

    @cached_property
    def _taken(self) -> set[str]:
        """The files of the pairs, none of which is what an orphan lacks."""
        return {*self._by_label, *(image for sample in self._dataset.labeled for image in sample.images)}

    @cached_property
    def _excluded_files(self) -> set[str]:
        return set(paths_of(self._tree.excluded))

    def _read_for_voc(self, path: str) -> None:
        lines, faults = read_voc_list(self._tree.store, path)
        self.flaws += faults
        rows = read_rows(lines, path, self._tree)
        earlier_flaws = len(self.flaws)
        self._match(path, rows, ListTable())
        malformed = {flaw.line for flaw in self.flaws[earlier_flaws:] if flaw.rule == "malformed"}
        self._voc_rows[path] = [row for row in rows if row.number not in malformed]

    def _read_as_table(self, path: str) -> None:
        lines, backslashes = read_list(self._tree.store, path, [ListFault.BACKSLASH, ListFault.REMARK])
        rows = read_rows([(number, line) for number, line in lines if not is_remark(line)], path, self._tree)
        table = read_table([row.line for row in rows[:ROWS_THAT_VOTE]], path)
        earlier_flaws = len(self.flaws)
        self._match(path, rows, table)
        # These take the files of each row to have been found, and told apart.
        if len(self.flaws) == earlier_flaws:
            self.flaws += swapped_columns(path, rows, table)
            self.flaws += misread_rows(path, lines, rows[table.first_entry :], table)
            self.flaws += unusable_paths(path, rows, table, backslashes, self._tree)

    def _match(self, path: str, rows: list[ListRow], table: ListTable) -> None:
        split = split_of(stem_of(path), self._config.unlabeled_splits)
        # A sample may be called `image`.
        named = [row for row in rows[: table.first_entry] if self._index.find(row.line, split)[1]]
        rows = named + rows[table.first_entry :]
        column = self._name_column(table, rows)
        self.entries += len(rows)
        has_pairs = 2 * sum(row.has_label for row in rows) > len(rows)
        names_masks = has_pairs or table.is_for_mask_files(row.line for row in rows)
        needs_masks = names_masks and self._config.traits.is_mask and not self._config.is_unlabeled(split)
        # Names hold spaces too, so only a list whose rows mostly go on after one has columns there.
        spaced = sum(" " in row.line and not self._index.has(row.line) for row in rows)
        # An unlabeled split need not be there at all, but one that is there must be whole.
        may_be_absent = self._config.is_unlabeled(split) and not any(
            self._index.find(row.cells[0].name if row.cells else _name_in(row, table, column), split)[1]
            for row in rows
        )
        used = UsedList(path, split, len(rows), has_pairs, 2 * spaced > len(rows), may_be_absent)
        self._used.append(used)
        for row in rows:
            if self._holds_second_pair(row) or self._name_many_labels(names_if_joined(row, len(rows) == 1)):
                message = "holds several samples, and loaders take one from each line: add the line breaks"
                self.flaws.append(Flaw(path, message, row.number, "malformed", (row.line[:200],)))
            elif row.cells:
                self._match_paths(used, row)
            elif self._match_name(used, row.number, _name_in(row, table, column)) and needs_masks:
                message = "does not name both an image and a mask"
                message += ", as the other rows do" if has_pairs else ", as the header says"
                self.flaws.append(Flaw(path, message, row.number, "malformed", (row.line[:200],)))
        self._match_mask_column(path, rows, table, column, split)

    def _match_mask_column(
        self, path: str, rows: Sequence[ListRow], table: ListTable, column: int, split: str | None
    ) -> None:
        """Pair the rows that name their mask by its stem, in a column of its own."""
        needs_masks = self._config.traits.is_mask and not self._config.is_unlabeled(split)
        if table.mask_column is None or table.mask_column == column or not needs_masks:
            return
        rows = [row for row in rows if not row.cells]
        names = {row.number: table.cell(row.line, table.mask_column) for row in rows}
        masks = {name: self._index.find(name, split)[1] for name in filter(None, names.values())}
        # Under this heading, a column may also say whether there is a mask, or hold it as a code.
        if sum(map(bool, masks.values())) <= max(len(rows) / 2, _MOST_FLAG_VALUES):
            return
        for row in rows:
            name, samples = names[row.number], self._index.find(_name_in(row, table, column), split)[1]
            if len(samples) != 1 or not samples[0].images or not name:
                continue
            if not masks[name] and core(name) not in self._excluded:
                message = f"names the mask {name}, which is not in the dataset"
                self.flaws.append(missing_file(path, name, message, row.number))
            elif len(masks[name]) == 1 and masks[name][0].label:
                self._pairs.append(ListedPair(samples[0].images[0], masks[name][0].label, path, row.number))

    def _name_column(self, table: ListTable, rows: Sequence[ListRow]) -> int:
        """Return the likeliest column in which the rows of a single path or name do name samples."""
        voters = [row for row in rows[:ROWS_THAT_VOTE] if not row.cells]
        for column in table.name_columns:
            if any(self._index.find(_name_in(row, table, column), None)[1] for row in voters):
                return column
        # Rows are often numbered, and so are samples.
        if all(table.cell(row.line, 0).isdecimal() for row in voters):
            return next(iter(table.name_columns), 0)
        return 0

    def _holds_second_pair(self, row: ListRow) -> bool:
        """True if a row's further paths are an image, and another label from the folder of its own."""
        if not row.has_label or len(row.cells) < 4:
            return False
        label, further = row.cells[1], row.cells[2:]
        folder = posixpath.dirname(label.name)
        beside = [cell for cell in further if cell != label and posixpath.dirname(cell.name) == folder]
        has_label = any(self._choose(cell, self._by_label, None) for cell in beside)
        return has_label and any(self._choose(cell, self._by_image, None) for cell in further)

    def _name_many_labels(self, names: Sequence[str]) -> bool:
        """True if the names lead to more labels than one row has use for."""
        labels: set[str] = set()
        for name in names:
            labels.update(sample.label for sample in self._index.find(name, None)[1][:1] if sample.label)
            if len(labels) >= _FEWEST_JOINED_LABELS:
                return True
        return False

    def _match_name(self, used: UsedList, number: int, line: str) -> bool:
        """Match an entry by its stem. Return True if it names a label."""
        path, split = used.path, used.split
        name, found = self._index.find(line, split, at_spaces=used.spaces_end_names)
        for sample in found:
            self._note(sample, split)
        if any(sample.orphan for sample in found):
            message = f"names {name}, which has no image{self._misplaced.hint(name, None, self._taken)}"
            self.flaws.append(missing_file(path, name, message, number))
        if not (found or used.may_be_absent or core(sample_stem(name)) in self._excluded):
            absence = "is not in the dataset" if self._has_images else "has no label"
            message = f"names {name}, which {absence}{self._misplaced.hint(name)}"
            self.flaws.append(missing_file(path, name, message, number))
        return any(sample.label for sample in found)

    def _match_paths(self, used: UsedList, row: ListRow) -> None:
        """Match a row of several paths, each of which must exist as it is spelled."""
        path, split = used.path, used.split
        if any(cell.files and self._excluded_files.issuperset(cell.files) for cell in row.cells):
            return
        if row.spaced_name:
            message = (
                f"has a space in {row.spaced_name}, and spaces separate its columns: "
                "rename the files, or separate the columns with tabs"
            )
            self.flaws.append(Flaw(path, message, row.number, "malformed", (row.spaced_name,)))
        image = self._choose(row.cells[0], self._by_image, split)
        label = self._choose(row.cells[1], self._by_label, split) if row.has_label else None
        absent = [cell for cell in row.cells if not cell.files]
        # Masks may be checked without any images, unless the user has asked to check the lists.
        if label and not row.cells[0].files and not self._has_images and not self._config.lists:
            self._note(self._by_label[label], split)
            return
        if image and label:
            self._pairs.append(ListedPair(image, label, path, row.number))
            self._note(self._by_label[label], split, image)
        elif absent:
            absent = self._note_incomplete(row, absent, image, split)
        elif problem := self._wrong_column(row, image, label, split):
            self.flaws.append(Flaw(path, problem, row.number, "malformed", (row.cells[0].name,)))
        else:
            self._match_name(used, row.number, row.cells[0].name)
        self._report_absent(used, row, absent)

    def _report_absent(self, used: UsedList, row: ListRow, absent: list[Cell]) -> None:
        if self._config.is_unlabeled(used.split):
            absent = [cell for cell in absent if cell is row.cells[0] and not used.may_be_absent]
        if not absent:
            return
        names = " and ".join(cell.name for cell in absent[:2])
        verb = "is" if len(absent) == 1 else "are"
        present = {self._tree.shown(file) for cell in row.cells for file in cell.files}
        where = self._misplaced.hint(absent[0].name, None, present)
        if not where and present and not self._has_images:
            where = ": no image at all was found"
        message = f"names {names}, which {verb} not in the dataset{where}"
        self.flaws.append(missing_file(used.path, absent[0].name, message, row.number))

    def _choose(self, cell: Cell, side: dict[str, Sample], split: str | None) -> str | None:
        """Return the file of this side that a cell names. Of several, take that of the list's split."""
        files = [file for file in map(self._tree.shown, cell.files) if file in side]
        return min(files, key=lambda file: side[file].split != split, default=None)

    def _note_incomplete(
        self, row: ListRow, absent: list[Cell], image: str | None, split: str | None
    ) -> list[Cell]:
        """Record a row that names an absent file. Return the absent files that no other rule reports."""
        if image is None or not row.has_label:
            return absent
        sample, named_label = self._by_image[image], row.cells[1]
        has_same_name = core(sample_stem(named_label.name)) == core(sample_stem(image))
        if sample.label or has_same_name:
            self._note(sample, split)
        if not sample.label and has_same_name:
            return [cell for cell in absent if cell is not named_label]
        return absent

    def _wrong_column(
        self, row: ListRow, image: str | None, label: str | None, split: str | None
    ) -> str | None:
        """Return a message if a row has a label in place of its image, or an image in place of its label."""
        first, second = row.cells[:2]
        if not row.has_label:
            is_repeated = posixpath.normpath(first.name) == posixpath.normpath(second.name)
            # A list of unlabeled samples may repeat the image to fill its second column.
            if is_repeated and len(first.files) == 1 and not self._config.is_unlabeled(split):
                return f"has {first.name} in both columns, and no label"
            return None
        if not image and self._choose(first, self._by_label, None):
            return f"has the label {first.name} in the column of the images"
        if not label and self._choose(second, self._by_image, None):
            return f"has the image {second.name} in the column of the labels"
        return None

    def _note(self, sample: Sample, split: str | None, image: str | None = None) -> None:
        """Record that a list of this split names the sample, perhaps with the image that it pairs."""
        if not self._config.is_unlabeled(split):
            self._listed.needed.add(sample.path)
        if split is None:
            return
        self._listed.splits.setdefault(sample.path, split)
        image = image or next(iter(sample.images), sample.label)
        if earlier := self._memberships.add(image, split):
            self.flaws.append(listed_twice(image, earlier, split))

    def apply(self) -> Dataset:
        """Return the dataset with the lists' pairs, splits and flaws. Only listed images need a label."""
        dataset = self._dataset.with_flaws(self.flaws).with_empty_places(self._empty_lists())
        if not self.entries:
            return dataset
        dataset = paired_as_listed(dataset, self._pairs).with_notes([note_on_used_lists(self._used)])
        dataset = dataset.described(lists=[*dataset.description.lists, *(one.path for one in self._used)])
        labeled_lists = {
            one.path: one.split for one in self._used if not self._config.is_unlabeled(one.split)
        }
        samples = self._listed.applied(dataset.samples, labeled_lists, self._dataset.samples)
        dataset = replace(dataset, samples=samples)
        # A list with faults names fewer samples for that reason.
        if any(flaw.rule in ("missing-file", "malformed", "unreadable") for flaw in self.flaws):
            return dataset
        return dataset.with_flaws(self._listed.cut_off(dataset.labeled, self._used))

    def _empty_lists(self) -> dict[str, str]:
        """Return the split of each list that training needs, and that names nothing."""
        # Some trainers draw their own validation split from `trainval`.
        has_trainval = any(is_trainval(one.split) and one.entries for one in self._used)
        needed = (one for one in self._used if is_training(one.split) or not has_trainval)
        return {one.path: one.split for one in needed if one.split and not one.entries}


def _name_in(row: ListRow, table: ListTable, column: int) -> str:
    """Return the part of a row that starts with its sample's name."""
    return (column and table.cell(row.line, column)) or row.line


def _is_a_copy(excluded: str, tree: Tree) -> bool:
    """True for a folder such as old/masks beside masks, whose files do not explain why a sample is gone."""
    parts = excluded.split("/")
    originals = (tree.files.get("/".join(parts[start:]), ()) for start in range(1, len(parts)))
    return not set(tree.excluded[excluded]).isdisjoint(chain.from_iterable(originals))
