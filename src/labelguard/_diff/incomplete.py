"""Finds the samples of which a commit would hold only a part."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from labelguard._diff.contents import Contents
from labelguard._diff.differences import Item
from labelguard._diff.items import items_of
from labelguard._diff.matching import Matching
from labelguard._diff.versions import Version, Versions
from labelguard._measure.meter import Options
from labelguard._model.flaws import Flaw
from labelguard._rules.incomplete_commit import RULE

FileTest = Callable[[str], bool]


class _Part(NamedTuple):
    """A file of a sample, whose other part is in the commit."""

    item: Item
    role: str
    path: str

    def flaw(self, problem: str) -> Flaw:
        subject = self.item.sample.label if self.role == "image" else self.item.images[0]
        message = f"is committed without its {self.role} {self.path}, {problem}"
        return Flaw(subject, message, rule=RULE.name, offenders=(self.path.rpartition("/")[2],))


def removed_images(parent: Version, staged: Version, options: Options) -> Iterator[Flaw]:
    """Yield the labels that have fewer images than before the commit, wherever they lay then."""
    for old, new in _pairs(parent, staged, options):
        if new.sample.label and len(new.images) < len(old.images):
            lost = next((image for image in old.images if not staged.store.kind(image)), None)
            if lost:
                yield _Part(new, "image", lost).flaw("which the commit removes")


def untracked_parts(
    on_disk: Version, staged: Version, is_changed: FileTest, options: Options
) -> Iterator[Flaw]:
    """Yield the changed samples that have no image, or train as a background, for want of `git add`."""
    for whole, item in _pairs(on_disk, staged, options):
        if any(map(is_changed, _files(whole))):
            if whole.images and not item.images:
                yield _Part(item, "image", whole.images[0]).flaw("which is untracked")
            elif whole.sample.label and not item.sample.label:
                yield _Part(item, "label", whole.sample.label).flaw("which is untracked")


def ignored_parts(staged: Version, is_changed: FileTest, is_kept: FileTest) -> Iterator[Flaw]:
    """Yield the changed samples with a file that is ignored, although most files like it are kept.

    What is usual shows in the samples that the commit leaves alone, and best in those of the same split.
    """
    items = [item for item in items_of(staged) if item.sample.label and item.images]
    changed, unchanged = [], []
    for item in items:
        if any(map(is_changed, _files(item))):
            changed.append(item)
        else:
            unchanged.append(item)
    suspects = [part for part in _parts(changed, is_kept) if not is_kept(part.path)]
    if not suspects:
        return
    votes: Counter[tuple[str, str | None]] = Counter()
    overall: Counter[str] = Counter()
    for part in _parts(unchanged or changed, is_kept):
        vote = 1 if is_kept(part.path) else -1
        votes[part.role, part.item.sample.split] += vote
        overall[part.role] += vote
    for part in suspects:
        if votes.get((part.role, part.item.sample.split), overall[part.role]) > 0:
            yield part.flaw(f"which is ignored, unlike the other {part.role}s")


def _parts(items: Iterable[Item], is_kept: FileTest) -> Iterator[_Part]:
    """Yield the files of the samples of which the commit holds any."""
    for item in items:
        if any(map(is_kept, _files(item))):
            yield _Part(item, "label", item.sample.label)
            yield from (_Part(item, "image", image) for image in item.images)


def _files(item: Item) -> Sequence[str]:
    return [item.sample.label, *item.images] if item.sample.label else item.images


def _pairs(other: Version, staged: Version, options: Options) -> list[tuple[Item, Item]]:
    contents = Contents(Versions(other, staged, "", []), options)
    matching = Matching(items_of(other), items_of(staged), contents)
    return matching.in_place + matching.elsewhere
