"""Small text files that a config names."""

import os
import posixpath

from labelguard._base.errors import ScanError
from labelguard._base.text import decode_text
from labelguard._config.nodes import MAX_BYTES
from labelguard._storage import FileProblem, Store, join, read_limited


def read_text(store: Store, file: str) -> str:
    try:
        return decode_text(read_limited(store, file, MAX_BYTES))
    except FileProblem as problem:
        raise ScanError(f"{file} {problem}.") from None


def read_class_list(store: Store, file: str) -> tuple[str, ...]:
    """Return the file's lines, stripped, without the blank ones."""
    return tuple(filter(None, map(str.strip, read_text(store, file).split("\n"))))


def beside(store: Store, file: str, relative: str) -> str:
    """Resolve a path that a config file gives, relative to that file."""
    if "://" in relative:
        return relative
    if os.path.isabs(os.path.expanduser(relative)):
        return store.resolve(relative)
    return store.resolve(join(posixpath.dirname(file), relative))
