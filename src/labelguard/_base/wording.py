"""Small pieces of English that messages share."""

import re
from collections.abc import Iterable, Sequence

LOG_COMMAND = r"#(?=#(?:vso)?\[)"
"""GitHub's and Azure's runners act on `##[...]` anywhere in a line of output."""

# Controls, line and paragraph separators, direction overrides, noncharacters and undecodable bytes.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]|" + LOG_COMMAND)
_UNDECODABLE = re.compile("[\ud800-\udfff]")


def _spell_out(match: re.Match[str]) -> str:
    code = ord(match.group())
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    return "\\x23" if code == ord("#") else match.group().encode("unicode_escape").decode()


def printable(text: str) -> str:
    """The text on one line, with nothing that a terminal would act on."""
    return text if text.isprintable() and "##" not in text else _UNSAFE.sub(_spell_out, text)


def escape_ci_command(line: str) -> str:
    """CI runners take a line that starts with `::` for a command. As a path, this names the same file."""
    return "./" + line if line.lstrip().startswith("::") else line


def encodable(text: str) -> str:
    """The text with undecodable bytes spelled out, for formats that escape controls themselves."""
    return text if text.isascii() else _UNDECODABLE.sub(_spell_out, text)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + ('es' if noun.endswith(('s', 'x')) else 's')}"


def listed(items: Sequence[object], limit: int = 5) -> str:
    shown = ", ".join(map(str, items[:limit]))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def closest(word: str, choices: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower(), by_lower, n=1)
    return by_lower[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing."""
    match = closest(word, choices)
    return f" Did you mean `{match}`?" if match else ""


def dimensions(shape: Sequence[int]) -> str:
    """Pictures read width x height, as viewers show them; other arrays keep their axis order."""
    return "x".join(map(str, reversed(shape) if len(shape) == 2 else shape))


def position(index: Sequence[int]) -> str:
    return f"row {index[0]}, col {index[1]}" if len(index) == 2 else f"index {list(index)}"


def inflected(template: str, count: int) -> str:
    """Fills in `#` with the count, and picks from each `<one|many>`."""
    text = re.sub(r"<([^<>|]*)\|([^<>|]*)>", r"\1" if count == 1 else r"\2", template)
    return text.replace("#", f"{count:,}")


def spelled(value: object) -> str:
    """A value as a config would give it. Floats keep every digit: 0.9999999998 is not 1."""
    return str(list(value)) if isinstance(value, tuple) else str(value)
