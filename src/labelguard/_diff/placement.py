"""Finds the labels that a change has parted from their images, by turning or exchanging one of the two."""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from labelguard._diff.contents import Contents
from labelguard._diff.differences import (
    Difference,
    Edit,
    Item,
    Misplacement,
    is_bulk_somewhere,
    shows_something,
)
from labelguard._diff.masks import READ_ERRORS, MaskReader
from labelguard._diff.objects import ImageBoxes, boxes_of
from labelguard._diff.versions import Versions
from labelguard._model.facts import MaskFacts
from labelguard._model.turns import AS_STORED, Turn

_MOST_DRIFT = 0.25
"""A turn keeps each class's area. Of a change, this share may be other edits that came with it."""
_LEAST_CHANGE = 0.1
"""A mask that keeps more of its foreground in place still fits its image, turned or not."""
_MASKS_AT_ONCE = 128

_Sizes = Mapping[str | None, int]


class _Replacement(NamedTuple):
    """What stands for one part of a sample, before and after."""

    difference: Difference
    old: Hashable
    new: Hashable
    is_slight: bool = False


def mark_misplaced(
    differences: Sequence[Difference], old_items: Sequence[Item], versions: Versions, contents: Contents
) -> None:
    """Set `misplacement` on the differences that have one."""
    pairs = [one for one in differences if one.is_changed and all(map(shows_something, (one.old, one.new)))]
    sizes = Counter(item.sample.split for item in old_items)
    if not _are_many(pairs, sizes):
        return
    _mark_images(
        [one for one in pairs if one.edit.count == 0 and one.image_change == "replaced"], sizes, contents
    )
    if edited := [one for one in pairs if one.edit.count and _image_turns(one, contents)]:
        _mark_labels(edited, old_items, sizes, versions, contents)


def _are_many(differences: Iterable[Difference], sizes: _Sizes) -> bool:
    return is_bulk_somewhere((one.old.sample.split for one in differences if one.old), sizes)


def _mark_labels(
    edited: Sequence[Difference],
    old_items: Sequence[Item],
    sizes: _Sizes,
    versions: Versions,
    contents: Contents,
) -> None:
    """Mark the samples whose label is another sample's, or is turned otherwise than its image."""
    is_of_pixels = versions.new.survey.config.unit == "pixel"
    labels = _Masks(versions) if is_of_pixels else _Boxes(versions, old_items, edited, sizes)
    old_signs = {id(item): labels.old_sign(item) for item in old_items}
    replacements = [
        _Replacement(
            one, old_signs[id(one.old)], labels.new_sign(one.item), is_of_pixels and _is_slight(one.edit)
        )
        for one in edited
        if one.old
    ]
    _mark_exchanged("label", replacements, set(old_signs.values()), sizes)
    for one, turns in labels.turns([one for one in edited if one.image_change or not one.misplacement]):
        if turns:
            is_parted = turns.isdisjoint(_image_turns(one, contents))
            one.misplacement = Misplacement("label", min(turns)) if is_parted else None


def _mark_images(replaced: Sequence[Difference], sizes: _Sizes, contents: Contents) -> None:
    """Mark the samples whose label is as it was, and whose image is turned or is another sample's."""
    before = contents.old.of_images([one.old for one in replaced if one.old])
    after = contents.new.of_images([one.item for one in replaced])
    _mark_exchanged("image", list(map(_Replacement, replaced, before, after)), set(before), sizes)
    for one in replaced:
        turns = _image_turns(one, contents)
        if turns and AS_STORED not in turns and not one.misplacement:
            one.misplacement = Misplacement("image", min(turns))


def _mark_exchanged(
    part: Literal["label", "image"],
    replacements: Iterable[_Replacement],
    former: Container[Hashable],
    sizes: _Sizes,
) -> None:
    """Mark the parts that another sample had before, or that have overwritten many different ones."""
    by_content = defaultdict(list)
    for one in replacements:
        if one.new and one.new != one.old:
            by_content[one.new].append(one)
    for content, copies in by_content.items():
        overwritten = {one.old: one.difference for one in copies if not one.is_slight}
        if content in former or _are_many(overwritten.values(), sizes):
            for one in copies:
                # One label that was copied over nearly the same ones, as in a still scene, counts once.
                exchange = None if one.is_slight else one.old, content
                one.difference.misplacement = Misplacement(part, exchange=exchange)


def _image_turns(difference: Difference, contents: Contents) -> set[Turn]:
    """Return what may have been done to the image. That is nothing known if it is another picture."""
    assert difference.old and difference.new
    if difference.image_change != "replaced":
        return {AS_STORED}
    from labelguard._diff.turns import turns_of_picture

    thumbnails = contents.thumbnails.get((difference.old.images[0], difference.new.images[0]))
    return turns_of_picture(*thumbnails) if thumbnails else set()


class _Masks:
    def __init__(self, versions: Versions) -> None:
        self._versions = versions

    def old_sign(self, item: Item) -> Hashable:
        """Return what a mask's regions are known by, under any file type and any numbering."""
        facts = item.facts
        if not isinstance(facts, MaskFacts):
            return None
        return facts.shape, frozenset(zip(facts.counts, facts.firsts))

    new_sign = old_sign

    def turns(self, edited: Sequence[Difference]) -> Iterator[tuple[Difference, set[Turn]]]:
        suspects = [one for one in edited if _may_be_turn(one.edit)]
        for start in range(0, len(suspects), _MASKS_AT_ONCE):
            from labelguard._diff.turns import turns_of_mask

            some = [(one, one.old, one.item) for one in suspects[start : start + _MASKS_AT_ONCE] if one.old]
            old = MaskReader(self._versions.old, [was.sample.label for _, was, _ in some])
            new = MaskReader(self._versions.new, [now.sample.label for _, _, now in some])
            for one, was, now in some:
                with suppress(*READ_ERRORS, MemoryError):
                    yield one, turns_of_mask(old.mask(was), new.mask(now))


def _may_be_turn(edit: Edit) -> bool:
    """False where the counts alone show a correction, which saves decoding the masks again."""
    drift: Counter[object] = Counter()
    for (old, new), count in edit.changed_moves():
        drift[old] -= count
        drift[new] += count
    return (+drift).total() <= _MOST_DRIFT * (edit.count or 0) and not _is_slight(edit)


def _is_slight(edit: Edit) -> bool:
    foreground = edit.total - max(edit.moves.values(), default=0)
    return (edit.count or 0) < _LEAST_CHANGE * foreground


class _Boxes:
    def __init__(
        self, versions: Versions, old_items: Sequence[Item], edited: Sequence[Difference], sizes: _Sizes
    ) -> None:
        suspects = [one for one in edited if one.edit.is_mostly_redrawn]
        if not _are_many(suspects, sizes):
            suspects, old_items = [], []
        self._old = boxes_of(versions.old, old_items)
        self._new = boxes_of(versions.new, [one.item for one in suspects])

    def old_sign(self, item: Item) -> Hashable:
        return _rounded(self._old.get(id(item)))

    def new_sign(self, item: Item) -> Hashable:
        return _rounded(self._new.get(id(item)))

    def turns(self, edited: Sequence[Difference]) -> Iterator[tuple[Difference, set[Turn]]]:
        for one in edited:
            old, new = self._old.get(id(one.old)), self._new.get(id(one.new))
            if old and new:
                from labelguard._diff.turns import turns_of_boxes

                yield one, turns_of_boxes(old.in_fractions(), new.in_fractions())


def _rounded(boxes: ImageBoxes | None) -> Hashable:
    return boxes and frozenset(tuple(round(side, 4) for side in box) for box in boxes.corners)
