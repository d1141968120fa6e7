"""Command lines for messages to suggest.

They repeat the user's own paths and flags, so that they can be pasted.
"""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from labelguard._config.nodes import Node
from labelguard._config.overrides import from_keywords, to_flags
from labelguard._model.value_map import Value

# These say which files to check, so they still apply under another config.
_FILE_KEYS = ("labels", "images", "exclude")


@dataclass(frozen=True)
class CommandLines:
    """The user's paths, config and overrides, from which to build commands."""

    paths: Sequence[str]
    config: str | None
    overrides: Mapping[str, Node]
    out: str | None = None
    """A folder that `fix` would accept. None where there is nothing that it could work on."""
    check_with: str = "scan"

    def check(self, config: str | None = None, **settings: object) -> str:
        """Return the command for the same check with other settings, or with another config."""
        kept = dict(self.overrides)
        if config is not None:
            kept = {key: node for key, node in kept.items() if key in _FILE_KEYS}
        return self._line(self.check_with, config or self.config, kept | from_keywords(settings))

    def fix(self, mapping: Mapping[Value, Value] | None = None) -> str | None:
        """Return the `fix` command with a --map for each entry, or None if `fix` has nothing to work on."""
        if self.out is None:
            return None
        maps = []
        for old, new in (mapping or {}).items():
            maps += ["--map", f"{old}={new}"]
        return self._line("fix", self.config, self.overrides, *maps, "--out", self.out)

    def _line(self, command: str, config: str | None, overrides: Mapping[str, Node], *more: str) -> str:
        """Return a whole command, quoted for the shell."""
        words = ["labelguard", command]
        for path in self.paths:
            if path.startswith("-"):
                # It would be taken for a flag.
                path = f"./{path}"
            words.append(path)
        if config:
            words += ["--config", config]
        return shlex.join([*words, *to_flags(overrides), *more])

    def after_fix(self, out: str) -> "CommandLines":
        """Return the command lines to suggest once `fix` has written to `out`.

        A further repair starts from the originals again, and needs another folder.
        """
        if self.out == out:
            return replace(self, out=f"{out}-2")
        return self
