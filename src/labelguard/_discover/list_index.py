"""Finds the samples that an entry of a list names by their stem."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from labelguard._discover.folders import split_of
from labelguard._discover.list_tables import DELIMITERS, cells_of
from labelguard._discover.names import SAMPLE_EXTENSIONS, core, split_extension, stem_of
from labelguard._model.dataset import Sample
from labelguard._model.splits import Split, purpose_of


def sample_stem(path: str) -> str:
    """Return the name without its extension, if that is one of a sample's file."""
    name = path.rpartition("/")[2]
    stem, extension = split_extension(name)
    return stem if extension in SAMPLE_EXTENSIONS else name


class SampleIndex:
    """Samples by the stems of their files."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._by_stem: dict[str, list[tuple[str, Sample]]] = defaultdict(list)
        for sample in samples:
            for path in dict.fromkeys((sample.path, *sample.images)):
                for stem in {sample_stem(path), core(sample_stem(path)), stem_of(path)}:
                    self._by_stem[stem].append((path, sample))

    def has(self, name: str) -> bool:
        return sample_stem(name) in self._by_stem

    @cached_property
    def _splits_that_share_names(self) -> set[Split | None]:
        purposes = (
            {purpose_of(sample.split) for _, sample in its} - {None} for its in self._by_stem.values()
        )
        return set().union(*(its for its in purposes if len(its) > 1))

    def find(self, line: str, split: str | None, *, at_spaces: bool = True) -> tuple[str, list[Sample]]:
        """Return the name that a line gives, and its samples. Names may hold spaces, and lines columns."""
        readings = [line]
        for delimiter in f"{DELIMITERS} " if at_spaces else DELIMITERS:
            if delimiter in line or line[0] == '"':
                readings.append(cells_of(line, delimiter)[0] or line)
        for name in readings:
            if candidates := self._by_stem.get(sample_stem(name)):
                # Where each split counts from the start, a bare name means no other split's sample.
                if "/" not in name and purpose_of(split) in self._splits_that_share_names:
                    others = self._splits_that_share_names - {purpose_of(split)}
                    candidates = [one for one in candidates if purpose_of(one[1].split) not in others]
                return name, _closest(name, candidates, split) if candidates else []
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
    return list(dict.fromkeys(candidate[1] for candidate in candidates if score(candidate) == best))


def _has_other_roots(folders: list[str], path: str) -> bool:
    """Whether the entry's folder may be this file's under another name, and not another split's."""
    theirs, ours = split_of(folders[0]), split_of(posixpath.basename(posixpath.dirname(path)))
    return not (theirs and ours and theirs != ours)
