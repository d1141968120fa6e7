"""Path patterns: `{name}` captures within a segment, `*` and `**` match without capturing."""

import re

from labelguard._base.errors import ScanError

_TOKEN = re.compile(r"(\*\*/|/\*\*$|\*\*|\*|\?|\{[^{}/]*\}|\{[^{},]*,[^{}]*\})")
_WILDCARDS = {"**/": "(?:.*/)?", "/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_EXTENSION = re.compile(r"(.*)(\.\w+)", re.DOTALL)


def is_pattern(text: str) -> bool:
    """True if the text has a wildcard or braces."""
    return bool(_TOKEN.search(text))


def translate(pattern: str) -> str:
    """Return the pattern as a regular expression. Extensions match in any letter case."""
    *pieces, ending = _split(pattern)
    parts = []
    captured = set()
    for literal, token in zip(pieces[0::2], pieces[1::2]):
        parts.append(re.escape(literal))
        name = token[1:-1]
        if token in _WILDCARDS:
            parts.append(_WILDCARDS[token])
        elif "," in name:
            options = "|".join(_translate_option(option.strip()) for option in name.split(","))
            parts.append(f"(?:{options})")
        elif not name.isidentifier():
            raise ScanError(
                f"in the pattern `{pattern}`, `{token}` is not a valid name. Write it like `{{id}}`."
            )
        elif name in captured:
            parts.append(f"(?P={name})")
        else:
            parts.append(f"(?P<{name}>[^/]+)")
            captured.add(name)
    parts.append(_translate_ending(ending))
    return "".join(parts)


def _translate_option(option: str) -> str:
    """Return the regular expression for one of the alternatives in braces, which may hold wildcards."""
    return "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in _split(option))


def _translate_ending(ending: str) -> str:
    """Return the regular expression for a pattern's last literal text, with its extension in any case."""
    match = _EXTENSION.fullmatch(ending)
    if not match:
        return re.escape(ending)
    stem, extension = match.groups()
    return f"{re.escape(stem)}(?i:{re.escape(extension)})"


def compile_pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(translate(pattern), re.DOTALL)


def literal_pieces(pattern: str) -> list[str]:
    """Return the pieces of plain text that every match of the pattern holds."""
    return list(filter(None, _split(pattern)[0::2]))


def _split(pattern: str) -> list[str]:
    """Return literal text and tokens in turn, with literal text (perhaps empty) first and last."""
    return _TOKEN.split(re.sub(r"\*{3,}", "**", pattern))
