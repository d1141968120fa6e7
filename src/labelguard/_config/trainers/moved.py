"""Follows the paths that a trainer's file holds for another machine to the data on this one."""

import posixpath
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from labelguard._base.wording import listed
from labelguard._config.trainers.paths import has_drive, is_absolute, shared_folder
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import SplitEntry
from labelguard._storage import Store, join

# As from project/yolov5/data/ up to the project.
_MOST_FOLDERS_UP = 3


def by_ending(store: Store, file: str, path: str, shortest: int = 1) -> Iterator[str]:
    """Yield what the path's last names lead to from the file's folder or one above it, the nearest first."""
    names = [name for name in path.split("/") if name not in ("", ".", "..")]
    folders = [posixpath.dirname(file)]
    # In a bucket, the user may have no right to look outside PATH, and an archive must be whole by itself.
    while "://" not in file and len(folders) <= _MOST_FOLDERS_UP and folders[-1] not in ("", "/"):
        if store.is_archived(file) and not store.is_archived(posixpath.dirname(folders[-1])):
            break
        folders.append(posixpath.dirname(folders[-1]))
    for folder in folders:
        for start in range(len(names) - shortest + 1):
            place = store.resolve(join(folder, "/".join(names[start:])))
            if store.kind(place):
                yield place


def moved_splits(store: Store, file: str, splits: Sequence[SplitEntry]) -> dict[SplitEntry, str]:
    """Return the place of each split whose absolute path is not there, but ends like one that is."""
    places = {}
    for split in splits:
        if not is_foreign(store, split.source):
            continue
        shortest = 2 if _ends_like_another(split.source, [one.source for one in splits]) else 1
        if place := next(by_ending(store, file, split.source, shortest), None):
            places[split] = place
    return places


def is_foreign(store: Store, path: str) -> bool:
    """True for an absolute path that leads nowhere on this machine."""
    is_url = "://" in path and not has_drive(path)
    return is_absolute(path) and not is_url and not store.kind(store.resolve(path))


def _ends_like_another(source: str, sources: Sequence[str]) -> bool:
    """True if the path's last name, such as `images`, could as well lead to another split."""
    shared = shared_folder(sources)
    name = posixpath.basename(source.rstrip("/"))
    return any(name in other.removeprefix(shared).split("/") for other in sources if other != source)


def rebased(splits: Sequence[SplitEntry], places: dict[SplitEntry, str], base: str) -> tuple[SplitEntry, ...]:
    """Return the splits, with those that have moved spelled from the folder `base`."""
    return tuple(
        replace(split, source=posixpath.relpath(places[split], base), written=split.source)
        if split in places
        else split
        for split in splits
    )


def written_elsewhere(
    file: str, places: dict[SplitEntry, str], base: SplitEntry | None = None, root: str = ""
) -> Flaw:
    """Return the one flaw of all that has moved: the splits, and the entry `base` that stood for `root`."""
    moved = ({base: root} if base else {}) | places
    first = next(iter(moved))
    message = f"has `{first.name}: {first.source}`, which is not there"
    if others := list(dict.fromkeys(f"`{one.name}`" for one in moved if one.name != first.name)):
        message += f", and similar paths in {listed(others)}"
    message += f". The data was read from {shared_folder(list(moved.values())) or '.'}"
    return Flaw(file, message, first.line, "stale-path", tuple(dict.fromkeys(one.source for one in moved)))
