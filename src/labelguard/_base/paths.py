"""Local paths with forward slashes, as reports and baselines spell them on every system."""

import os
from collections.abc import Iterable


def absolute_path(path: str) -> str:
    """Return the path from the top, with its drive on Windows."""
    return os.path.abspath(path).replace(os.sep, "/")


def relative_path(path: str, start: str = ".") -> str:
    """Return the path as seen from `start`, or from the top if the two are on different drives."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:
        return absolute_path(path)


def shared_names(paths: Iterable[str]) -> list[str]:
    """Return the names that all the paths start with."""
    return list(os.path.commonprefix([path.split("/") for path in paths]))


def spelled_like(path: str, model: str) -> str:
    """Return a path that was derived from `model`: from the top only if that is."""
    return absolute_path(path) if os.path.isabs(model) else relative_path(path)
