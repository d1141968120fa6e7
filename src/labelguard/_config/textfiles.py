"""Small text files that a config names."""

import json
import os
import posixpath
from collections.abc import Sequence
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._base.text import decode_text
from labelguard._config.nodes import MAX_BYTES
from labelguard._storage import FileProblem, Store, join, read_limited

_MAX_BASES = 100


def read_text(store: Store, file: str) -> str:
    store.settings_read.add(file)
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


def parse_json(text: str, file: str, **options: Any) -> Any:
    """Return the document, or raise ScanError. `options` are those of `json.loads`."""
    try:
        return json.loads(text, **options)
    except json.JSONDecodeError as error:
        raise ScanError(f"{file}, line {error.lineno}: this is not valid JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise ScanError(f"{file} is nested too deeply, or has a number that is too long.") from None


def check_base(store: Store, base: str, chain: Sequence[str], n_loaded: int, where: str) -> None:
    """Raise ScanError unless a trainer's base config can be loaded. `chain` has the files that led to it."""
    if store.kind(base) != "file":
        raise ScanError(f"{where}: the base config {base} is not there.")
    if base in chain:
        raise ScanError(f"{where}: the bases run in a loop: {' -> '.join([*chain, base])}.")
    if n_loaded >= _MAX_BASES:
        raise ScanError(f"{where}: more than the limit of {_MAX_BASES} base configs.")
