"""Reads a log of any size in overlapping windows, since its lines may have been run together."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO, NamedTuple

from labelguard._base.text import detect_encoding

WINDOW_BYTES = 1 << 20
_OVERLAP = 1024
_CONTEXT = 110

# Color and cursor codes.
_CODES = re.compile(rb"\x1b\[[0-9;?]{0,20}[A-Za-z]")
# Color codes as they look once a paste has lost the escape, and as notebooks save them.
_BARE_CODES = re.compile(rb"\[[0-9;]{1,20}m")
_SPELLED_CODES = re.compile(rb"\\(?:u001b|x1b)\[[0-9;]{1,20}m")
_ZEROS = bytes.maketrans(b"123456789", b"000000000")
# Python's marks under the failing part of a source line.
_UNDERLINE = re.compile(rb"[~^]{4,}")
_ESCAPES = {
    b"&gt;": b">",
    b"&lt;": b"<",
    b"&amp;": b"&",
    b"&quot;": b'"',
    b"&#39;": b"'",
    b"\\n": b" ",
    "\N{NO-BREAK SPACE}".encode(): b" ",
}


class Line(NamedTuple):
    number: int
    text: str


@dataclass
class Window:
    text: bytes
    lowered: bytes
    first_line: int
    last: bool
    offset: int
    """Where it starts in the whole log."""

    @cached_property
    def outline(self) -> bytes:
        """Each distinct line once, in lower case and with 0 for each digit.

        A training log repeats a few lines with other numbers, so a word is ruled out much sooner here.
        """
        return b"\n".join(set(self.lowered.translate(_ZEROS).splitlines()))

    def may_hold(self, word: bytes) -> bool:
        """False if this lower-case word is certainly not in the window."""
        return word.translate(_ZEROS) in self.outline

    def is_whole(self, match: re.Match[bytes]) -> bool:
        """A match at the very end may go on, and comes again in the next window."""
        return self.last or match.end() < len(self.text) - _OVERLAP // 2

    def line_at(self, match: re.Match[bytes]) -> Line:
        start, end = match.span()
        before = re.split(rb"[\r\n]", self.text[max(0, start - _CONTEXT) : start])[-1]
        after = re.split(rb"[\r\n]", self.text[end : end + _CONTEXT])[0]
        text = b" ".join((before + self.text[start:end] + after).split()).decode(errors="ignore")
        return Line(
            self.first_line + self.text.count(b"\n", 0, start), "..." * (len(before) == _CONTEXT) + text
        )


def windows(log: BinaryIO) -> Iterator[Window]:
    piece = log.read(WINDOW_BYTES)
    encoding = detect_encoding(piece)
    # The patterns are ASCII, so only the wide encodings need converting.
    decoder = None
    if encoding.startswith(("utf-16", "utf-32")):
        decoder = codecs.getincrementaldecoder(encoding)("replace")
    tail, line, offset = b"", 1, 0
    while piece:
        text = _cleaned(tail + (decoder.decode(piece).encode(errors="replace") if decoder else piece))
        piece = log.read(WINDOW_BYTES)
        yield Window(text, text.lower(), line, last=not piece, offset=offset)
        tail = text[-_OVERLAP:]
        line += text.count(b"\n", 0, len(text) - len(tail))
        offset += len(text) - len(tail)


def _cleaned(text: bytes) -> bytes:
    # Zero bytes are what remains of UTF-16 that was appended to a UTF-8 log.
    text = _CODES.sub(b"", text.replace(b"\0", b""))
    text = _BARE_CODES.sub(b"", _SPELLED_CODES.sub(b"", text) if b"\\" in text else text)
    # One byte is found many times faster than several.
    if b"^" in text and b"^^^^" in text:
        text = _UNDERLINE.sub(b"", text)
    for escape, plain in _ESCAPES.items():
        if escape[:1] in text:
            text = text.replace(escape, plain)
    return text
