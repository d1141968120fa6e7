"""Compares the objects of matched samples."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from labelguard._base.wording import inflected
from labelguard._diff.differences import Edit, Item, Move, is_alike
from labelguard._diff.masks import READ_ERRORS, Pairing, why_not_compared
from labelguard._diff.versions import Version, Versions
from labelguard._formats import optional
from labelguard._formats.objects import Outline, area_of, sides_of, whole_image
from labelguard._measure.meter import Options
from labelguard._model.change import Sides
from labelguard._model.facts import Failure, ObjectFacts
from labelguard._model.request import Request, Unreadable
from labelguard._model.value_map import UNDECLARED, Received, Status, Value

LEAST_OVERLAP = 0.5
"""Two boxes with a smaller intersection over union are not of one object."""
_ROUNDING = {True: 1e-4, False: 0.05}
"""By so much a coordinate may differ when it is saved again: as a part of the image, and in pixels."""
_MOST_OVERLAPS = 1_000_000
"""Beyond so many pairs of boxes on one image, those that moved count as removed and added."""


class _Object(NamedTuple):
    """What is kept of an object. A label of many images may have a million."""

    received: Received
    numbers: bytes
    """All its coordinates, as floats of 32 bits."""
    details: int
    """A hash of all else but its class."""
    box: Sides
    place: Value
    is_normalized: bool
    has_outline: bool


class ImageBoxes(NamedTuple):
    """Where the objects on one image lie."""

    corners: list[Sides]
    size: tuple[int, ...]
    """The image's height and width, in the unit of the corners. Empty if nothing gives them."""

    def rounded(self) -> Hashable:
        return frozenset(tuple(round(side, 4) for side in box) for box in self.corners)

    def in_fractions(self) -> list[Sides]:
        if len(self.size) != 2 or not all(self.size):
            return []
        height, width = self.size
        return [(x0 / width, y0 / height, x1 / width, y1 / height) for x0, y0, x1, y1 in self.corners]


def boxes_of(version: Version, items: Sequence[Item]) -> dict[Item, ImageBoxes]:
    """Return the boxes of each item that has some."""
    reader = _Reader(version, items)
    declared = {
        (sample.label, image.name): (image.height, image.width)
        for sample, facts in version.survey.object_labels
        for image in facts.images
    }
    found = {}
    for item in items:
        with suppress(*READ_ERRORS):
            if (objects := reader.objects(item)) and isinstance(item.facts, ObjectFacts):
                header = version.survey.headers.get(item.images[0]) if item.images else None
                size = item.facts.shape or declared.get((item.sample.label, item.image_name))
                size = (1, 1) if objects[0].is_normalized else size or (header.shape if header else ())
                found[item] = ImageBoxes([one.box for one in objects], size)
    return found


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
    except READ_ERRORS as problem:
        return Edit(None, remark=f"not compared: one of the two {problem}")
    return edit


class _Reader:
    """Gives the objects of some items of one version, reading each label once."""

    def __init__(self, version: Version, items: Sequence[Item]) -> None:
        self._version = version
        self._request = Request.for_labels(version.config, has_room=True)
        self._names: dict[str, set[str]] = defaultdict(set)
        self._waiting: dict[str, dict[str, list[_Object]]] = {}
        for item in items:
            self._names[item.sample.label].add(item.image_name)

    def objects(self, item: Item) -> list[_Object]:
        label = item.sample.label
        if not isinstance(item.facts, ObjectFacts):
            return []
        if name := item.sample.class_name:
            return [_object(whole_image(name), self._received(item.facts)[name])]
        if label not in self._waiting:
            self._waiting[label] = self._read(label, item.facts)
        return self._waiting[label].pop(item.image_name, [])

    def _received(self, facts: ObjectFacts) -> dict[Value, Received]:
        return {
            stored: Received(stored, Status.UNKNOWN_CLASS)
            if decoded == UNDECLARED
            else Received(*self._version.survey.value_map.apply(decoded))
            for stored, decoded in zip(facts.stored, facts.decoded or facts.stored)
        }

    def _read(self, label: str, facts: ObjectFacts) -> dict[str, list[_Object]]:
        survey = self._version.survey
        outlines = optional(survey.config.traits, "outlines")
        if outlines is None:
            raise Unreadable("is in a format whose objects cannot be compared")
        received = self._received(facts)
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
        embedded = optional(self._version.config.traits, "embedded_image")
        if embedded is None or item.images or not item.sample.label:
            return None
        with self._version.store.open(item.sample.label) as file:
            image: bytes | None = embedded(file)
        return image


