"""Path patterns: `{name}` captures within a segment, `*` and `**` match without capturing."""

import re
from collections.abc import Callable, Sequence

from labelguard._base.errors import ScanError

_TOKEN = re.compile(r"(\*\*/|/\*\*$|\*\*|\*|\?|\{[^{}/]*\})")
_WILDCARDS = {"**/": "(?:.*/)?", "/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_EXTENSION = re.compile(r"(.*)(\.\w+)", re.DOTALL)


def is_pattern(text: str) -> bool:
    return bool(_TOKEN.search(text))


def translate(pattern: str) -> str:
    """The pattern as a regular expression. Extensions match in any letter case."""
    parts, seen = [], set()
    tokens = _TOKEN.split(re.sub(r"\*{3,}", "**", pattern))
    for i, token in enumerate(tokens):
        name = token[1:-1]
        if i % 2 == 0:
            ending = _EXTENSION.fullmatch(token) if i == len(tokens) - 1 else None
            parts.append(f"{re.escape(ending[1])}(?i:{re.escape(ending[2])})" if ending else re.escape(token))
        elif token in _WILDCARDS:
            parts.append(_WILDCARDS[token])
        elif "," in name:
            parts.append(f"(?:{'|'.join(re.escape(option.strip()) for option in name.split(','))})")
        elif not name.isidentifier():
            raise ScanError(f"in the pattern `{pattern}`, `{token}` is no name. Write it like `{{id}}`.")
        else:
            parts.append(f"(?P={name})" if name in seen else f"(?P<{name}>[^/]+)")
            seen.add(name)
    return "".join(parts)


def compile_pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(translate(pattern), re.DOTALL)


def excluder(patterns: Sequence[str], root: str) -> Callable[[str], bool]:
    """Tests a path relative to `root`. As in .gitignore, a pattern without a slash matches at any depth."""
    literals, expressions = set(), []
    for spelled in patterns:
        pattern = spelled.removeprefix("./").strip("/")
        # Reports show paths with the root in front, and people paste those.
        for form in {pattern, pattern.removeprefix(root.strip("/") + "/")}:
            literals.add(form)
            if is_pattern(form) or "/" not in pattern:
                anywhere = "" if "/" in pattern else "(?:.*/)?"
                expressions.append(re.compile(f"{anywhere}{translate(form)}(?:/.*)?", re.DOTALL))

    def excluded(path: str) -> bool:
        prefix = path
        while prefix and prefix not in literals:
            prefix = prefix.rpartition("/")[0]
        return bool(prefix) or any(expression.fullmatch(path) for expression in expressions)

    return excluded
