"""Carries over what belongs to a dataset besides its labels and images: lists, class files and notes."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from labelguard._base.errors import ScanError
from labelguard._base.text import decode_head, decode_text
from labelguard._base.wording import listed
from labelguard._config.loading import FILE_NAMES
from labelguard._config.trainers import relocated, trainer_layer
from labelguard._discover.lists import MAX_BYTES, find_lists
from labelguard._discover.names import core, split_extension
from labelguard._discover.splits import TrainerSplits
from labelguard._discover.tree import Tree, paths_of, peek, walk
from labelguard._fix.plan import Plan
from labelguard._fix.planning.applying import steps_of
from labelguard._fix.writing.lists import ListWriter
from labelguard._formats.class_files import class_files_in
from labelguard._model.change import MANIFEST
from labelguard._model.trainer import Relocation
from labelguard._pipeline.source import Source
from labelguard._storage import FileProblem, join, read_limited

_LISTS = frozenset(["txt", "csv", "tsv", "lst", "list"])
_OTHERS = frozenset(["names", "labels", "data", "yaml", "yml", "json", "md", "rst", "cff", ""])
_SIGNS_OF_LABELS = ('"annotations"', '"shapes"', '"images"', '"objects"')
_OF_TRAINERS = ("yaml", "yml", "data", "json")
_FILE_NAME = re.compile(r"""[^\s/\\"',]+""")
_COLUMNS = re.compile(r"[,;:\t]|^\d+ ", re.MULTILINE)
_PEEKED_BYTES = 1 << 16
_LARGEST_OTHER = 4 << 20


def _dropped_files(plan: Plan) -> Iterator[str]:
    for sample in plan.survey.dataset.samples:
        if sample.path in plan.drops.files:
            yield from filter(None, [sample.label, *sample.images])
        gone = plan.drops.image_names.get(sample.label, ())
        yield from (image for name, image in zip(sample.image_names, sample.images) if name in gone)


