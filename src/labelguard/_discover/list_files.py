"""Reads the lines of a sample list. It forgives every fault, and reports those that a trainer stops at."""

import codecs
import io
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from labelguard._base.secrets import masked_if_url
from labelguard._base.text import decode_text, label_encoding
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import ListFault
from labelguard._storage import Store, read_limited

MAX_BYTES = 512 << 20
WINDOWS_ONLY = "which separates folders on Windows only: write forward slashes"

# A zero-width space from a web page, the byte-order mark of a file that was joined on, and DOS's Ctrl-Z.
_INVISIBLE = "\u200b\ufeff\x1a"
_MESSAGES = {
    ListFault.ENCODING: (
        "is not plain UTF-8, so the trainer misreads it: save it as UTF-8 without a byte-order mark"
    ),
    ListFault.EMPTY_LINE: "has an empty line, which the trainer takes for a sample",
    ListFault.PADDING: "has white space before or after a path, so the trainer skips the image",
    ListFault.INVISIBLE: "has an invisible character before or after a name, so the trainer misses the file",
    ListFault.BACKSLASH: f"has a backslash, {WINDOWS_ONLY}",
}


class ListFile(NamedTuple):
    """What a list says."""

    lines: list[tuple[int, str]]
    """The lines that say something, with their numbers. They are stripped, and have forward slashes."""
    flaws: list[Flaw]
    """One for each kind of fault that the trainer stops at."""


def read_list(store: Store, path: str, stops_at: Collection[ListFault] = ()) -> ListFile:
    """Return a list's lines, and its faults that are in `stops_at`. Raise FileProblem if it is unreadable."""
    data = read_limited(store, path, MAX_BYTES)
    flaws = []
    body = data if ListFault.BYTE_ORDER_MARK in stops_at else data.removeprefix(codecs.BOM_UTF8)
    text = _plain_utf8(body) if stops_at else None
    if text is None:
        text = decode_text(data)
        if ListFault.ENCODING in stops_at:
            flaws.append(_flaw(path, ListFault.ENCODING, ()))
    written = [line.removesuffix("\n") for line in io.StringIO(text.replace("\0", "\ufffd"), newline=None)]
    lines = []
    for number, raw in enumerate(written, 1):
        line = _stripped(raw).replace("\\", "/")
        if line and (not is_remark(line) or ListFault.REMARK in stops_at):
            lines.append((number, masked_if_url(line)))
    places: dict[ListFault, list[int]] = defaultdict(list)
    entries = {number for number, line in lines if not is_remark(line)}
    for number, fault in _faults_in(written, entries) if stops_at else ():
        places[fault].append(number)
    flaws += [_flaw(path, fault, numbers) for fault, numbers in places.items() if fault in stops_at]
    return ListFile(lines, flaws)


def is_remark(line: str) -> bool:
    """True for a comment, or a row of bare commas."""
    return line.startswith("#") or not line.strip(",;")


def _plain_utf8(data: bytes) -> str | None:
    """Return the text as a trainer gets it, or None if that is not what was written."""
    text = data.decode(errors="replace")
    return text if label_encoding(data) == "utf-8" and text.encode() == data else None


def _stripped(line: str) -> str:
    return line.strip().strip(_INVISIBLE).strip()


def _faults_in(written: Sequence[str], entries: Collection[int]) -> Iterator[tuple[int, ListFault]]:
    """Yield each fault with the number of its line. `entries` are the lines that name samples."""
    filled = [number for number, raw in enumerate(written, 1) if raw.strip()]
    for number, raw in enumerate(written, 1):
        if not _stripped(raw):
            yield number, ListFault.EMPTY_LINE
        if number not in entries:
            continue
        # A trainer that does not strip each line still strips the text as a whole.
        if (raw[0].isspace() and number != filled[0]) or (raw[-1].isspace() and number != filled[-1]):
            yield number, ListFault.PADDING
        if _stripped(raw) != raw.strip():
            yield number, ListFault.INVISIBLE
        if "\\" in raw and os.sep == "/":
            yield number, ListFault.BACKSLASH


def first_of_lines(count: int) -> str:
    """Return the end of a message that stands for this many lines."""
    return f" (the first of {count:,} such lines)" if count > 1 else ""


def _flaw(path: str, fault: ListFault, numbers: Sequence[int]) -> Flaw:
    message = _MESSAGES[fault] + first_of_lines(len(numbers))
    return Flaw(path, message, min(numbers, default=None), "malformed", (fault.value,))
