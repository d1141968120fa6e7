"""Finds the labels that a change has parted from their images, by turning, scaling or exchanging one."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from labelguard._diff.contents import Contents
from labelguard._diff.differences import Difference, Edit, Item, Misplacement, Move, is_bulk, shows_something
from labelguard._diff.masks import READ_ERRORS, MaskReader
from labelguard._diff.objects import boxes_of
from labelguard._diff.scales import common_scale
from labelguard._diff.versions import Version, Versions
from labelguard._model.change import Sides
from labelguard._model.facts import MaskFacts
from labelguard._model.turns import AS_STORED, Turn

_MOST_DRIFT = 0.25
"""A turn keeps each class's area. Of a change, this share may be other edits that came with it."""
_LEAST_CHANGE = 0.1
"""A mask that keeps more of its foreground in place still fits its image, turned or not."""
_MASKS_AT_ONCE = 128
_SAME_IMAGE, _SAME_LABEL = 0.01, 0.05
"""The misfit of thumbnails that a resize leaves. Thin labels suffer most. A crop by a tenth leaves more."""

_Signs = Mapping[Item, Hashable]
"""What stands for one part of each item."""


class _Change(NamedTuple):
    """A sample that shows something in both versions."""

    old: Item
    new: Item
    difference: Difference
    image_turns: set[Turn]
    """What may have been done to the image. That is nothing known if it is another picture."""

    def label_is_turned(self, turns: set[Turn]) -> None:
        """Mark the sample if the image was not turned alike. An empty set of turns says nothing."""
        if turns:
            is_parted = turns.isdisjoint(self.image_turns)
            self.difference.misplacement = Misplacement("label", min(turns)) if is_parted else None


def mark_misplaced(differences: Sequence[Difference], versions: Versions, contents: Contents) -> None:
    """Set `misplacement` on the differences that have one."""
    pairs = [
        (one.old, one.new, one)
        for one in differences
        if one.is_changed and one.old and one.new and shows_something(one.old) and shows_something(one.new)
    ]
    if not versions.old.is_bulk(old.sample.split for old, _, _ in pairs):
        return
    changes = [_Change(old, new, one, _image_turns(old, new, one, contents)) for old, new, one in pairs]
    replaced = [
        one for one in changes if (one.difference.edit.count, one.difference.image_change) == (0, "replaced")
    ]
    _mark_images(replaced, contents)
    if edited := [one for one in changes if one.difference.edit.count and one.image_turns]:
        mark_labels = _mark_masks if versions.new.config.unit == "pixel" else _mark_boxes
        mark_labels(edited, versions)
    _mark_resized([one for one in changes if _is_resized(one, contents)], contents)


def _is_resized(one: _Change, contents: Contents) -> bool:
    """True if a sample's image has another size, and nothing else explains the change."""
    return (*one.old.images[:1], *one.new.images[:1]) in contents.resized and not one.difference.misplacement


def _mark_resized(changes: Sequence[_Change], contents: Contents) -> None:
    """Mark the samples that were parted under a resize, after which only thumbnails are alike."""
    if not contents.old.version.is_bulk(one.old.sample.split for one in changes):
        return
    from labelguard._diff.turns import Pictures, gray_of, gray_of_boxes

    sides = (contents.old, [one.old for one in changes]), (contents.new, [one.new for one in changes])
    before, after = (list(map(gray_of, files.thumbnails(items, "image"))) for files, items in sides)
    images = Pictures(before, after, _SAME_IMAGE)
    # Some plain pictures look as they did even after a crop, so it takes most of them.
    if 2 * (len(images.kept) + len(images.donors)) <= len(changes):
        return
    scales = {}
    if contents.new.version.config.unit == "pixel":
        before, after = (list(map(gray_of, files.thumbnails(items, "label"))) for files, items in sides)
        labels = Pictures(before, after, _SAME_LABEL)
    else:
        old, new = (_fractions(files.version, items) for files, items in sides)
        labels = Pictures(list(map(gray_of_boxes, old)), list(map(gray_of_boxes, new)), _SAME_LABEL)
        upright = [i for i, turns in images.kept.items() if AS_STORED in turns and i not in labels.donors]
        scales = dict(zip(upright, common_scale([(old[i], new[i]) for i in upright], has_same_view=True)))
    for i, one in enumerate(changes):
        scaled = Misplacement("label", scale=scales[i]) if scales.get(i) else None
        one.difference.misplacement = images.parted_from(labels, i) or scaled


def _fractions(version: Version, items: Sequence[Item]) -> list[list[Sides]]:
    found = boxes_of(version, items)
    return [found[item].in_fractions() if item in found else [] for item in items]


def _image_turns(old: Item, new: Item, difference: Difference, contents: Contents) -> set[Turn]:
    if difference.image_change != "replaced":
        return {AS_STORED}
    from labelguard._diff.turns import turns_of_picture

    thumbnails = contents.thumbnails.get((old.images[0], new.images[0]))
    return turns_of_picture(*thumbnails) if thumbnails else set()


