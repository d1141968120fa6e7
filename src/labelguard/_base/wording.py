"""Small pieces of English that messages share."""

import re
from collections.abc import Iterable, Sequence

LOG_COMMAND = r"#(?=#(?:vso)?\[)"
"""GitHub's and Azure's runners act on `##[...]` anywhere in a line of output."""

# Controls, line and paragraph separators, direction overrides, noncharacters and undecodable bytes.
# They are slow to compile and seldom needed, so `re` compiles them on first use.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]|" + LOG_COMMAND
_UNDECODABLE = "[\ud800-\udfff]"


def _spell_out(match: re.Match[str]) -> str:
    """Return the matched character as a backslash escape."""
    code = ord(match.group())
    # Python decodes a file name's undecodable bytes 0x80 to 0xFF to these surrogates.
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    if code == ord("#"):
        return "\\x23"
    return match.group().encode("unicode_escape").decode()


def printable(text: str) -> str:
    """Return the text on one line, escaping what a terminal or a CI runner would act on."""
    if text.isprintable() and "##" not in text:
        return text
    return re.sub(_UNSAFE, _spell_out, text)


def escape_ci_command(line: str) -> str:
    """Put `./` before a line that starts with `::`, which CI runners would take for a command.

    If the line is a path, it still names the same file.
    """
    if line.lstrip().startswith("::"):
        return "./" + line
    return line


def encodable(text: str) -> str:
    """Return the text with undecodable bytes escaped, for report formats that escape controls themselves."""
    if text.isascii():
        return text
    return re.sub(_UNDECODABLE, _spell_out, text)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Return the count with its noun, as in "1 box" or "1,200 boxes"."""
    if count == 1:
        return f"1 {noun}"
    if plural:
        return f"{count:,} {plural}"
    if noun.endswith(("s", "x")):
        return f"{count:,} {noun}es"
    return f"{count:,} {noun}s"


def listed(items: Sequence[object], limit: int = 5) -> str:
    """Join the first `limit` items with commas, and count the rest, as in "a, b and 3 more"."""
    shown = ", ".join(map(str, items[:limit]))
    if len(items) <= limit:
        return shown
    return f"{shown} and {len(items) - limit:,} more"


def closest(word: str, choices: Iterable[str]) -> str | None:
    """Return the choice most like the word, in any letter case, or None if none is close."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower(), by_lower, n=1)
    if not matches:
        return None
    return by_lower[matches[0]]


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the closest choice, to append to a message, or "" if none is close."""
    match = closest(word, choices)
    if not match:
        return ""
    return f" Did you mean `{match}`?"


def dimensions(shape: Sequence[int]) -> str:
    """Return a shape as text: width x height for a picture, as viewers show it, and otherwise axis order."""
    if len(shape) == 2:
        height, width = shape
        return f"{width}x{height}"
    return "x".join(map(str, shape))


def position(index: Sequence[int]) -> str:
    """Return an array index as text: a row and a column in a picture, and otherwise a list."""
    if len(index) == 2:
        return f"row {index[0]}, col {index[1]}"
    return f"index {list(index)}"


def inflected(template: str, count: int) -> str:
    """Replace `#` in the template with the count, and each `<one|many>` with the form that fits it."""
    chosen_form = r"\1" if count == 1 else r"\2"
    text = re.sub(r"<([^<>|]*)\|([^<>|]*)>", chosen_form, template)
    return text.replace("#", f"{count:,}")


def spelled(value: object) -> str:
    """Return a value as a config would give it. Floats keep every digit: 0.9999999998 is not 1."""
    if isinstance(value, tuple):
        return str(list(value))
    return str(value)


def without_folders(message: str) -> str:
    """Return a message with each path in it cut down to the file's name."""
    return re.sub(r"[^\s`]*/", "", message)
