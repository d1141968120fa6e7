"""Proves that each list names the samples that it did, less those that are gone."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import zip_longest

from labelguard._discover.list_files import read_list
from labelguard._discover.names import core, stem_of
from labelguard._fix.plan import Plan, WholePlan
from labelguard._storage import join

_SEPARATORS = re.compile(r"""[\s,;|"']+""")
_WORD = re.compile(r"[^\W_]+")

_Rows = dict[int, tuple[str, tuple[str, ...]]]
"""By its number: each line, and the files that it leads to exactly."""


def list_differences(whole: WholePlan, out: str, lists: Mapping[str, str]) -> Iterator[str]:
    """Yield what is wrong with the lists. `lists` has the name of each in the output."""
    if not lists:
        return
    fates = _fates(whole, out)
    new_files = {place for place in fates.values() if place}
    gone_words = {word for place, new in fates.items() if new is None for word in _words_for(place)}
    for plan in whole.plans:
        for path, name in lists.items():
            root = next((root for root in plan.survey.dataset.roots if _lies_in(path, root)), None)
            if root is None:
                continue
            before = _rows(whole, path, root, fates)
            after = _rows(whole, join(out, name), join(out, whole.layout.name(root)), new_files)
            if difference := _difference(plan, path, before, after, fates, gone_words):
                yield f"{path} {difference}"


def _difference(
    plan: Plan, path: str, before: _Rows, after: _Rows, fates: Mapping[str, str | None], gone_words: set[str]
) -> str | None:
    expected = [tuple(fates[file] or "" for file in row) for _, row in before.values() if row]
    remaining = iter(row for _, row in after.values())
    # Rows with the paths of another machine may come between.
    if not all(row in remaining for row in expected if all(row)):
        return "would no longer name the same files"
    most = len(before) - sum(not all(row) for row in expected)
    fewest = most - _others_that_may_go(before, plan.drops.places.get(path, ()), fates, gone_words)
    is_emptied = before and not after
    if is_emptied and (plan.drops.places.get(path) or not plan.config.exclude):
        return "would be empty, because --drop leaves out all that it names"
    # What `exclude` names is in no scan, so its rows cannot be told.
    if plan.config.exclude and len(after) <= most:
        return None
    if not fewest <= len(after) <= most:
        return f"has {len(before):,} rows, and would have {len(after):,}"
    return None


def _others_that_may_go(
    rows: _Rows, dropped: Collection[object], fates: Mapping[str, str | None], gone_words: set[str]
) -> int:
    """Count the rows that lead to no dropped file, but are dropped themselves or have a word of one."""
    return sum(
        number in dropped or (not row and not gone_words.isdisjoint(_WORD.findall(line)))
        for number, (line, row) in rows.items()
        if all(map(fates.get, row))
    )


def _fates(whole: WholePlan, out: str) -> dict[str, str | None]:
    """Return where each sample's files are in the output, or None for those that are dropped."""
    fates: dict[str, str | None] = {}
    for plan in whole.plans:
        names = {output.replaces: output.name for output in plan.outputs}
        for sample in plan.survey.dataset.samples:
            gone = plan.drops.image_names.get(sample.label, ())
            for image, its_name in zip_longest(sample.images, sample.image_names):
                if sample.path not in plan.drops.files and its_name not in gone:
                    fates[_place(image)] = _place(join(out, plan.layout.name(image)))
                else:
                    fates.setdefault(_place(image), None)
            if sample.label:
                name = names.get(sample.label)
                fates[_place(sample.label)] = _place(join(out, name)) if name else None
    return fates


def _place(path: str) -> str:
    return path if "://" in path else os.path.abspath(path).replace(os.sep, "/")


def _lies_in(path: str, root: str) -> bool:
    return _place(path).startswith(_place(root) + "/")


def _words_for(place: str) -> list[str]:
    """Return the words of which a row that names the file must hold one."""
    stem = stem_of(place)
    return _WORD.findall(f"{stem} {core(stem)} {posixpath.basename(posixpath.dirname(place))}")


def _rows(whole: WholePlan, path: str, root: str, files: Collection[str]) -> _Rows:
    """Return by its number each line, with the files that it leads to from the list, the root or here."""
    bases: Sequence[str] = [posixpath.dirname(_place(path)), _place(root), _place(".")]
    rows = {}
    for number, line in read_list(whole.source.store, path).lines:
        reached = []
        for field in dict.fromkeys([line, *_SEPARATORS.split(line)]):
            if "." in field:
                places = (_place(posixpath.join(base, field)) for base in bases)
                reached += [next((place for place in places if place in files), "")]
        rows[number] = line, tuple(filter(None, reached))
    return rows