def _mark_images(replaced: Sequence[_Change], contents: Contents) -> None:
    """Mark the samples whose label is as it was, and whose image is turned or is another sample's."""
    contents.old.take_content(one.old for one in replaced)
    contents.new.take_content(one.new for one in replaced)
    before = {one.old: contents.old.images(one.old) for one in replaced}
    after = {one.new: contents.new.images(one.new) for one in replaced}
    _mark_exchanged("image", replaced, before, after, contents.old.version)
    for _, _, difference, turns in replaced:
        if turns and AS_STORED not in turns and not difference.misplacement:
            difference.misplacement = Misplacement("image", min(turns))


def _mark_exchanged(
    part: Literal["label", "image"], changes: Iterable[_Change], before: _Signs, after: _Signs, old: Version
) -> None:
    """Mark the parts that another sample had before, or that have overwritten many different ones."""
    former = set(before.values())
    by_content = defaultdict(list)
    for one in changes:
        if (content := after.get(one.new)) and content != before.get(one.old):
            by_content[content].append(one)
    for content, copies in by_content.items():
        # One mask that was copied over nearly the same ones, as in a still scene, counts once.
        telling = {one.old for one in copies if not _is_slight(one)}
        overwritten = {before.get(one.old): one.old.sample.split for one in copies if one.old in telling}
        if content in former or old.is_bulk(overwritten.values()):
            for one in copies:
                exchange = before.get(one.old) if one.old in telling else None, content
                one.difference.misplacement = Misplacement(part, exchange=exchange)


def _may_be_turned(one: _Change) -> bool:
    """False for a label that is another sample's, on an image that is as it was."""
    return bool(one.difference.image_change) or not one.difference.misplacement


def _mark_masks(edited: Sequence[_Change], versions: Versions) -> None:
    """Mark the samples whose mask is another sample's, or is turned otherwise than its image."""
    before, after = _regions(versions.old.items), _regions(one.new for one in edited)
    _mark_exchanged("label", edited, before, after, versions.old)
    renumberings = {one.new: _renumbering(one.difference) for one in edited if _may_be_turned(one)}
    total = len(versions.old.survey.dataset.samples)
    # Where many masks got the same new numbers, that explains them, and `bulk-relabel` reports it.
    common = {
        moves for moves, count in Counter(renumberings.values()).items() if moves and is_bulk(count, total)
    }
    suspects = [
        one
        for one in edited
        if _may_be_turned(one) and renumberings[one.new] not in common
        if _keeps_areas(one.difference.edit) and not _is_slight(one)
    ]
    for start in range(0, len(suspects), _MASKS_AT_ONCE):
        from labelguard._diff.turns import turns_of_mask

        some = suspects[start : start + _MASKS_AT_ONCE]
        old = MaskReader(versions.old, [one.old.sample.label for one in some])
        new = MaskReader(versions.new, [one.new.sample.label for one in some])
        for one in some:
            with suppress(*READ_ERRORS, MemoryError):
                one.label_is_turned(turns_of_mask(old.mask(one.old), new.mask(one.new)))


def _regions(items: Iterable[Item]) -> _Signs:
    """Return what each mask's regions are known by, under any file type and any numbering."""
    return {
        item: (facts.shape, frozenset(zip(facts.counts, facts.firsts)))
        for item in items
        if isinstance(facts := item.facts, MaskFacts)
    }


def _keeps_areas(edit: Edit) -> bool:
    """False where the counts alone show a correction, which saves decoding the masks again."""
    drift: Counter[object] = Counter()
    for (old, new), count in edit.changed_moves.items():
        drift[old] -= count
        drift[new] += count
    return (+drift).total() <= _MOST_DRIFT * (edit.count or 0)


def _renumbering(difference: Difference) -> frozenset[Move]:
    """Return the moves of a mask whose regions only got other numbers, and none for any other change."""
    moves = difference.edit.moves
    if difference.image_change or len({old for old, _ in moves}) < len(moves):
        return frozenset()
    return frozenset(difference.edit.changed_moves)


def _is_slight(one: _Change) -> bool:
    edit = one.difference.edit
    foreground = edit.total - max(edit.moves.values(), default=0)
    return isinstance(one.new.facts, MaskFacts) and (edit.count or 0) < _LEAST_CHANGE * foreground


def _mark_boxes(edited: Sequence[_Change], versions: Versions) -> None:
    """Mark the samples whose boxes are another sample's, or are turned or scaled unlike their image."""
    suspects = [one for one in edited if one.difference.edit.is_mostly_redrawn]
    if not versions.old.is_bulk(one.old.sample.split for one in suspects):
        return
    from labelguard._diff.turns import turns_of_boxes

    old, new = (
        boxes_of(versions.old, versions.old.items),
        boxes_of(versions.new, [one.new for one in suspects]),
    )
    before, after = ({item: boxes.rounded() for item, boxes in side.items()} for side in (old, new))
    _mark_exchanged("label", suspects, before, after, versions.old)
    upright = {}
    for one in filter(_may_be_turned, suspects):
        if one.old in old and one.new in new:
            boxes = old[one.old].in_fractions(), new[one.new].in_fractions()
            one.label_is_turned(turns_of_boxes(*boxes))
            if AS_STORED in one.image_turns and not one.difference.misplacement:
                upright[one.difference] = boxes
    for difference, scale in zip(upright, common_scale(list(upright.values()))):
        if scale:
            difference.misplacement = Misplacement("label", scale=scale)
