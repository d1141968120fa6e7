"""Sample lists, such as splits/train.txt: which samples need a label, and in which split they are."""

import csv
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from labelguard._base.errors import ScanError
from labelguard._base.text import decode_text
from labelguard._discover.folders import split_of
from labelguard._discover.names import SAMPLE_EXTENSIONS, core, split_extension, stem_of
from labelguard._discover.patterns import compile_pattern, is_pattern
from labelguard._discover.tree import Tree, is_under
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, LoneImage, MissingFile, Sample
from labelguard._storage import FileProblem, Store, join, read_limited

MAX_BYTES = 512 << 20
_HEADING = re.compile(r"(?:(?:image|img|mask|label|file|sample|name|path|id|stem|split)s?[\W_]*)+", re.I)

_Sample = Sample | LoneImage


def is_unlabeled(split: str | None, config: Config) -> bool:
    return split is not None and split.lower() in map(str.lower, config.unlabeled_splits)


def read_lines(store: Store, path: str) -> Iterator[tuple[int, str]]:
    """The lines that say something, with their numbers."""
    text = decode_text(read_limited(store, path, MAX_BYTES))
    for number, line in enumerate(text.split("\n"), 1):
        line = line.replace("\\", "/").strip().strip("\u200b")
        if line.strip(",;") and not line.startswith("#"):
            yield number, line


def find_lists(tree: Tree, config: Config) -> list[str]:
    found = []
    for spelled in config.lists:
        if is_pattern(spelled):
            pattern = compile_pattern(spelled)
            paths = (join(folder, name) for folder, names in tree.files.items() for name in names)
            matches = [tree.shown(path) for path in paths if pattern.fullmatch(path)]
        else:
            places = [tree.shown(spelled), join(posixpath.dirname(config.file or ""), spelled), spelled]
            matches = [path for path in map(tree.store.resolve, places) if tree.store.kind(path) == "file"][
                :1
            ]
        if not matches:
            raise ScanError(f"`lists` names `{spelled}`, which is no file under {tree.root}.")
        found += matches
    return found


def apply_lists(dataset: Dataset, lists: Sequence[str], tree: Tree, config: Config, scope: str = "") -> int:
    """Let only the listed samples under `scope` need a label. Returns the number of entries."""
    folder = tree.shown(scope) if scope else ""
    samples: list[_Sample] = [*dataset.labels, *dataset.lone_images]
    index = _Index([sample for sample in samples if is_under(sample.path, folder)])
    excluded = {core(split_extension(name)[0]) for names in tree.excluded.values() for name in names}
    needed: set[str] = set()
    listed_in: dict[str, str] = {}
    entries = 0
    # A list that joins two splits must not name the split of its samples.
    for path in sorted(lists, key=lambda path: "trainval" in path):
        split = split_of(stem_of(path), config.unlabeled_splits)
        try:
            lines = list(read_lines(tree.store, path))
        except FileProblem as problem:
            dataset.unlistable[path] = str(problem)
            continue
        entries += len(lines)
        for position, (number, line) in enumerate(lines):
            name, found = index.find(line, split)
            for sample in found:
                sample.split = sample.split or split
                if split and split != "trainval" and listed_in.setdefault(sample.path, split) != split:
                    shown = sample.images[0] if isinstance(sample, Sample) and sample.images else sample.path
                    dataset.relisted[shown] = (listed_in[sample.path], split)
                if not is_unlabeled(split, config):
                    needed.add(sample.path)
            if any(isinstance(sample, Sample) and sample.orphan for sample in found):
                dataset.missing.append(MissingFile(path, number, name, f"names {name}, which has no image"))
            elif not (
                found
                or is_unlabeled(split, config)
                or core(_stem(name)) in excluded
                or (position == 0 and _HEADING.fullmatch(line))
            ):
                dataset.missing.append(
                    MissingFile(path, number, name, f"names {name}, which is not in the dataset")
                )
    if entries:
        for image in dataset.lone_images:
            if is_under(image.path, folder):
                image.needs_label = image.path in needed
    return entries


def _stem(path: str) -> str:
    name = path.rpartition("/")[2]
    stem, extension = split_extension(name)
    return stem if extension in SAMPLE_EXTENSIONS else name


class _Index:
    def __init__(self, samples: Sequence[_Sample]) -> None:
        self._by_stem: dict[str, list[tuple[str, _Sample]]] = defaultdict(list)
        for sample in samples:
            for path in (sample.path, *(sample.images if isinstance(sample, Sample) else ())):
                for stem in {_stem(path), core(_stem(path))}:
                    self._by_stem[stem].append((path, sample))

    def find(self, line: str, split: str | None) -> tuple[str, list[_Sample]]:
        """The name that the line gives, and its samples. Names may hold spaces, and lines several columns."""
        readings = [line]
        for delimiter in "\t;, ":
            if delimiter in line or line[0] == '"':
                readings.append(next(csv.reader([line[:4096]], delimiter=delimiter))[0].strip() or line)
        for name in readings:
            if candidates := self._by_stem.get(_stem(name)):
                return name, _closest(name, candidates, split)
        return readings[min(1, len(readings) - 1)][:200], []


def _closest(name: str, candidates: list[tuple[str, _Sample]], split: str | None) -> list[_Sample]:
    """Lists keep paths of the machine that wrote them, so the longest shared run of folders decides."""
    folders = [folder for folder in name.split("/")[:-1] if folder != "."][::-1]

    def score(candidate: tuple[str, _Sample]) -> tuple[int, bool]:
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
