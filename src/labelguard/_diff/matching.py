"""Decides which sample of the new version is which of the old."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from labelguard._diff.contents import Contents, Digests
from labelguard._diff.differences import Item, shows_something
from labelguard._diff.items import Keys, name_of
from labelguard._discover.names import split_extension
from labelguard._model.splits import disjoint_splits

Sign = Callable[[Digests, Sequence[Item]], Sequence[Hashable | None]]
"""Gives each item of a version something to be known by, or None."""

_images: Sign = Digests.of_images


class Matching:
    """The pairs of an old and a new item, and those that are left over."""

    def __init__(self, old: list[Item], new: list[Item], contents: Contents) -> None:
        self._contents = contents
        self.removed = old
        self.added = new
        self.in_place = self._pair(_place)
        doubtful = self._release_those_with_other_images()
        self.intact = len(self.in_place)
        """So many of the first pairs are known to have the same images."""
        # Where files were numbered afresh, a place holds another sample, and the old one lies elsewhere.
        self.elsewhere = self._pair(_all_of(_images, _label_or_none, _name))
        self.elsewhere += self._pair(_all_of(_images, _label_or_none))
        if doubtful:
            self.in_place += self._pair(_place)
        self.in_place += self._pair(_place_of_images)
        self.in_place += self._pair(_place_in_any_file_type)
        self.elsewhere += self._pair(_all_of(_images, _name))
        self.elsewhere += self._pair(_images)
        self.elsewhere += self._pair(_all_of(_label_alone, _name))
        self.elsewhere += self._pair(_label_alone)
        if self.removed and self.added:
            self.elsewhere += self._pair(_name_among(_unique_names(old) & _unique_names(new)))

    @property
    def pairs(self) -> list[tuple[Item, Item]]:
        return self.in_place + self.elsewhere

    def _pair(self, sign: Sign) -> list[tuple[Item, Item]]:
        """Take the items with equal signs out of those that are left over."""
        if not self.removed or not self.added:
            return []
        waiting: dict[Hashable, deque[Item]] = defaultdict(deque)
        for item, its_sign in zip(self.removed, sign(self._contents.old, self.removed)):
            if its_sign is not None:
                waiting[its_sign].append(item)
        pairs = []
        unpaired = []
        for item, its_sign in zip(self.added, sign(self._contents.new, self.added)):
            if partners := waiting.get(its_sign):
                pairs.append((partners.popleft(), item))
            else:
                unpaired.append(item)
        paired = {id(old) for old, _ in pairs}
        self.removed = [item for item in self.removed if id(item) not in paired]
        self.added = unpaired
        return pairs

    def _release_those_with_other_images(self) -> bool:
        """Undo the pairs whose images differ in their bytes, and return True if there were any."""
        different = self._contents.with_other_bytes(
            pair for old, new in self.in_place for pair in zip(old.images, new.images)
        )
        if not different:
            return False
        kept = []
        for old, new in self.in_place:
            if different.isdisjoint(zip(old.images, new.images)):
                kept.append((old, new))
            else:
                self.removed.append(old)
                self.added.append(new)
        self.in_place = kept
        return True

    def originals(self, newcomers: Sequence[Item]) -> dict[int, Item]:
        """By the `id` of each of these that is a copy, return the item in another split that it repeats."""
        digests = self._contents.new
        are_new = set(map(id, newcomers))
        paired = [new for _, new in self.pairs] if newcomers else []
        apart = disjoint_splits(item.sample.split for item in (*newcomers, *paired))
        added = [item for item in newcomers if item.sample.split in apart]
        kept = [item for item in paired if id(item) not in are_new and item.sample.split in apart]
        splits = {item.sample.split for item in added}
        kept = [item for item in kept if splits != {item.sample.split}]
        if not added or not kept:
            return {}
        # Equal labels alone make no copy, so the name must be the same too.
        by_label = _originals(digests, added, kept, _name, _all_of(_label_alone, _name))
        return by_label | _originals(digests, added, kept, _size_of_image, _images)


def _originals(
    digests: Digests, added: list[Item], kept: list[Item], hint: Sign, sign: Sign
) -> dict[int, Item]:
    """Find the copies by a sign that takes reading, among the items that share a hint which does not."""
    hints = set(hint(digests, added)) - {None}
    suspects = [item for item, its_hint in zip(kept, hint(digests, kept)) if its_hint in hints]
    by_sign = defaultdict(list)
    for item, its_sign in zip(suspects, sign(digests, suspects)):
        if its_sign is not None:
            by_sign[its_sign].append(item)
    if not by_sign:
        return {}
    return {
        id(item): original
        for item, its_sign in zip(added, sign(digests, added))
        for original in by_sign.get(its_sign, ())
        if original.sample.split != item.sample.split
    }


def _place(digests: Digests, items: Sequence[Item]) -> list[Hashable | None]:
    return [item.key for item in items]


def _place_in_any_file_type(digests: Digests, items: Sequence[Item]) -> list[Hashable | None]:
    return [split_extension(item.key)[0] for item in items]


def _place_of_images(digests: Digests, items: Sequence[Item]) -> list[Hashable | None]:
    """Know an item by where its images are, for a label that was added, removed or renamed alone."""
    keys = Keys(digests.version)
    return [tuple(map(keys.of, item.images)) or None for item in items]


def _name(digests: Digests, items: Sequence[Item]) -> list[Hashable | None]:
    return list(map(name_of, items))


def _unique_names(items: Sequence[Item]) -> set[str]:
    return {name for name, count in Counter(map(name_of, items)).items() if count == 1}


def _name_among(names: set[str]) -> Sign:
    return lambda digests, items: [name if name in names else None for name in map(name_of, items)]


def _size_of_image(digests: Digests, items: Sequence[Item]) -> list[Hashable | None]:
    store = digests.version.store
    return [(store.size(item.images[0]),) if item.images else None for item in items]


def _label_or_none(digests: Digests, items: Sequence[Item]) -> list[Hashable | None]:
    return [(label,) for label in digests.of_labels(items)]


def _label_alone(digests: Digests, items: Sequence[Item]) -> list[Hashable | None]:
    """Know an item without images by its label, unless that is blank like any number of others."""
    telling = [item for item in items if not item.images and shows_something(item)]
    labels = dict(zip(map(id, telling), digests.of_labels(telling)))
    return [labels.get(id(item)) for item in items]


def _all_of(*signs: Sign) -> Sign:
    def joint(digests: Digests, items: Sequence[Item]) -> list[Hashable | None]:
        rows = zip(*(sign(digests, items) for sign in signs))
        return [None if None in row else row for row in rows]

    return joint
