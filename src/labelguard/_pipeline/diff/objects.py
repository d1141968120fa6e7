"""Compares the objects of matched samples."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from labelguard._formats import optional
from labelguard._formats.objects import Outline
from labelguard._measure.meter import Options
from labelguard._model.differences import Edit, Item, Move, Received, is_alike
from labelguard._model.facts import Failure, ObjectFacts
from labelguard._model.request import Request, TooLarge, Unreadable
from labelguard._model.value_map import UNDECLARED, Status, Value
from labelguard._pipeline.diff.masks import Pairing, why_not_compared
from labelguard._pipeline.diff.versions import Version, Versions
from labelguard._storage import FileProblem

_LEAST_OVERLAP = 0.5
_MOST_OVERLAPS = 1_000_000
"""Beyond so many pairs of boxes on one image, those that moved count as removed and added."""


class _Object(NamedTuple):
    """What is kept of an object. A label of many images may have a million."""

    received: Received
    shape: int
    """A hash of all but its class."""
    box: tuple[float, float, float, float]
    place: Value


def edits_of_objects(pairings: Sequence[Pairing], versions: Versions, options: Options) -> list[Edit]:
    old = _Reader(versions.old, [pairing.old for pairing in pairings])
    new = _Reader(versions.new, [pairing.new for pairing in pairings])
    edits = []
    with options.progress("comparing", len(pairings)) as advance:
        for pairing in pairings:
            edits.append(_edit(pairing, old, new))
            advance(1)
    return edits


def _edit(pairing: Pairing, old: "_Reader", new: "_Reader") -> Edit:
    was, now = pairing.old.facts, pairing.new.facts
    if isinstance(was, Failure) or isinstance(now, Failure):
        return Edit() if pairing.has_same_bytes else Edit(None, remark=why_not_compared(was, now))
    try:
        edit = _compare(old.objects(pairing.old), new.objects(pairing.new))
        if not pairing.has_same_bytes and old.embedded_image(pairing.old) != new.embedded_image(pairing.new):
            edit.remark = "the image inside the label was replaced"
            edit.count = edit.count or None
    except (FileProblem, Unreadable, TooLarge, OSError) as problem:
        return Edit(None, remark=f"not compared: one of the two {problem}")
    return edit


class _Reader:
    """Gives the objects of some items of one version, reading each label once."""

    def __init__(self, version: Version, items: Sequence[Item]) -> None:
        self._version = version
        self._request = Request.for_labels(version.survey.config, has_room=True)
        self._names: dict[str, set[str]] = defaultdict(set)
        self._waiting: dict[str, dict[str, list[_Object]]] = {}
        for item in items:
            self._names[item.sample.label].add(item.image_name)

    def objects(self, item: Item) -> list[_Object]:
        label = item.sample.label
        if not isinstance(item.facts, ObjectFacts):
            return []
        if label not in self._waiting:
            self._waiting[label] = self._read(label, item.facts)
        return self._waiting[label].pop(item.image_name, [])

    def _read(self, label: str, facts: ObjectFacts) -> dict[str, list[_Object]]:
        survey = self._version.survey
        outlines = optional(survey.config.traits, "outlines")
        if outlines is None:
            raise Unreadable("is in a format whose objects cannot be compared")
        received = {
            stored: Received(stored, Status.UNKNOWN_CLASS)
            if decoded == UNDECLARED
            else Received(*survey.value_map.apply(decoded))
            for stored, decoded in zip(facts.stored, facts.decoded or facts.stored)
        }
        found = defaultdict(list)
        with self._version.store.open(label) as file:
            for outline in outlines(file, self._request, self._names[label]):
                unlisted = Received(
                    outline.stored, Status.IGNORED if outline.is_void else Status.UNKNOWN_CLASS
                )
                found[outline.image].append(_object(outline, received.get(outline.stored, unlisted)))
        return found

    def embedded_image(self, item: Item) -> bytes | None:
        """Return the image inside a label that has no other."""
        embedded = optional(self._version.survey.config.traits, "embedded_image")
        if embedded is None or item.images or not item.sample.label:
            return None
        with self._version.store.open(item.sample.label) as file:
            image: bytes | None = embedded(file)
        return image


def _object(outline: Outline, received: Received) -> _Object:
    runs = outline.runs and (outline.runs.height, outline.runs.width, list(outline.runs.lengths))
    shape = (outline.points, [list(polygon) for polygon in outline.polygons], runs)
    xs, ys = outline.points[0::2], outline.points[1::2]
    identity = hash((msgspec.msgpack.encode(shape), ascii(outline.details)))
    return _Object(received, identity, (min(xs), min(ys), max(xs), max(ys)), outline.place)


def _compare(old: list[_Object], new: list[_Object]) -> Edit:
    """Pair the objects: those that are the same, those that only changed class, and those that overlap."""
    total = max(len(old), len(new))
    same = _take_pairs(old, new, lambda one: (one.shape, one.received))
    edited = _take_pairs(old, new, lambda one: one.shape)
    same += [pair for pair in edited if is_alike(pair[0].received, pair[1].received)]
    edited = [pair for pair in edited if not is_alike(pair[0].received, pair[1].received)]
    edited += _take_overlapping(old, new)
    moves: Counter[Move] = Counter((was.received, now.received) for was, now in same + edited)
    moves.update((one.received, None) for one in old)
    moves.update((None, one.received) for one in new)
    count = len(edited) + len(old) + len(new)
    places = (
        frozenset(one.place for one in [*old, *(was for was, _ in edited)]),
        frozenset(one.place for one in [*new, *(now for _, now in edited)]),
    )
    return Edit(count, max(total, count), moves, places=places) if count else Edit()


def _take_pairs(
    old: list[_Object], new: list[_Object], key: Callable[[_Object], Hashable]
) -> list[tuple[_Object, _Object]]:
    """Remove the objects with equal keys from both lists, and return them in pairs."""
    waiting = defaultdict(list)
    for one in old:
        waiting[key(one)].append(one)
    pairs, unpaired = [], []
    for one in new:
        if partners := waiting.get(key(one)):
            pairs.append((partners.pop(), one))
        else:
            unpaired.append(one)
    old[:] = [one for partners in waiting.values() for one in partners]
    new[:] = unpaired
    return pairs


def _take_overlapping(old: list[_Object], new: list[_Object]) -> list[tuple[_Object, _Object]]:
    """Remove the objects that lie nearly where one lay before, and return them in pairs."""
    if len(old) * len(new) > _MOST_OVERLAPS:
        return []
    partners: dict[int, int] = {}
    taken: set[int] = set()
    for _, _, i, j in sorted(_overlaps(old, new), reverse=True):
        if i not in partners and j not in taken:
            partners[i] = j
            taken.add(j)
    pairs = [(old[i], new[j]) for i, j in partners.items()]
    old[:] = [one for i, one in enumerate(old) if i not in partners]
    new[:] = [one for j, one in enumerate(new) if j not in taken]
    return pairs


def _overlaps(old: list[_Object], new: list[_Object]) -> Iterator[tuple[float, bool, int, int]]:
    """Yield two boxes' intersection over union, whether their class is the same, and their positions."""
    for i, was in enumerate(old):
        left, top, right, bottom = was.box
        for j, now in enumerate(new):
            width = min(right, now.box[2]) - max(left, now.box[0])
            if width <= 0:
                continue
            shared = width * max(0, min(bottom, now.box[3]) - max(top, now.box[1]))
            union = _area(was) + _area(now) - shared
            if shared and math.isfinite(union) and shared >= _LEAST_OVERLAP * union:
                yield shared / union, was.received == now.received, i, j


def _area(one: _Object) -> float:
    left, top, right, bottom = one.box
    return (right - left) * (bottom - top)
