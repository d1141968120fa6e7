"""Tells which real paths lie in which."""

from collections.abc import Container, Iterable, Sequence


def holder_of(place: str, folders: Container[str]) -> str | None:
    """Return the real path among these that is the given one, or holds it."""
    while place and place not in folders:
        place = place.rpartition("/")[0]
    return place or None


def lies_in(place: str, folders: Iterable[str]) -> bool:
    """True if a real path is one of these, or lies under one."""
    return any(place == folder or place.startswith(folder.removesuffix("/") + "/") for folder in folders)


def overlaps(place: str, folders: Sequence[str]) -> bool:
    """True if a real path lies in one of these, or holds one."""
    return lies_in(place, folders) or any(lies_in(folder, [place]) for folder in folders)
