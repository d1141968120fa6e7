"""Chooses among the trainers' files under PATH, by the data that each leads to."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from msgspec import Struct, structs

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted, listed
from labelguard._config.command_lines import CommandLines
from labelguard._config.layers import Layer
from labelguard._config.loading import FILE_NAME, OwnFile, suits
from labelguard._config.trainers import USUAL_NAMES, read_found
from labelguard._discover.folder_index import FolderIndex
from labelguard._discover.label_paths import LabelPaths, dataset_folder
from labelguard._discover.names import PICTURE_EXTENSIONS, SAMPLE_EXTENSIONS, stems_of, without_label_suffix
from labelguard._discover.run_outputs import output_folders
from labelguard._discover.selection import select
from labelguard._discover.splits import TrainerSplits
from labelguard._discover.tree import Files, Tree, count, is_under
from labelguard._formats.choosing import EXAMPLE_RATIO, choose
from labelguard._formats.claims import Strength
from labelguard._model.config import Config
from labelguard._model.label_formats import MASKS
from labelguard._model.trainer import Trainer
from labelguard._storage import Storage, join

_PARALLEL_DOWNLOADS = 16
_RECORDS_OF_RUNS = frozenset(["runs", "wandb", "mlruns"])


class _Candidate(Struct):
    """A trainer's file, and the data under PATH that it leads to."""

    file: str
    layer: Layer | ScanError
    folders: set[str]
    """Those of its images and labels, relative to PATH."""
    size: int
    """The number of its images."""
    home: str
    """The folder of its dataset, as reports show it."""
    is_whole: bool = True
    """Every split that training needs is there."""

    @property
    def has_usual_name(self) -> bool:
        return posixpath.basename(self.file) in USUAL_NAMES

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.file) or "."

    @property
    def n_classes(self) -> int:
        return self.class_map.get("n_classes") or len(self.class_map.get("classes", ()))

    @property
    def class_map(self) -> dict[str, Any]:
        """The settings that do not say where the data is. Those of a broken file are like no other's."""
        if isinstance(self.layer, ScanError):
            return {"error": self.layer}
        return {key: value for key, value in self.layer.values.items() if key not in ("root", "trainer")}


def choose_file(tree: Tree, files: Sequence[str], commands: CommandLines, config: Config) -> OwnFile:
    """Return the trainer's file for the data under the root. Raise ScanError if the user must choose."""
    root, search = tree.root, _Search(tree, config)
    candidates = search.candidates(files)
    if not candidates:
        return OwnFile()
    best, *others = candidates
    names = listed([one.file for one in candidates], 3)
    if any(one.class_map != best.class_map for one in others):
        if not config.n_classes:
            raise ScanError(_question(root, candidates, commands))
        return OwnFile(notes=(f"not used, because their classes differ: {names}",))
    notes: list[str] = []
    if best.folder != root:
        unrelated, has_masks = search.other_samples(candidates)
        if EXAMPLE_RATIO * unrelated > sum({frozenset(one.folders): one.size for one in candidates}.values()):
            note = (
                f"{best.file} is not used: it describes {counted(best.size, 'image')}, and {unrelated:,} "
                f"others have labels. To check those {best.size:,} alone: {_command(best, commands)}"
            )
            return OwnFile(notes=(note,))
        if has_masks and best.class_map.get("label_format") != MASKS.name:
            notes.append(f"there are {MASKS.name} too: --label-format {MASKS.name} checks those")
        if tree.store.kind(file := join(best.folder, FILE_NAME)):
            notes.append(f"{file} is not used, because PATH is not {best.folder}")
    if isinstance(best.layer, ScanError):
        raise best.layer
    if not all(one.folders <= best.folders for one in others):
        notes.append(f"{names} have the same classes. A file's splits are checked when --config names it")
        return OwnFile(best.file, Layer(best.class_map, best.layer.places), tuple(notes))
    if others:
        notes.append(
            f"not used, because it is a copy of {best.file}: {listed([one.file for one in others], 3)}"
        )
    # The user's own class map is meant for all under PATH, and the file's only for its own dataset.
    extent = best.folder if is_under(best.home, best.folder) else best.home
    if not config.n_classes and root not in (best.folder, extent):
        best.layer.values["trainer"] = structs.replace(best.layer.values["trainer"], extent=extent)
    return OwnFile(best.file, best.layer, tuple(notes))


