"""Finds the sample that each decision is about."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from labelguard._base.wording import did_you_mean, listed
from labelguard._discover.names import endings
from labelguard._fix.decisions.table import REPAIR, Row
from labelguard._fix.planning.output_names import absolute
from labelguard._model.dataset import Sample
from labelguard._survey import Survey


class Target(NamedTuple):
    """A sample, or one image of a label of many."""

    sample: Sample
    image: str = ""
    """Empty unless the label has many."""
    image_name: str = ""
    """The name that the label gives that image."""

    @property
    def path(self) -> str:
        return self.image or self.sample.path

    @property
    def key(self) -> tuple[str, str]:
        return self.sample.path, self.image


class Decision(NamedTuple):
    row: Row
    target: Target


def match_rows(rows: Sequence[Row], surveys: Sequence[Survey]) -> list[list[Decision]]:
    """Return the decisions about each survey's samples, or raise ScanError."""
    if not rows:
        return [[] for _ in surveys]
    index = _Index(surveys)
    decisions: dict[tuple[str, str], Decision] = {}
    for row in rows:
        for target in index.targets_of(row):
            if row.verdict == REPAIR and not target.sample.label:
                raise row.refusal(f"{target.path} has no label to repair.")
            first = decisions.setdefault(target.key, Decision(row, target)).row
            if (first.verdict, first.map) != (row.verdict, row.map):
                raise row.refusal(f"line {first.line} has another decision about {target.path}. Remove one.")
    paths = ({sample.path for sample in survey.dataset.samples} for survey in surveys)
    return [[one for one in decisions.values() if one.target.sample.path in its] for its in paths]


class _Index:
    """The samples, by each way to spell one of their files."""

    def __init__(self, surveys: Sequence[Survey]) -> None:
        self._of_many: set[str] = set()
        self._by_path: dict[str, list[Target]] = defaultdict(list)
        for survey in surveys:
            for sample in survey.dataset.samples:
                if sample.label and not survey.config.traits.per_image:
                    self._of_many.add(absolute(sample.label))
                    for image, name in zip(sample.images, sample.image_names):
                        self._by_path[image].append(Target(sample, image, name))
                else:
                    for path in dict.fromkeys([sample.path, *sample.images]):
                        self._by_path[path].append(Target(sample))

    def targets_of(self, row: Row) -> list[Target]:
        paths = [row.path] if row.path in self._by_path else self._paths_like(row.path)
        if len(paths) > 1:
            raise row.refusal(f"{row.path} could be {listed(paths, 3)}. Give the whole path.")
        if not paths and absolute(_tidied(row.path)) in self._of_many:
            raise row.refusal(f"{row.path} holds the labels of many images. Name the image.")
        if not paths:
            folder = posixpath.dirname(_tidied(row.path))
            hint = did_you_mean(row.path, [path for path in self._by_path if path.startswith(folder)])
            raise row.refusal(f"{row.path} is no label or image of this dataset.{hint}")
        targets = self._by_path[paths[0]]
        if len(targets) > 1 and not targets[0].image:
            labels = listed([target.path for target in targets], 3)
            raise row.refusal(f"{row.path} has several labels ({labels}). Name the label.")
        return targets

    def _paths_like(self, written: str) -> list[str]:
        """Return the files that a path may mean: from here, through a link, or from another folder."""
        path = _tidied(written)
        real = os.path.realpath(os.path.expanduser(path))
        # The surest reading comes first. An ending must include the dataset's folder.
        keys = [_key("whole", absolute(path)), _key("whole", absolute(real)), _key("below", path)]
        keys += [_key("ending", ending) for ending in endings(path)]
        return next((list(self._by_spelling[key]) for key in keys if key in self._by_spelling), [])

    @cached_property
    def _by_spelling(self) -> dict[tuple[str, str], dict[str, None]]:
        found: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        roots = {target.sample.root for targets in self._by_path.values() for target in targets}
        places = {root: (absolute(root), absolute(os.path.realpath(root))) for root in roots}
        for path, targets in self._by_path.items():
            whole = absolute(path)
            found[_key("whole", whole)][path] = None
            for target in targets:
                root, real_root = places[target.sample.root]
                if target.image_name:
                    found[_key("below", _tidied(target.image_name))][path] = None
                if whole.startswith(f"{root}/"):
                    below = whole.removeprefix(f"{root}/")
                    found[_key("whole", f"{real_root}/{below}")][path] = None
                    found[_key("below", below)][path] = None
                    found[_key("ending", f"{posixpath.basename(root)}/{below}")][path] = None
        return found


def _key(kind: str, path: str) -> tuple[str, str]:
    """macOS encodes accents in another way than most editors do."""
    return kind, unicodedata.normalize("NFC", path)


def _tidied(path: str) -> str:
    path = path.replace("\\", "/")
    return path if "://" in path else posixpath.normpath(path)