class SideFiles:
    """Writes the side files of one dataset. `names` has each label's and image's name in the output."""

    def __init__(self, plan: Plan, source: Source, names: Mapping[str, str], out: str) -> None:
        self._plan = plan
        self._store = source.store
        self._config = config = plan.survey.config
        self._out = out
        self._trees = [walk(source.store, root, config) for root in source.paths]
        dataset = plan.survey.dataset
        self._samples = {*(sample.label for sample in dataset.labeled), *dataset.image_paths()}
        excluded = [tree.shown(path) for tree in self._trees for path in paths_of(tree.excluded)]
        gone = list(_dropped_files(plan))
        self._lists = ListWriter(names, [*gone, *excluded], out)
        self._renamed: dict[str, str | None] = dict.fromkeys(map(posixpath.basename, [*gone, *excluded]))
        for path, name in names.items():
            if posixpath.basename(path) != posixpath.basename(name):
                self._renamed[posixpath.basename(path)] = posixpath.basename(name)
        self._n_labels = len(plan.outputs)
        self._left_behind: list[str] = []
        self._outdated: list[str] = []
        self._class_files = {
            *dataset.class_lists,
            *(path for tree in self._trees for path in class_files_in(tree)),
        }
        self._missing_lines: dict[str | None, set[int | None]] = defaultdict(set)
        for finding in plan.remaining:
            self._missing_lines[finding.path].add(finding.line)
        self.list_names: list[str] = []
        """The names in the output of the lists that the config names."""
        self.trainer_name: str | None = None
        """That of the trainer's file, if it is one that lies in a dataset."""

    def write(self, folder: Path) -> None:
        files = {path: self._name(path) for tree in self._trees for path in self._side_files(tree)}
        for tree in self._trees:
            for path in find_lists(tree, self._config):
                files[path] = self._name(path)
                self.list_names.append(files[path])
        anchors = {}
        trainer = self._config.trainer
        if trainer and trainer.sources is None:
            places = self._places_of_splits()
            for place in places.values():
                if self._store.kind(place) == "file":
                    files[place] = self._name(place)
                    anchors[place] = "/" if trainer.habits.paths_from_working_directory else "./"
            files.pop(trainer.file, None)
            self._write_trainers_file(trainer.file, places, folder)
        for path, name in files.items():
            if not (folder / name).exists():
                self._copy(path, folder / name, name, anchors.get(path))

    def notes(self) -> list[str]:
        """Return what the user must know of the files that could not be brought up to date."""
        notes = []
        if self._left_behind:
            notes.append(f"Left behind, as true of the originals only: {listed(self._left_behind)}.")
        if self._outdated:
            notes.append(
                f"Copied as is, with names of files that were renamed or dropped: {listed(self._outdated)}."
            )
        return notes

    def _name(self, path: str) -> str:
        layout = self._plan.layout
        return layout.name(path) if layout.holds(path) else posixpath.basename(path)

    def _side_files(self, tree: Tree) -> Iterator[str]:
        """Yield the small text files. Those that are labels of another kind would no longer agree."""
        for folder, names in tree.having(_LISTS | _OTHERS).items():
            for name in names:
                path = join(folder, name)
                stem, extension = split_extension(name)
                is_own = name in (*FILE_NAMES, MANIFEST) or tree.shown(path) in self._samples
                is_for_a_sample = not self._lists.all_stems.isdisjoint(
                    [stem, core(stem), stem.rpartition("_")[0]]
                )
                if is_own or is_for_a_sample or name.startswith("."):
                    continue
                if extension not in _LISTS and (self._store.size(tree.shown(path)) or 0) > _LARGEST_OTHER:
                    continue
                head = decode_head(peek(tree, path, _PEEKED_BYTES)) if extension in ("json", "") else ""
                if "\0" not in head and not any(sign in head for sign in _SIGNS_OF_LABELS):
                    yield tree.shown(path)

    def _places_of_splits(self) -> dict[str, str]:
        """Return the folder or the list that each path in the trainer's file leads to."""
        trainer = self._config.trainer
        assert trainer
        splits = TrainerSplits(self._trees[0], trainer)
        return {split.source: place for split in trainer.splits if (place := splits.locate(split))}

    def _write_trainers_file(self, file: str, places: Mapping[str, str], folder: Path) -> None:
        name = posixpath.basename(file)
        relocation = Relocation(
            self._store.identity(self._out),
            {spelled: self._name(place) for spelled, place in places.items()},
            self._renamed,
            self._n_labels,
            self._plan.task.apply_config,
            self._plan.new_names,
        )
        texts = relocated(self._store, file, relocation)
        self.trainer_name = name
        for its_name, text in texts.items():
            (folder / its_name).write_text(text, "utf-8", "surrogateescape")

    def _copy(self, path: str, target: Path, name: str, anchor: str | None) -> None:
        try:
            content = read_limited(self._store, path, MAX_BYTES)
        except FileProblem as problem:
            raise ScanError(f"{path} {problem}, so nothing was written. `exclude` leaves it out.") from None
        new_content = self._brought_up_to_date(path, name, content, anchor)
        if new_content is None:
            self._left_behind.append(path)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(new_content)

    def _brought_up_to_date(self, path: str, name: str, content: bytes, anchor: str | None) -> bytes | None:
        """Return a file's content for the output, or None if it would mislead there."""
        plan = self._plan
        extension = split_extension(name)[1]
        text = decode_text(content)
        if path in self._class_files:
            return self._class_file(
                content, is_list_of_names=extension != "json" and not _COLUMNS.search(text)
            )
        if extension in _LISTS or anchor or name in self.list_names:
            dropped = plan.drops.places.get(path, ())
            new = self._lists.rewritten(text, name, dropped, self._missing_lines[path], anchor=anchor)
            return content if new == text else new.encode(errors="surrogateescape")
        if extension in _OF_TRAINERS and self._is_a_trainers(path, text):
            return None
        if not self._renamed.keys().isdisjoint(_FILE_NAME.findall(text)):
            self._outdated.append(name)
        return content

    def _class_file(self, content: bytes, *, is_list_of_names: bool) -> bytes | None:
        plan = self._plan
        if plan.new_names and is_list_of_names:
            return "".join(f"{name}\n" for name in plan.new_names).encode(errors="surrogateescape")
        if plan.new_names or (plan.task.apply_config and steps_of(self._config)):
            return None
        return content

    def _is_a_trainers(self, path: str, text: str) -> bool:
        try:
            return trainer_layer(self._store, path, text, named=False) is not None
        except ScanError:
            return False
