"""Finds the side files in the output that still name what has changed."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from labelguard._discover.folders import split_of
from labelguard._discover.names import SAMPLE_EXTENSIONS, core, split_extension, stem_of
from labelguard._fix.plan import Plan
from labelguard._fix.writing.contents import Contents
from labelguard._fix.writing.left_behind import LISTS

_WORD = re.compile(r"""[^\s/\\"',;\[\]]+""")
_CELL = re.compile(r"""[^\t\r\n"',;]+""")


def note_old_files(contents: Contents, copies: Sequence[str], fates: Mapping[str, str | None]) -> None:
    """Note the copies that speak of a file which is renamed or gone."""
    lost = [path for path in contents.left_behind if split_extension(path)[1] in SAMPLE_EXTENSIONS]
    fates = {**dict.fromkeys(lost), **fates}
    names = ((posixpath.basename(path), posixpath.basename(name or "")) for path, name in fates.items())
    old_names = {old for old, new in names if old != new}
    gone = {stem_of(path) for path, name in fates.items() if name is None}
    kept = {stem_of(path) for path, name in fates.items() if name is not None} if gone else set()
    gone_samples = {*gone, *map(core, gone)} - {*kept, *map(core, kept)}
    for name in copies if old_names else ():
        words = set(_WORD.findall((contents.folder / name).read_text("utf-8", "replace")))
        # Anywhere else, a sample's bare name may be any number or word.
        is_of_splits = split_of(stem_of(name)) or re.search("split|fold", name, re.IGNORECASE)
        if words & old_names or (is_of_splits and words & gone_samples):
            contents.outdated.append(name)


def note_old_classes(contents: Contents, names: Sequence[str], plan: Plan) -> None:
    """Note the tables that have a cell with a class whose name or id has changed."""
    for name in names:
        if split_extension(name)[1] in LISTS and plan.outdated_names:
            cells = _CELL.findall((contents.folder / name).read_text("utf-8", "replace"))
            if any(cell.strip() in plan.outdated_names for cell in cells):
                contents.with_old_classes.append(name)
