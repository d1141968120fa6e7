"""Finds the side files in the output that still name what has changed."""

import posixpath
import re
from collections.abc import Collection, Mapping
from functools import cached_property

from labelguard._discover.folders import split_of
from labelguard._discover.names import SAMPLE_EXTENSIONS, core, split_extension, stem_of
from labelguard._fix.plan import Plan

_WORD = re.compile(r"""[^\s/\\"',;\[\]]+""")
_CELL = re.compile(r"""[^\t\r\n"',;]+""")


class StaleNames:
    """The names of files and classes that no longer hold in the output of one origin."""

    def __init__(self, plan: Plan, fates: Mapping[str, str | None], left_behind: Collection[str]) -> None:
        self._plan = plan
        lost = [path for path in left_behind if split_extension(path)[1] in SAMPLE_EXTENSIONS]
        self._fates = {**dict.fromkeys(lost), **fates}

    def files_are_in(self, name: str, text: str) -> bool:
        """True if the text of the side file `name` speaks of a file that is renamed or gone."""
        if not self._file_names:
            return False
        words = set(_WORD.findall(text))
        # Anywhere else, a sample's bare name may be any number or word.
        is_of_splits = split_of(stem_of(name)) or re.search("split|fold", name, re.IGNORECASE)
        return bool(words & self._file_names or (is_of_splits and words & self._gone_samples))

    def classes_are_in(self, text: str) -> bool:
        """True if a table has a cell with a class that has another name or id now."""
        old_names = self._plan.outdated_names
        return bool(old_names) and any(cell.strip() in old_names for cell in _CELL.findall(text))

    @cached_property
    def _file_names(self) -> set[str]:
        names = (
            (posixpath.basename(path), posixpath.basename(name or "")) for path, name in self._fates.items()
        )
        return {old for old, new in names if old != new}

    @cached_property
    def _gone_samples(self) -> set[str]:
        gone = {stem_of(path) for path, name in self._fates.items() if name is None}
        kept = {stem_of(path) for path, name in self._fates.items() if name is not None}
        return {*gone, *map(core, gone)} - {*kept, *map(core, kept)}
