"""Writes JSON that is safe to print and easy to grep."""

import re
from collections.abc import Mapping

import msgspec

from labelguard._base.wording import LOG_COMMAND, encodable

# JSON allows these as they are, but terminals act on them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]|" + LOG_COMMAND)


def dump(document: Mapping[str, object]) -> str:
    """Return the document as JSON, with one line for each entry of a top-level list, for grep and diff."""
    fields = []
    for key, value in document.items():
        if isinstance(value, list) and value:
            entries = ",\n    ".join(map(encode, value))
            fields.append(f'  "{key}": [\n    {entries}\n  ]')
        else:
            fields.append(f'  "{key}": {encode(value)}')
    return "{\n" + ",\n".join(fields) + "\n}\n"


def encode(value: object) -> str:
    """Return the value as JSON on one line, escaping what a terminal or a CI runner would act on."""
    try:
        text = msgspec.json.encode(value).decode()
    except UnicodeEncodeError:
        text = msgspec.json.encode(_spelled_out(value)).decode()
    # Most text needs no escapes, and this test is quicker than the pattern.
    if text.isascii() and "\x7f" not in text and "##" not in text:
        return text
    return _UNSAFE.sub(lambda match: f"\\u{ord(match.group()):04x}", text)


def _spelled_out(value: object) -> object:
    """Return a copy of the value in which the undecodable bytes of file names are written as `\\xff`."""
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, dict):
        return {_spelled_out(key): _spelled_out(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_spelled_out(item) for item in value]
    return value
