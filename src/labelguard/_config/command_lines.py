"""Command lines for messages to suggest.

They repeat the user's own paths and flags, so that they can be pasted.
"""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from labelguard._config.nodes import Node
from labelguard._config.overrides import from_keywords, to_flags
from labelguard._model.value_map import Value


@dataclass(frozen=True)
class CommandLines:
    paths: Sequence[str]
    config: str | None
    overrides: Mapping[str, Node]
    out: str | None = None
    """A folder that `fix` would accept. None where there is nothing that it could work on."""
    check_with: str = "scan"

    def check(self, config: str | None = None, **settings: object) -> str:
        """The same check under other settings, or under another config altogether."""
        kept = {
            k: v for k, v in self.overrides.items() if config is None or k in ("labels", "images", "exclude")
        }
        return self._line(self.check_with, config or self.config, kept | from_keywords(settings))

    def fix(self, mapping: Mapping[Value, Value] | None = None) -> str | None:
        if self.out is None:
            return None
        maps = [word for old, new in (mapping or {}).items() for word in ("--map", f"{old}={new}")]
        return self._line("fix", self.config, self.overrides, *maps, "--out", self.out)

    def _line(self, command: str, config: str | None, overrides: Mapping[str, Node], *more: str) -> str:
        paths = [f"./{path}" if path.startswith("-") else path for path in self.paths]
        named = ["--config", config] if config else []
        return shlex.join(["labelguard", command, *paths, *named, *to_flags(overrides), *more])

    def after_fix(self, out: str) -> "CommandLines":
        """A further repair starts from the originals again, and needs another folder."""
        return replace(self, out=f"{out}-2" if self.out == out else self.out)
