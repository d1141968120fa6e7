"""Resolves the paths in a training config as the trainer does, also if they were written for Windows."""

import os
import posixpath
import re
from collections.abc import Sequence

from labelguard._base.paths import shared_names, spelled_like
from labelguard._storage import Store, join

_DRIVE = re.compile(r"[A-Za-z]:[/\\]")
_MOST_FOLDERS_UP = 6


def with_slashes(path: str) -> str:
    return path.replace("\\", "/")


def has_drive(path: str) -> bool:
    return bool(_DRIVE.match(path))


def is_absolute(path: str) -> bool:
    return "://" in path or os.path.isabs(path) or has_drive(path)


def under(root: str, path: str) -> str:
    """Join two paths as trainers do: an absolute path or a URL stands alone."""
    if is_absolute(path):
        return path
    return join(root, path)


def opened_from(store: Store, folder: str, path: str) -> str:
    """Return what a trainer that is started in the folder opens for the path."""
    return store.resolve(under(folder, with_slashes(path)))


def shared_folder(paths: Sequence[str]) -> str:
    """Return the deepest folder that holds all the paths or is one of them, or "" if there is none."""
    normalized = (path if "://" in path else posixpath.normpath(path) for path in map(with_slashes, paths))
    return "/".join(shared_names(path.removesuffix("/") for path in normalized))


def lies_under(path: str, folder: str) -> bool:
    """True if the path is in the folder or is that folder, going by their spelling."""
    if shared_folder([folder]) == ".":
        return not is_absolute(path)
    return shared_folder([path, folder]) == shared_folder([folder])


def working_folders(store: Store, file: str) -> list[str]:
    """Return where the trainer may be started: here, or else in or above the folder of its config."""
    folders = ["."]
    if "://" not in file and not store.is_archived(file):
        folder = os.path.abspath(file)
        for _ in range(_MOST_FOLDERS_UP):
            folder = os.path.dirname(folder)
            folders.append(store.resolve(spelled_like(folder, file)))
    return list(dict.fromkeys(folders))
