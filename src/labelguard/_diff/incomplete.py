"""Finds the samples with a file that a clone of the commit would lack."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from labelguard._diff.contents import Contents
from labelguard._diff.differences import Item
from labelguard._diff.items import items_of
from labelguard._diff.matching import Matching
from labelguard._diff.versions import Version, Versions
from labelguard._measure.meter import Options
from labelguard._model.flaws import Flaw
from labelguard._rules.incomplete_commit import RULE
from labelguard._scan.clone import Clone


class _Part(NamedTuple):
    """A file of a sample."""

    item: Item
    role: str
    path: str


def lost_files(
    parent: Version, was_cloned: Callable[[str], bool], staged: Version, clone: Clone, options: Options
) -> Iterator[Flaw]:
    """Yield the samples of which a clone gets less than before the commit, wherever their files lay then."""

    def is_lost(path: str) -> bool:
        return not clone.gets(path) and (was_cloned(path) or not staged.store.kind(path))

    for old, new in _pairs(parent, staged, options):
        for role in ("label", "image") if new.sample.label else ():
            before, after = _files(old)[role], _files(new)[role]
            if len(after) < len(before) or sum(map(clone.gets, after)) < sum(map(was_cloned, before)):
                for path in filter(is_lost, before):
                    yield _flaw(_Part(new, role, path), clone, "although the last commit has it")


def left_out_files(
    on_disk: Version | None, staged: Version, clone: Clone, options: Options
) -> Iterator[Flaw]:
    """Yield the changed samples that have a file on this machine only, unless that is usual for its like.

    What is usual shows in the samples that the commit leaves alone, and best in those of the same split.
    """
    wholes = {item.key: whole for whole, item in _pairs(on_disk, staged, options)} if on_disk else {}
    items = [wholes.get(item.key, item) for item in items_of(staged)]
    changed: list[_Part] = []
    unchanged: list[_Part] = []
    for parts in (_parts(item) for item in items if item.sample.label and item.images):
        if any(clone.is_changed(part.path) for part in parts):
            changed += parts
        else:
            unchanged += parts
    missing = [part for part in changed if not clone.gets(part.path)]
    if not missing:
        return
    votes: Counter[tuple[str, str | None]] = Counter()
    overall: Counter[str] = Counter()
    for part in _of_cloned_samples(unchanged, clone) or changed:
        vote = 1 if clone.gets(part.path) else -1
        votes[part.role, part.item.sample.split] += vote
        overall[part.role] += vote
    for part in missing:
        is_unusual = votes.get((part.role, part.item.sample.split), overall[part.role]) > 0
        if is_unusual or not clone.absence(part.path).may_be_meant:
            yield _flaw(part, clone, f"unlike the other {part.role}s")


def _of_cloned_samples(parts: Sequence[_Part], clone: Clone) -> list[_Part]:
    cloned = {id(part.item) for part in parts if clone.gets(part.path)}
    return [part for part in parts if id(part.item) in cloned]


def _flaw(part: _Part, clone: Clone, why_not_meant: str) -> Flaw:
    """Return the flaw of a missing file, at the other half of its sample if a clone gets that."""
    absence = clone.absence(part.path)
    message = f"{absence.value}, {why_not_meant}" if absence.may_be_meant else absence.value
    others = (one.path for one in _parts(part.item) if one.role != part.role)
    if subject := next(filter(clone.gets, others), None):
        message = f"is committed without its {part.role} {part.path}, which {message}"
    return Flaw(subject or part.path, message, rule=RULE.name, offenders=(part.path.rpartition("/")[2],))


def _files(item: Item) -> dict[str, Sequence[str]]:
    return {"label": [item.sample.label] if item.sample.label else [], "image": item.images}


def _parts(item: Item) -> list[_Part]:
    return [_Part(item, role, path) for role, paths in _files(item).items() for path in paths]


def _pairs(other: Version, staged: Version, options: Options) -> list[tuple[Item, Item]]:
    contents = Contents(Versions(other, staged, "", []), options)
    matching = Matching(items_of(other), items_of(staged), contents)
    return matching.in_place + matching.elsewhere
