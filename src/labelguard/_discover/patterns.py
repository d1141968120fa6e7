"""Path patterns: `{name}` captures within a segment, `*` and `**` match without capturing."""

import re
from collections.abc import Callable, Sequence

from labelguard._base.errors import ScanError

_TOKEN = re.compile(r"(\*\*/|/\*\*$|\*\*|\*|\?|\{[^{}/]*\})")
_WILDCARDS = {"**/": "(?:.*/)?", "/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_EXTENSION = re.compile(r"(.*)(\.\w+)", re.DOTALL)


def is_pattern(text: str) -> bool:
    """True if the text has a wildcard or braces."""
    return bool(_TOKEN.search(text))


def translate(pattern: str) -> str:
    """Return the pattern as a regular expression. Extensions match in any letter case."""
    # Literal text and tokens alternate, with literal text (perhaps empty) first and last.
    *pieces, ending = _TOKEN.split(re.sub(r"\*{3,}", "**", pattern))
    parts = []
    captured = set()
    for literal, token in zip(pieces[0::2], pieces[1::2]):
        parts.append(re.escape(literal))
        name = token[1:-1]
        if token in _WILDCARDS:
            parts.append(_WILDCARDS[token])
        elif "," in name:
            options = "|".join(re.escape(option.strip()) for option in name.split(","))
            parts.append(f"(?:{options})")
        elif not name.isidentifier():
            raise ScanError(f"in the pattern `{pattern}`, `{token}` is no name. Write it like `{{id}}`.")
        elif name in captured:
            parts.append(f"(?P={name})")
        else:
            parts.append(f"(?P<{name}>[^/]+)")
            captured.add(name)
    parts.append(_translate_ending(ending))
    return "".join(parts)


def _translate_ending(ending: str) -> str:
    """Return the regular expression for a pattern's last literal text, with its extension in any case."""
    match = _EXTENSION.fullmatch(ending)
    if not match:
        return re.escape(ending)
    stem, extension = match.groups()
    return f"{re.escape(stem)}(?i:{re.escape(extension)})"


def compile_pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(translate(pattern), re.DOTALL)


def excluder(patterns: Sequence[str], root: str) -> Callable[[str], bool]:
    """Return a test of whether the patterns exclude a path, which is relative to `root`.

    As in .gitignore, a pattern without a slash matches at any depth.
    """
    literals = set()
    expressions = []
    for spelled in patterns:
        pattern = spelled.removeprefix("./").strip("/")
        # Reports show paths with the root in front, and people paste those.
        for form in {pattern, pattern.removeprefix(root.strip("/") + "/")}:
            literals.add(form)
            if "/" not in pattern:
                expressions.append(re.compile(f"(?:.*/)?{translate(form)}(?:/.*)?", re.DOTALL))
            elif is_pattern(form):
                expressions.append(re.compile(f"{translate(form)}(?:/.*)?", re.DOTALL))

    def excluded(path: str) -> bool:
        prefix = path
        while prefix:
            if prefix in literals:
                return True
            prefix = prefix.rpartition("/")[0]
        return any(expression.fullmatch(path) for expression in expressions)

    return excluded
