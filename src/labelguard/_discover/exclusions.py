"""Which files the `exclude` setting leaves out, in a time that does not grow with its number of entries."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from labelguard._base.errors import ScanError
from labelguard._base.paths import absolute_path
from labelguard._base.wording import encodable, printable
from labelguard._discover.patterns import is_pattern, literal_pieces, translate

_FEW_PATTERNS = 16
"""Up to this many patterns, trying each is quicker than looking them up."""


class Exclusions:
    """The entries of `exclude`, for the paths below one root.

    As in .gitignore, an entry without a slash matches at any depth. An entry that is the very name of one of
    `paths` stands for that alone, whatever characters it has.
    """

    def __init__(self, entries: Sequence[str], root: str, paths: Iterable[str]) -> None:
        self._used: set[str] = set()
        self._paths: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._expressions: dict[re.Pattern[str], str] = {}
        odd_names = _odd_names(paths) if any(map(is_pattern, entries)) else set()
        roots = [*_spellings(root), absolute_path(root)]
        prefixes = [spelling.removeprefix("./").strip("/") + "/" for spelling in roots]
        expressions = {}
        for given in entries:
            entry = given.removeprefix("./").strip("/")
            # Reports show paths with the root in front, and people paste those.
            forms = {entry, *(entry.removeprefix(prefix) for prefix in prefixes)}
            self._paths |= dict.fromkeys(forms, given)
            anywhere = "/" not in entry
            if anywhere:
                self._names[_with_lowercase_extension(entry)] = given
            if odd_names.isdisjoint(forms):
                for form in filter(is_pattern, forms):
                    if expression := _compile(form, anywhere=anywhere):
                        expressions[expression] = form
                        self._expressions[expression] = given
        self._patterns = _PatternIndex(expressions)

    def covers(self, path: str) -> bool:
        """True if the path, which is relative to the root, or a folder above it is excluded."""
        entries = set(self._entries_for(path))
        self._used |= entries
        return bool(entries)

    def unused(self) -> list[str]:
        """Return the entries that have covered none of the paths which were asked about."""
        # Of two spellings of one path, only the later is kept.
        return [entry for entry in dict.fromkeys(self._paths.values()) if entry not in self._used]

    def _entries_for(self, path: str) -> Iterator[str]:
        for prefix in _spellings(path):
            while prefix:
                if prefix in self._paths:
                    yield self._paths[prefix]
                prefix, _, name = prefix.rpartition("/")
                if self._names and (entry := self._names.get(_with_lowercase_extension(name))):
                    yield entry
        yield from map(self._expressions.__getitem__, self._patterns.matching(path))


class _PatternIndex:
    """Patterns filed under their rarest piece of plain text, so that a path is tried against only a few."""

    def __init__(self, patterns: dict[re.Pattern[str], str]) -> None:
        self._always: list[re.Pattern[str]] = []
        self._by_piece: dict[str, list[re.Pattern[str]]] = {}
        pieces = {expression: literal_pieces(text.casefold()) for expression, text in patterns.items()}
        uses = Counter(piece for its_pieces in pieces.values() for piece in its_pieces)
        for expression, its_pieces in pieces.items():
            if its_pieces and len(patterns) > _FEW_PATTERNS:
                rarest = min(its_pieces, key=lambda piece: (uses[piece], -len(piece)))
                self._by_piece.setdefault(rarest, []).append(expression)
            else:
                self._always.append(expression)
        self._lengths = set(map(len, self._by_piece))

    def matching(self, path: str) -> Iterator[re.Pattern[str]]:
        return (expression for expression in self._candidates(path) if expression.fullmatch(path))

    def _candidates(self, path: str) -> Iterator[re.Pattern[str]]:
        yield from self._always
        for length in self._lengths:
            folded = path.casefold()
            for start in range(len(folded) - length + 1):
                yield from self._by_piece.get(folded[start : start + length], ())


def _compile(pattern: str, *, anywhere: bool) -> re.Pattern[str] | None:
    """Return the expression for a pattern and all below it, or None if its braces can only be a name's."""
    try:
        expression = translate(pattern) + "(?:/.*)?"
    except ScanError:
        return None
    if anywhere:
        expression = "(?:.*/)?" + expression
    return re.compile(expression, re.DOTALL)


def _odd_names(paths: Iterable[str]) -> set[str]:
    """Return the paths, the folders above them and the names in them that would read as patterns."""
    odd = set()
    for path in filter(is_pattern, paths):
        for prefix in _spellings(path):
            while prefix:
                odd.add(prefix)
                prefix, _, name = prefix.rpartition("/")
                odd.add(name)
    return set(filter(is_pattern, odd))


def _spellings(path: str) -> Collection[str]:
    """Return the path, and what it becomes when it is pasted from a report into a config.

    Reports escape odd characters with a backslash, which a config reads as a slash.
    """
    if path.isprintable() and "\\" not in path and "##" not in path:
        return (path,)
    pasted = (shown.replace("\\", "/") for shown in (printable(path), encodable(path)))
    return {path, *(spelling.strip("/") for spelling in pasted)}


def _with_lowercase_extension(name: str) -> str:
    stem, dot, extension = name.rpartition(".")
    if dot:
        return f"{stem}.{extension.lower()}"
    return name
