"""Sample lists, such as splits/train.txt: which samples need a label, and in which split they are."""

import csv
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import ScanError
from labelguard._base.text import decode_text
from labelguard._discover.folders import split_of
from labelguard._discover.names import SAMPLE_EXTENSIONS, core, split_extension, stem_of
from labelguard._discover.patterns import compile_pattern, is_pattern
from labelguard._discover.samples import listed_twice
from labelguard._discover.tree import Tree, is_under, paths_of
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, MissingLabel, Sample
from labelguard._model.flaws import Flaw, missing_file
from labelguard._storage import FileProblem, Store, join, read_limited

MAX_BYTES = 512 << 20
_HEADING = re.compile(r"(?:(?:image|img|mask|label|file|sample|name|path|id|stem|split)s?[\W_]*)+", re.I)


def read_lines(store: Store, path: str) -> Iterator[tuple[int, str]]:
    """Yield the lines that say something, with their numbers."""
    text = decode_text(read_limited(store, path, MAX_BYTES))
    for number, line in enumerate(text.split("\n"), 1):
        line = line.replace("\\", "/").strip().strip("\u200b")
        if line.strip(",;") and not line.startswith("#"):
            yield number, line


def find_lists(tree: Tree, config: Config) -> list[str]:
    """Return the files that `lists` names."""
    found = []
    for spelled in config.lists:
        if is_pattern(spelled):
            pattern = compile_pattern(spelled)
            matches = [tree.shown(path) for path in paths_of(tree.files) if pattern.fullmatch(path)]
        else:
            places = [tree.shown(spelled), join(posixpath.dirname(config.file or ""), spelled), spelled]
            existing = [path for path in map(tree.store.resolve, places) if tree.store.kind(path) == "file"]
            matches = existing[:1]
        if not matches:
            raise ScanError(f"`lists` names `{spelled}`, which is no file under {tree.root}.")
        found += matches
    return found


class Lists:
    """The entries of some sample lists, matched with the samples under the folder `scope`."""

    def __init__(
        self, dataset: Dataset, paths: Sequence[str], tree: Tree, config: Config, scope: str = ""
    ) -> None:
        self._dataset = dataset
        self._config = config
        self._folder = tree.shown(scope) if scope else ""
        self._excluded = {
            core(split_extension(name)[0]) for names in tree.excluded.values() for name in names
        }
        self._splits: dict[str, str] = {}
        self._first_listed_in: dict[str, str] = {}
        self._needed: set[str] = set()
        self.flaws: list[Flaw] = []
        self.entries = 0
        if not paths:
            return
        index = _Index([sample for sample in dataset.samples if is_under(sample.path, self._folder)])
        # A list that joins two splits must not name the split of its samples.
        for path in sorted(paths, key=lambda path: "trainval" in stem_of(path)):
            try:
                self._match(path, list(read_lines(tree.store, path)), index)
            except FileProblem as problem:
                self.flaws.append(Flaw(path, str(problem), rule="unreadable"))

    def _match(self, path: str, lines: list[tuple[int, str]], index: "_Index") -> None:
        split = split_of(stem_of(path), self._config.unlabeled_splits)
        self.entries += len(lines)
        for position, (number, line) in enumerate(lines):
            name, found = index.find(line, split)
            for sample in found:
                self._note(sample, split)
            if any(sample.orphan for sample in found):
                self.flaws.append(missing_file(path, name, f"names {name}, which has no image", number))
            is_heading = position == 0 and _HEADING.fullmatch(line)
            if found or is_heading or self._config.is_unlabeled(split) or core(_stem(name)) in self._excluded:
                continue
            self.flaws.append(missing_file(path, name, f"names {name}, which is not in the dataset", number))

    def _note(self, sample: Sample, split: str | None) -> None:
        """Record that a list of this split names the sample."""
        if not self._config.is_unlabeled(split):
            self._needed.add(sample.path)
        if split is None:
            return
        self._splits.setdefault(sample.path, split)
        if split != "trainval" and self._first_listed_in.setdefault(sample.path, split) != split:
            image = sample.images[0] if sample.images else sample.label
            self.flaws.append(listed_twice(image, self._first_listed_in[sample.path], split))

    def apply(self) -> Dataset:
        """Return the dataset with the lists' splits and flaws, in which only listed images need a label."""
        dataset = self._dataset.with_flaws(self.flaws)
        if not self.entries:
            return dataset
        samples = []
        for sample in dataset.samples:
            if sample.split is None and sample.path in self._splits:
                sample = replace_fields(sample, split=self._splits[sample.path])
            if not sample.label and is_under(sample.path, self._folder):
                meaning = MissingLabel.ERROR if sample.path in self._needed else MissingLabel.ALLOWED
                sample = replace_fields(sample, missing_label=meaning)
            samples.append(sample)
        return replace(dataset, samples=samples)


def _stem(path: str) -> str:
    name = path.rpartition("/")[2]
    stem, extension = split_extension(name)
    return stem if extension in SAMPLE_EXTENSIONS else name


class _Index:
    """Samples by the stems of their files."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._by_stem: dict[str, list[tuple[str, Sample]]] = defaultdict(list)
        for sample in samples:
            for path in dict.fromkeys((sample.path, *sample.images)):
                for stem in {_stem(path), core(_stem(path))}:
                    self._by_stem[stem].append((path, sample))

    def find(self, line: str, split: str | None) -> tuple[str, list[Sample]]:
        """Return the name that a line gives, and its samples. Names may hold spaces, and lines columns."""
        readings = [line]
        for delimiter in "\t;, ":
            if delimiter in line or line[0] == '"':
                readings.append(next(csv.reader([line[:4096]], delimiter=delimiter))[0].strip() or line)
        for name in readings:
            if candidates := self._by_stem.get(_stem(name)):
                return name, _closest(name, candidates, split)
        return readings[min(1, len(readings) - 1)][:200], []


def _closest(name: str, candidates: list[tuple[str, Sample]], split: str | None) -> list[Sample]:
    """Return the candidates whose folders end most like the name's.

    Lists keep the paths of the machine that wrote them, so the start of a path says nothing.
    """
    folders = [folder for folder in name.split("/")[:-1] if folder != "."][::-1]

    def score(candidate: tuple[str, Sample]) -> tuple[int, bool]:
        path, sample = candidate
        return len(posixpath.commonprefix([folders, path.split("/")[-2::-1]])), sample.split == split

    best = max(map(score, candidates))
    if folders and not best[0] and not any(_has_other_roots(folders, path) for path, _ in candidates):
        return []
    return [candidate[1] for candidate in candidates if score(candidate) == best]


def _has_other_roots(folders: list[str], path: str) -> bool:
    """Whether the entry's folder may be this file's under another name, and not another split's."""
    theirs, ours = split_of(folders[0]), split_of(posixpath.basename(posixpath.dirname(path)))
    return not (theirs and ours and theirs != ours)
