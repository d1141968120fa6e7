"""Turns the bytes of text files into text, and sorts names."""

import io
import json
import re

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Shift JIS is not among them, because chardet then misreads 1 in 70 short Western files.
_ENCODINGS = (*_UNICODE, "cp1252", "gb18030", "euc_kr")


def detect_encoding(data: bytes) -> str:
    """Return the encoding of a file that a person saved, such as a config, a list or a log."""
    # Loading chardet would take a quarter of a small scan. Zero bytes may be those of UTF-16.
    if data.isascii() and b"\0" not in data:
        return "utf-8"
    import chardet

    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1, compat_names=False)
    # chardet names no encoding for what it takes to be binary, such as a log with color codes.
    return found["encoding"] or "utf-8"


def decode_text(data: bytes) -> str:
    """Return the text of a file that a person saved, with every line ending as a line feed."""
    text = io.TextIOWrapper(io.BytesIO(data), detect_encoding(data), errors="replace").read()
    # Joining files leaves byte-order marks in the middle, and DOS tools end with Ctrl-Z.
    return text.replace("\ufeff", "").rstrip("\x1a")


def guessed_encoding(data: bytes) -> str | None:
    """Return the encoding of a file that is not Unicode. It is a guess, so its text may be garbled."""
    encoding = detect_encoding(data)
    return None if encoding in _UNICODE else encoding


def label_encoding(head: bytes) -> str:
    """Return which UTF a label file is in, from its first bytes.

    Trainers read labels as plain UTF-8 and guess nothing, so any other answer is a flaw of the file.
    """
    return json.detect_encoding(head)


def decode_head(head: bytes) -> str:
    """Return the start of a label file as text, to recognize its format by."""
    return head.decode(label_encoding(head), "replace")


def letters_and_digits(name: str) -> str:
    """Return the name in lower case, without spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


def natural_order(path: str) -> list[tuple[int, str]]:
    """Return a key that sorts 9 before 10."""
    parts = re.split(r"0*([0-9]+)", path)
    return [(len(part) if place % 2 else 0, part) for place, part in enumerate(parts)]
