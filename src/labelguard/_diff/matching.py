"""Decides which sample of the new version is which of the old."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from labelguard._diff.contents import Contents, Digests
from labelguard._diff.differences import Item
from labelguard._discover.names import split_extension
from labelguard._model.splits import disjoint_splits

Sign = Callable[[Digests, Item], Hashable]
"""Gives an item of a version something to be known by, or None."""


class Matching:
    """The pairs of an old and a new item, and those that are left over."""

    def __init__(self, old: list[Item], new: list[Item], contents: Contents) -> None:
        self._contents = contents
        self.removed = old
        self.added = new
        self.in_place = self._pair(_place)
        self._release_those_with_other_images()
        self.intact = len(self.in_place)
        """So many of the first pairs are known to have the same images."""
        self.elsewhere: list[tuple[Item, Item]] = []
        if not self.removed or not self.added:
            return
        contents.old.take_content(self.removed, with_labels=True)
        contents.new.take_content(self.added, with_labels=True)
        # Where files were numbered afresh, a place holds another sample, and the old one lies elsewhere.
        self.elsewhere += self._pair(_with_name(_all_files)) + self._pair(_all_files)
        self.in_place += (
            self._pair(_place) + self._pair(_place_of_images) + self._pair(_place_in_any_file_type)
        )
        self.elsewhere += self._pair(_with_name(Digests.content)) + self._pair(Digests.content)
        if self.removed and self.added:
            unique = _unique_names(old) & _unique_names(new)
            self.elsewhere += self._pair(lambda _, item: item.name if item.name in unique else None)

    @property
    def pairs(self) -> list[tuple[Item, Item]]:
        return self.in_place + self.elsewhere

    def _pair(self, sign: Sign) -> list[tuple[Item, Item]]:
        """Take the items with equal signs out of those that are left over."""
        if not self.removed or not self.added:
            return []
        waiting: dict[Hashable, list[Item]] = defaultdict(list)
        for item in reversed(self.removed):
            waiting[sign(self._contents.old, item)].append(item)
        waiting.pop(None, None)
        pairs = []
        unpaired = []
        for item in self.added:
            if partners := waiting.get(sign(self._contents.new, item)):
                pairs.append((partners.pop(), item))
            else:
                unpaired.append(item)
        paired = {old for old, _ in pairs}
        self.removed = [item for item in self.removed if item not in paired]
        self.added = unpaired
        return pairs

    def _release_those_with_other_images(self) -> None:
        """Undo the pairs whose images differ in their bytes."""
        different = self._contents.with_other_bytes(
            pair for old, new in self.in_place for pair in zip(old.images, new.images)
        )
        if not different:
            return
        kept = []
        for old, new in self.in_place:
            if different.isdisjoint(zip(old.images, new.images)):
                kept.append((old, new))
            else:
                self.removed.append(old)
                self.added.append(new)
        self.in_place = kept

    def originals(self, newcomers: Sequence[Item]) -> dict[Item, Item]:
        """For each of these that is a copy, return the item in another split that it repeats."""
        are_new = set(newcomers)
        paired = [new for _, new in self.pairs] if newcomers else []
        apart = disjoint_splits(item.sample.split for item in (*newcomers, *paired))
        added = [item for item in newcomers if item.sample.split in apart]
        kept = [item for item in paired if item not in are_new and item.sample.split in apart]
        splits = {item.sample.split for item in added}
        kept = [item for item in kept if splits != {item.sample.split}]
        return _originals(self._contents.new, added, kept) if added and kept else {}


def _originals(digests: Digests, added: list[Item], kept: list[Item]) -> dict[Item, Item]:
    def hint(item: Item) -> Hashable:
        """Return what copies share that takes no reading. Equal labels alone make no copy."""
        return digests.version.store.size(item.images[0]) if item.images else item.name

    hints = {item: hint(item) for item in added}
    wanted = set(hints.values())
    suspects = {item: its for item in kept if (its := hint(item)) in wanted}
    if not suspects:
        return {}
    digests.take_content([*suspects, *added])
    by_content = defaultdict(list)
    for item, its_hint in suspects.items():
        if content := digests.content(item):
            by_content[its_hint, content].append(item)
    return {
        item: original
        for item in added
        for original in by_content.get((hints[item], digests.content(item)), ())
        if original.sample.split != item.sample.split
    }


def _place(digests: Digests, item: Item) -> Hashable:
    return item.key


def _place_in_any_file_type(digests: Digests, item: Item) -> Hashable:
    return split_extension(item.key)[0]


def _place_of_images(digests: Digests, item: Item) -> Hashable:
    """Know an item by where its images are, for a label that was added, removed or renamed alone."""
    return tuple(map(digests.version.key_of, item.images)) or None


def _all_files(digests: Digests, item: Item) -> Hashable:
    return (digests.images(item), digests.label(item)) if item.images else None


def _with_name(sign: Sign) -> Sign:
    return lambda digests, item: (its, item.name) if (its := sign(digests, item)) else None


def _unique_names(items: Sequence[Item]) -> set[str]:
    return {name for name, count in Counter(item.name for item in items).items() if count == 1}
