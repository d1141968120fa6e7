"""Tells the folders that stand for one case each, such as `patient07`, from those that give a role."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from labelguard._discover.folders import read_segment
from labelguard._discover.names import numbers_in, shape_of

# So many sibling folders are cases if their names differ in numbers alone, or in any way.
_MANY_NUMBERED = 7
_MANY_NAMED = 13
_ANY_CASE = "*"


class Place(NamedTuple):
    """A folder's path, taken apart."""

    template: tuple[str, ...]
    """Its names, with those of cases left open. The same folder of every case has the same template."""
    case: tuple[str, ...]


class _CaseNames(NamedTuple):
    names: set[str]
    shapes: set[str]


def places_of(folders: Collection[str]) -> dict[str, Place]:
    """Return the place of each folder."""
    known = _CaseNames(set(), set())
    places = _take_apart(folders, known)
    if not known.names and not known.shapes:
        return places
    # What is a case among the images is one among the labels too, even if few have labels.
    return _take_apart(folders, known)


def _take_apart(folders: Collection[str], known: _CaseNames) -> dict[str, Place]:
    """Return the places, level by level, and add the names of the cases that turn up to `known`."""
    places = dict.fromkeys(folders, Place((), ()))
    paths = {folder: folder.split("/") for folder in folders if folder}
    depth = 0
    while paths:
        children: dict[tuple[str, ...], set[str]] = defaultdict(set)
        names = {folder: _without_case(path, depth, places[folder]) for folder, path in paths.items()}
        for folder, name in names.items():
            children[places[folder].template].add(name)
        for siblings in children.values():
            _learn_cases(siblings, known)
        for folder, name in names.items():
            places[folder] = _extended(places[folder], name, known)
        depth += 1
        paths = {folder: path for folder, path in paths.items() if len(path) > depth}
    return places


def _without_case(path: list[str], depth: int, parent: Place) -> str:
    """Return the name at this depth, with `*` where it repeats the name of a case above it."""
    name = path[depth]
    for real, templated in zip(path, parent.template):
        if real != templated and real in name:
            name = re.sub(rf"(?<![^\W_]){re.escape(real)}(?![^\W_])", _ANY_CASE, name, count=1)
    return name


def _learn_cases(siblings: set[str], known: _CaseNames) -> None:
    if len(siblings) < _MANY_NUMBERED:
        return
    plain = [name for name in siblings if not read_segment(name).role and not read_segment(name).split]
    if len(set(map(shape_of, plain))) >= _MANY_NAMED:
        known.names.update(plain)
    for shape, count in Counter(map(shape_of, siblings - known.names)).items():
        if count >= _MANY_NUMBERED:
            known.shapes.add(shape)


def _extended(parent: Place, name: str, known: _CaseNames) -> Place:
    if name in known.names:
        return Place((*parent.template, _ANY_CASE), (*parent.case, name))
    if shape_of(name) in known.shapes:
        return Place((*parent.template, shape_of(name)), (*parent.case, numbers_in(name)))
    return Place((*parent.template, name), parent.case)