def _object(outline: Outline, received: Received) -> _Object:
    if outline.is_skipped:
        received = Received(received.value, Status.IGNORED)
    numbers = array("f", chain(outline.points, *outline.polygons, outline.further_numbers))
    runs = outline.runs and (outline.runs.height, outline.runs.width, hash(tuple(outline.runs.lengths)))
    details = hash((ascii(outline.details), runs, tuple(map(len, outline.polygons))))
    box = sides_of(outline.points)
    return _Object(
        received, numbers.tobytes(), details, box, outline.place, outline.normalized, not outline.is_box
    )


def _shift(was: _Object, now: _Object) -> float:
    """Return by how much any coordinate differs, or infinity for shapes that are not of one kind."""
    if was.details != now.details or len(was.numbers) != len(now.numbers):
        return math.inf
    if was.numbers == now.numbers:
        return 0
    pairs = zip(memoryview(was.numbers).cast("f"), memoryview(now.numbers).cast("f"))
    return max(math.inf if math.isnan(first - second) else abs(first - second) for first, second in pairs)


def _compare(old: list[_Object], new: list[_Object]) -> Edit:
    """Pair the objects: those that are the same, those that only changed class, and those that overlap."""
    total = max(len(old), len(new))
    pairs = _take_pairs(old, new, lambda one: (one.numbers, one.details, one.received))
    pairs += _take_pairs(old, new, lambda one: (one.numbers, one.details))
    pairs += _take_overlapping(old, new)
    reshaped = [(was, now) for was, now in pairs if _shift(was, now) > _ROUNDING[now.is_normalized]]
    edited = {*reshaped, *((was, now) for was, now in pairs if not is_alike(was.received, now.received))}
    count = len(edited) + len(old) + len(new)
    if not count:
        return Edit()
    moves: Counter[Move] = Counter((was.received, now.received) for was, now in pairs)
    moves.update((one.received, None) for one in old)
    moves.update((None, one.received) for one in new)
    places = (
        frozenset(one.place for one in [*old, *(was for was, _ in edited)]),
        frozenset(one.place for one in [*new, *(now for _, now in edited)]),
    )
    lost = sum(was.has_outline and not now.has_outline for was, now in reshaped)
    return Edit(
        count,
        max(total, count),
        moves,
        remark=_how_reshaped(reshaped, lost),
        places=places,
        lost_outlines=lost,
        is_mostly_redrawn=2 * (len(pairs) - len(reshaped)) <= total,
    )


def _how_reshaped(pairs: list[tuple[_Object, _Object]], lost_outlines: int) -> str:
    if lost_outlines:
        return inflected("# <has lost its outline|have lost their outlines>", lost_outlines)
    if not pairs:
        return ""
    shift = max(abs(first - second) for was, now in pairs for first, second in zip(was.box, now.box))
    is_normalized = pairs[0][1].is_normalized
    if shift <= _ROUNDING[is_normalized]:
        return inflected("# <has|have> other points within the same box", len(pairs))
    amount = f"{shift:.2%} of the image" if is_normalized else f"{shift:.3g} pixels"
    return f"{len(pairs):,} moved or resized, by up to {amount}"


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
            union = area_of(was.box) + area_of(now.box) - shared
            if shared and math.isfinite(union) and shared >= LEAST_OVERLAP * union:
                yield shared / union, was.received == now.received, i, j