def _question(root: str, candidates: Sequence[_Candidate], commands: CommandLines) -> str:
    lines = [f"{len(candidates)} files under {root} give different classes. Which one do you train with?"]
    for one in candidates:
        lines += [f"  # {one.file}: {counted(one.size, 'image')}", f"  {_command(one, commands)}"]
    return "\n".join(lines)


def _command(candidate: _Candidate, commands: CommandLines) -> str:
    """Return the command for this file's dataset alone."""
    is_found_there = candidate.has_usual_name and candidate.folder == candidate.home
    named = commands.config if is_found_there else candidate.file
    return replace(commands, paths=[candidate.home], config=named).check()


class _Search:
    """One search of a tree."""

    def __init__(self, tree: Tree, config: Config) -> None:
        self._tree = tree
        self._config = config

    @cached_property
    def _index(self) -> FolderIndex:
        return FolderIndex(self._tree)

    @cached_property
    def _pictures(self) -> Files:
        return self._tree.having(SAMPLE_EXTENSIONS)

    def candidates(self, files: Sequence[str]) -> list[_Candidate]:
        """Return those of the files that lead to data under PATH, the one to prefer first."""
        read = self._read(files)
        found = [one for file, layer in read.items() if (one := self._candidate(file, layer))]
        found = [one for one in found if one.size and not self._is_record(one) and self._is_selected(one)]
        return self._ranked(found or list(self._lying_with_labels(read)))

    def _ranked(self, found: list[_Candidate]) -> list[_Candidate]:
        """Return the candidates that no other one settles, the one to prefer first."""
        found = [one for one in found if one.is_whole or not any(_is_part_of(one, other) for other in found)]
        # As in PATH itself, a usual name settles it among the files of one folder.
        settled = {one.folder: one for one in found if one.has_usual_name}
        found = [one for one in found if one.has_usual_name or not _within(one, settled.get(one.folder))]
        found = [one for one in found if one.folder == self._tree.root] or found
        return sorted(found, key=lambda one: (-one.size, one.folder != one.home, not one.has_usual_name))

    def _read(self, files: Sequence[str]) -> dict[str, Layer | ScanError]:
        """Return the settings of each trainer's file that suits the config, or why it cannot be read."""
        store = self._tree.store
        read = partial(_settings_or_error, store)
        if store.is_remote:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(_PARALLEL_DOWNLOADS) as pool:
                layers = list(pool.map(read, files))
        else:
            layers = list(map(read, files))
        return {
            file: layer
            for file, layer in zip(files, layers)
            if isinstance(layer, ScanError) or (layer and suits(layer, self._config))
        }

    def _candidate(self, file: str, layer: Layer | ScanError) -> _Candidate | None:
        if isinstance(layer, ScanError):
            return self._for_its_folder(file, layer)
        tree, trainer, base = self._tree, layer.values["trainer"], layer.values["root"]
        # Trainers ship files for public datasets, whose splits are named like everyone's.
        if trainer.can_download and any(flaw.rule == "stale-path" for flaw in trainer.flaws):
            return None
        # An empty tree at the file's own base keeps it from borrowing PATH's folders, or seeking near misses.
        splits = TrainerSplits(Tree(tree.store, base, {}), trainer)
        try:
            sizes = self._images_by_folder(splits, trainer, base)
        except ScanError:
            # In a bucket, the user may have no right to look where a stranger's file points.
            return None
        if not sizes:
            return None
        if trainer.cases:
            home, folders = base, _below(tree.relative(base), tree.files)
        else:
            home = dataset_folder(map(tree.shown, sizes), trainer.habits)
            paths = LabelPaths(tree, self._index, trainer.habits)
            labels = (paths.sought(tree.shown(join(folder, "x.jpg"))) for folder in sizes)
            folders = [*sizes, *(tree.relative(posixpath.dirname(label)) for label in labels)]
        home = home if tree.holds(home) else tree.root
        is_whole = all(flaw.rule != "missing-file" for flaw in splits.flaws)
        return _Candidate(file, layer, set(folders), sum(sizes.values()), home, is_whole)

    def _images_by_folder(self, splits: TrainerSplits, trainer: Trainer, base: str) -> dict[str, int]:
        """Return how many images the file leads to in each folder under PATH."""
        tree = self._tree
        places = {place: split for split in trainer.splits if (place := splits.locate(split))}
        folders = [place for place in places if tree.store.kind(place) == "folder"]
        sizes: dict[str, int] = {}
        for place in places.keys() - folders:
            for _, image in splits.listed(places[place], place, self._index):
                folder = image.rpartition("/")[0] or "."
                sizes[folder] = sizes.get(folder, 0) + 1
        if trainer.cases:
            cases = [posixpath.dirname(label) for label, _ in trainer.cases.listed] or ["labelsTr"]
            folders += [tree.store.resolve(join(base, folder)) for folder in set(cases)]
        sizes = {tree.relative(folder): size for folder, size in sizes.items() if tree.holds(folder)}
        for top in filter(tree.holds, folders):
            sizes |= {one: len(self._pictures[one]) for one in _below(tree.relative(top), self._pictures)}
        return sizes

    def _lying_with_labels(self, read: dict[str, Layer | ScanError]) -> Iterator[_Candidate]:
        """Yield the files of a usual name that lead nowhere, and that lie in a folder with labels."""
        for file, layer in read.items():
            is_usual = posixpath.basename(file) in USUAL_NAMES
            if is_usual and isinstance(layer, Layer) and (one := self._for_its_folder(file, layer)):
                yield one

    def _for_its_folder(self, file: str, layer: Layer | ScanError) -> _Candidate | None:
        """Return the file as one that speaks for the labels in its folder, if there are any."""
        home = posixpath.dirname(file)
        folders = _below(self._tree.relative(home), self._tree.files)
        config = self._config
        if isinstance(layer, Layer):
            config = replace(config, label_format=layer.values["label_format"])
        size = count(self._labeled(folders, config)[0])
        return _Candidate(file, layer, set(folders), size, home) if size else None

    def _is_record(self, candidate: _Candidate) -> bool:
        """True for a copy that a training run has kept, away from the data."""
        names = self._tree.relative(candidate.folder).split("/")
        return not _RECORDS_OF_RUNS.isdisjoint(names) and not is_under(candidate.home, candidate.folder)

    def _is_selected(self, candidate: _Candidate) -> bool:
        """False if the setting `labels` names none of its files."""
        named = select("labels", self._config, self._tree, self._tree.files)
        return named is None or not candidate.folders.isdisjoint(named.files)

    def other_samples(self, candidates: Sequence[_Candidate]) -> tuple[int, bool]:
        """Return how many samples have labels that no candidate leads to, and whether those are masks."""
        taken = set().union(*(one.folders for one in candidates))
        others, are_masks = self._labeled(self._tree.files.keys() - taken, self._config)
        # The user's own class map may be meant for other labels of the same images.
        is_for_others = self._config.n_classes not in (None, candidates[0].n_classes)
        if is_for_others or EXAMPLE_RATIO * count(others) <= candidates[0].size:
            return count(others), are_masks
        # Otherwise those are what the trainer's labels were made from.
        known = {stem for folder in taken for stem in stems_of(self._pictures.get(folder, []))}
        stems = (stem for names in others.values() for stem in stems_of(names))
        return sum(known.isdisjoint([stem, without_label_suffix(stem)]) for stem in stems), are_masks

    def _labeled(self, folders: Iterable[str], config: Config) -> tuple[Files, bool]:
        """Return a file for each sample with a label in these folders, and whether the labels are masks."""
        tree = self._tree
        outputs = output_folders(tree)
        kept = sorted(folder for folder in folders if not any(is_under(folder, top) for top in outputs))
        part = Tree(tree.store, tree.root, {folder: tree.files[folder] for folder in kept})
        # It fails where two formats tie, and then there are labels too.
        with suppress(ScanError):
            winner = choose(part, config)
            if winner.claim.strength <= Strength.LAST_RESORT:
                return {}, False
            if winner.label_format.per_image:
                return winner.claim.files, winner.label_format.unit == "pixel"
        return part.having(PICTURE_EXTENSIONS), False


def _below(top: str, files: Files) -> list[str]:
    return [folder for folder in files if is_under(folder, top)]


def _within(candidate: _Candidate, other: _Candidate | None) -> bool:
    return other is not None and candidate.folders <= other.folders


def _is_part_of(candidate: _Candidate, other: _Candidate) -> bool:
    return other.is_whole and candidate.folders < other.folders


def _settings_or_error(store: Storage, file: str) -> Layer | ScanError | None:
    try:
        return read_found(store, file)
    except ScanError as error:
        return error
