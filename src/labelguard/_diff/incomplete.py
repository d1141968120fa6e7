"""Finds the samples with a file that a clone of the commit would lack."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from labelguard._diff.contents import Contents
from labelguard._diff.differences import Item
from labelguard._diff.matching import Matching
from labelguard._diff.versions import Version, Versions
from labelguard._measure.meter import Options
from labelguard._model.flaws import Flaw
from labelguard._rules.incomplete_commit import RULE
from labelguard._scan.clone import Absence, Clone


class SampleFile(NamedTuple):
    """A file of a sample."""

    item: Item
    role: str
    path: str


def left_out_files(
    on_disk: Version | None, staged: Version, clone: Clone, options: Options
) -> Iterator[Flaw]:
    """Yield the changed samples that have a file on this machine only, unless that is usual for its like.

    What is usual shows in the samples that the commit leaves alone, and best in those of the same split.
    """
    items = _with_untracked_files(staged, on_disk, options) if on_disk else staged.items
    changed: list[SampleFile] = []
    unchanged: list[SampleFile] = []
    for parts in (_sample_files(item) for item in items if item.sample.label and item.images):
        if any(clone.is_changed(part.path) for part in parts):
            changed += parts
        else:
            unchanged += parts
    missing = [part for part in changed if not clone.gets(part.path)]
    if not missing:
        return
    votes: Counter[tuple[str, str | None]] = Counter()
    overall: Counter[str] = Counter()
    examples = _of_cloned_samples(unchanged, clone)
    for part in examples or changed:
        vote = 1 if clone.gets(part.path) else -1
        votes[part.role, part.item.sample.split] += vote
        overall[part.role] += vote
    for part in missing:
        is_unusual = votes.get((part.role, part.item.sample.split), overall[part.role]) > 0
        if is_unusual or not clone.absence(part.path).may_be_meant:
            yield missing_file(part, clone, f"unlike the other {part.role}s")
        elif not examples and _is_hidden_label(part, clone):
            yield missing_file(part, clone, "so a clone gets images without labels")


def _with_untracked_files(staged: Version, on_disk: Version, options: Options) -> list[Item]:
    """Return the staged items, each as it lies on disk."""
    matching = match(on_disk, on_disk.items, staged, staged.items, options)
    wholes = {item: whole for whole, item in matching.pairs}
    return [wholes.get(item, item) for item in staged.items]


def _is_hidden_label(part: SampleFile, clone: Clone) -> bool:
    """True for an ignored label of a tracked image. What is kept out of git on purpose is the images."""
    is_ignored = part.role == "label" and clone.absence(part.path) is Absence.IGNORED
    return is_ignored and any(map(clone.gets, part.item.images))


def _of_cloned_samples(parts: Sequence[SampleFile], clone: Clone) -> list[SampleFile]:
    cloned = {part.item for part in parts if clone.gets(part.path)}
    return [part for part in parts if part.item in cloned]


def missing_file(part: SampleFile, clone: Clone, why_not_meant: str) -> Flaw:
    """Return the flaw of a missing file, at the other half of its sample if a clone gets that."""
    absence = clone.absence(part.path)
    message = f"{absence.value}, {why_not_meant}" if absence.may_be_meant else absence.value
    others = (one.path for one in _sample_files(part.item) if one.role != part.role)
    if subject := next(filter(clone.gets, others), None):
        message = f"is committed without its {part.role} {part.path}, which {message}"
    return Flaw(subject or part.path, message, rule=RULE.name, offenders=(part.path.rpartition("/")[2],))


def files_of(item: Item) -> dict[str, Sequence[str]]:
    return {"label": [item.sample.label] if item.sample.label else [], "image": item.images}


def _sample_files(item: Item) -> list[SampleFile]:
    return [SampleFile(item, role, path) for role, paths in files_of(item).items() for path in paths]


def match(
    old: Version, old_items: list[Item], new: Version, new_items: list[Item], options: Options
) -> Matching:
    return Matching(old_items, new_items, Contents(Versions(old, new), options))
