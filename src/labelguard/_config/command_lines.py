"""Command lines for messages to suggest.

They repeat the user's own paths and flags, so that they can be pasted.
"""

import itertools
import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from labelguard._base.wording import printable
from labelguard._config.nodes import Node
from labelguard._config.overrides import CLASS_MAP_FLAGS, OWN_FLAGS, from_keywords, to_flags
from labelguard._model.choices import Choice
from labelguard._model.value_map import Value

# These say which files to check, so they still apply under another config.
_FILE_KEYS = ("labels", "images", "exclude")

_ON_WINDOWS = os.name == "nt"
# PowerShell splits a word such as `-1.5=0` at its dot.
_BARE_ON_WINDOWS = r"[\w=-]+|[\w./][\w./:=+-]*"
_BACKSLASHES_BEFORE_QUOTE = r'(\\+)(?="|\Z)'
# PowerShell also ends a string at typographic double quotes.
_SPECIAL_TO_POWERSHELL = r"[`\u201c-\u201e]|\$(?=[\w({$?^:])"


def shell_line(words: Iterable[str]) -> str:
    """Return the words as a command line that still gives the same words after a report has printed it."""
    if _ON_WINDOWS:
        return " ".join(map(_quote_for_windows, words))
    return " ".join(map(_quote_for_posix, words))


def _quote_for_windows(word: str) -> str:
    """Quote a word for both cmd.exe and PowerShell, or for PowerShell where no spelling suits both."""
    if re.fullmatch(_BARE_ON_WINDOWS, word):
        return word
    word = re.sub(_BACKSLASHES_BEFORE_QUOTE, r"\1\1", word).replace('"', '""')
    word = re.sub(_SPECIAL_TO_POWERSHELL, r"`\g<0>", word)
    pieces = []
    for character in word:
        # Reports escape `##`, which starts a command to some CI runners.
        if printable(character) != character or (character == "#" and "##" in word):
            pieces.append(f"$([regex]::Unescape('{_utf16_escapes(character)}'))")
        else:
            pieces.append(character)
    return '"' + "".join(pieces) + '"'


def _utf16_escapes(character: str) -> str:
    """Return the character as .NET escapes it: one `\\uXXXX` for each UTF-16 unit."""
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)


def _quote_for_posix(word: str) -> str:
    """Quote a word for a POSIX shell, with `$'...'` if it has characters that reports would escape."""
    if printable(word) == word:
        return shlex.quote(word)
    pieces = []
    for character in word:
        if character in "\\'#!" or printable(character) != character:
            # Octal escapes have a fixed length, so a digit may follow one.
            pieces += [f"\\{byte:03o}" for byte in os.fsencode(character)]
        else:
            pieces.append(character)
    return "$'" + "".join(pieces) + "'"


def as_argument(path: str) -> str:
    """Return the path so that no program takes it for a flag."""
    if path.startswith("-"):
        return f"./{path}"
    return path


def split_pairs(word: str) -> list[str]:
    """Return the pairs in one value of --map. A comma parts them, unless it is in a name."""
    parts = word.split(",")
    return parts if all("=" in part for part in parts) else [word]


def free_name(taken: str) -> str:
    """Return the first of `taken-2`, `taken-3` and so on that does not exist."""
    names = (f"{taken}-{number}" for number in itertools.count(2))
    return next(name for name in names if not os.path.lexists(name))


@dataclass(frozen=True)
class CommandLines:
    """The user's paths, config and overrides, from which to build commands."""

    paths: Sequence[str]
    config: str | None
    overrides: Mapping[str, Node]
    out: str | None = None
    """A folder that `fix` would accept. None where there is nothing that it could work on."""
    check_with: str = "scan"
    deep: bool = False
    """`scan` and `fix` get `--deep`."""
    model: str | None = None
    """With `--deep`, a command gets this `--model`."""
    of_output: bool = False
    """The report is about what `fix` wrote, while the commands name the originals."""
    can_link: bool = True
    """The dataset lies in plain files on this machine."""
    with_images: str | None = None
    fix_flags: Sequence[str] = ()
    """The further flags of the `fix` that is running."""
    maps: Sequence[str] = ()

    @property
    def suggests_links(self) -> bool:
        """True if links to the images are likely to work. Windows allows them only to some users."""
        return self.can_link and not _ON_WINDOWS

    @property
    def _deep_flags(self) -> list[str]:
        return ["--deep", "--model", self.model] if self.model else ["--deep"]

    def check(self, config: str | None = None, **settings: object) -> str:
        """Return the command for the same check with other settings, or with another config."""
        kept = dict(self.overrides)
        if config is not None:
            kept = {key: node for key, node in kept.items() if key in _FILE_KEYS}
        flags = self._deep_flags if self.deep and self.check_with == "scan" else []
        return self._line(self.check_with, config or self.config, kept | from_keywords(settings), *flags)

    def fix(
        self, mapping: Mapping[Value, Value] | None = None, *, deep: bool = False, also: Sequence[str] = ()
    ) -> str | None:
        """Return the `fix` command with a --map for each entry, or None if `fix` has nothing to work on."""
        new_flags = [flag for flag in also if flag not in self.fix_flags]
        repeats_the_last_fix = self.of_output and not mapping and not new_flags and (self.deep or not deep)
        if self.out is None or repeats_the_last_fix:
            return None
        flags = [*self.fix_flags, *new_flags]
        if deep or self.deep:
            flags += self._deep_flags
        pairs = {pair.partition("=")[0]: pair for word in self.maps for pair in split_pairs(word)}
        pairs |= {str(old): f"{old}={new}" for old, new in (mapping or {}).items()}
        for pair in pairs.values():
            flags += ["--map", pair]
        if self.with_images:
            flags += ["--with-images", self.with_images]
        return self._line("fix", self.config, self.overrides, *flags, "--out", self.out)

    def fix_by(self, choice: Choice) -> str | None:
        """Return the `fix` command that says which reading is right, or None as `fix` does."""
        overrides = {**self.overrides, **from_keywords(choice.settings)}
        is_the_last = self.of_output and not (choice.settings or choice.paths)
        commands = replace(self, paths=choice.paths or self.paths, overrides=overrides, of_output=is_the_last)
        return commands.fix(choice.maps, also=choice.flags)

    def _line(self, command: str, config: str | None, overrides: Mapping[str, Node], *more: str) -> str:
        """Return a whole command, quoted for the shell."""
        words = ["labelguard", command, *map(as_argument, self.paths)]
        if config:
            words += ["--config", config]
        own_flags = CLASS_MAP_FLAGS if command == "probe" else OWN_FLAGS
        return shell_line([*words, *to_flags(overrides, own_flags), *more])

    def after_fix(self, out: str) -> "CommandLines":
        """Return the command lines to suggest once `fix` has written to `out`.

        A further repair starts from the originals again, and needs another folder.
        """
        return replace(self, out=free_name(out), of_output=True)
