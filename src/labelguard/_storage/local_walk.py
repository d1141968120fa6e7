"""Lists a folder on this machine with all that is below it, through links to other folders."""

import os
import stat
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from labelguard._storage.base import Listing, join


class _Link(NamedTuple):
    """A link to a folder, as the walk has reached it."""

    path: str
    """Relative to the root."""
    place: str
    """Where the link really lies, which is the same by whichever way it is reached."""
    trail: tuple[str, ...]
    """The places of the links that led here, and its own."""


class LocalWalk:
    """One walk of a folder, given by its absolute path."""

    def __init__(self, root: str, enter: Callable[[str], bool]) -> None:
        self._root = root
        self._enter = enter
        self._listing = Listing()
        self._waiting: deque[_Link] = deque()
        self._targets: dict[str, str] = {}
        # Real folders with a link to a folder somewhere below them.
        self._above_links: set[str] = set()

    def run(self) -> Listing:
        """Return the listing. Links come after real folders, so the shortest way to a folder is taken."""
        self._list_below("", os.path.realpath(self._root), ())
        followed: set[str] = set()
        named: set[str] = set()
        while self._waiting:
            link = self._waiting.popleft()
            target = self._targets[link.place]
            if _leads_back(target, link.trail):
                reason = "a link back to a folder above it"
            elif link.place in followed and target in self._above_links:
                # The number of ways through such links grows exponentially.
                reason = "a link that was followed under another name"
            else:
                followed.add(link.place)
                self._list_below(link.path, target, link.trail)
                continue
            if link.place not in named:
                named.add(link.place)
                self._listing.skipped[link.path] = reason
        return self._listing

    def _list_below(self, top: str, real_top: str, trail: tuple[str, ...]) -> None:
        """List a folder and the real folders below it, and queue the links to other folders."""
        pending = [(top, real_top)]
        while pending:
            folder, real = pending.pop()
            names: list[str] = []
            others = []
            try:
                with os.scandir(join(self._root, folder)) as scan:
                    for entry in scan:
                        if entry.is_file(follow_symlinks=False) or not self._is_folder(entry, folder):
                            names.append(entry.name)
                        else:
                            others.append(entry)
            except OSError as error:
                self._listing.problems[folder] = f"this folder cannot be listed: {error.strerror}"
                continue
            self._listing.folders[folder] = names
            # Which of two ways to a link comes first must not depend on the file system.
            for entry in sorted(others, key=lambda entry: entry.name):
                child, place = join(folder, entry.name), os.path.join(real, entry.name)
                if not self._enter(child):
                    continue
                if entry.is_symlink():
                    self._queue(_Link(child, place, (*trail, place)))
                else:
                    pending.append((child, place))

    def _is_folder(self, entry: os.DirEntry[str], folder: str) -> bool:
        """True for a folder or a link to one. A link that leads nowhere is recorded."""
        if not entry.is_symlink():
            return entry.is_dir()
        try:
            return stat.S_ISDIR(os.stat(entry.path).st_mode)
        except OSError:
            self._listing.dead_links[join(folder, entry.name)] = broken_link(entry.path)
            return False

    def _queue(self, link: _Link) -> None:
        self._waiting.append(link)
        if link.place in self._targets:
            return
        self._targets[link.place] = os.path.realpath(link.place)
        above = os.path.dirname(link.place)
        while above not in self._above_links:
            self._above_links.add(above)
            above = os.path.dirname(above)


def _leads_back(target: str, trail: tuple[str, ...]) -> bool:
    """True if the folder `target` holds one of the links that the walk came through."""
    inside = os.path.join(target, "")
    return any(place.startswith(inside) for place in trail)


def broken_link(path: str) -> str:
    """Return the message for a link whose target is missing."""
    try:
        return f"is a broken link to {os.readlink(path)}"
    except OSError as error:
        return f"is a link that cannot be read: {error.strerror}"
