"""Rewrites a list of samples for the output of `fix`, so that each line leads to the new files."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from labelguard._discover.folders import split_of
from labelguard._discover.names import core, stem_of
from labelguard._fix.planning.output_names import absolute

_FIELD = re.compile(r"""[^\s,;"']+""")
_CELL = re.compile(r"""[^\s,;"'](?:[^\t,;"'\r\n]*[^\s,;"'])?""")
"""The same, with spaces inside."""


class ListWriter:
    """Knows where each file of the dataset went."""

    def __init__(self, names: Mapping[str, str], gone: Iterable[str], out: str) -> None:
        """`names` has the name in the output of each file that stays, and `gone` the others."""
        self._out = out
        self._names: dict[str, str | None] = dict.fromkeys(map(absolute, gone))
        self._names |= {absolute(path): name for path, name in names.items()}
        self._by_file_name = defaultdict(list)
        for path in self._names:
            self._by_file_name[posixpath.basename(path)].append(path)
        self._stems = {form for path in names for form in (stem_of(path), core(stem_of(path)))}
        self.all_stems = {form for path in self._names for form in (stem_of(path), core(stem_of(path)))}
        self._gone_stems = self.all_stems - self._stems

    def rewritten(
        self,
        text: str,
        name: str,
        dropped: Collection[object],
        faulty: Collection[object],
        *,
        anchor: str | None,
    ) -> str:
        """Return the text of the list that gets this name in the output. Its `faulty` lines stay as they are.

        With an `anchor`, each path is spelled so that it holds from any working directory: from `./` if the
        anchor is that, and otherwise from the top.
        """
        lines = []
        for number, line in enumerate(text.splitlines(keepends=True), 1):
            if number in faulty:
                lines.append(line)
            elif number not in dropped and (new := self._line(line, name, anchor)) is not None:
                lines.append(new)
        return "".join(lines)

    def _line(self, line: str, list_name: str, anchor: str | None) -> str | None:
        """Return the new line, or None if its sample is gone."""
        for pattern in (_CELL, _FIELD):
            found = [
                (match, path) for match in pattern.finditer(line) if (path := self._file(match[0], list_name))
            ]
            # The last of several paths with spaces between them would pass for the whole cell.
            if found and all(_is_whole(match[0], path) for match, path in found):
                break
        if not found:
            stems = {stem_of(line.strip()), line.strip()}
            stems.update(field.rpartition("/")[2] for field in _FIELD.findall(line)[:1])
            return None if stems.isdisjoint(self._stems) and not stems.isdisjoint(self._gone_stems) else line
        for match, path in reversed(found):
            name = self._names[path]
            if name is None:
                return None
            line = (
                line[: match.start()]
                + self._spelled(match[0], path, name, list_name, anchor)
                + line[match.end() :]
            )
        return line

    def _file(self, spelled: str, list_name: str) -> str | None:
        """Return the file whose path ends most like this one. In a tie, one of the list's split."""
        steps = spelled.replace("\\", "/").split("/")[::-1]
        split = split_of(stem_of(list_name)) or split_of(posixpath.dirname(list_name))

        def likeness(path: str) -> tuple[int, bool, bool]:
            shared = len(os.path.commonprefix([steps, path.split("/")[::-1]]))
            folders = "/".join(path.split("/")[-4:-1])
            return shared, split is not None and split_of(folders) == split, self._names[path] is not None

        return max(self._by_file_name.get(steps[0], ()), key=likeness, default=None)

    def _spelled(self, spelled: str, path: str, name: str, list_name: str, anchor: str | None) -> str:
        """Return a path as the new list spells it: in the same way as the old one, if that still holds."""
        folder = posixpath.dirname(list_name)
        if anchor == "./" and name.startswith(f"{folder}/".lstrip("/")):
            return "./" + posixpath.relpath(name, folder or ".")
        plain = posixpath.normpath(spelled.replace("\\", "/"))
        kept_name = posixpath.join(posixpath.dirname(name), posixpath.basename(path))
        leads_there = posixpath.normpath(posixpath.join(folder, plain)) == kept_name
        if anchor is None and (leads_there or f"/{kept_name}".endswith("/" + plain.lstrip("/"))):
            return spelled.removesuffix(posixpath.basename(path)) + posixpath.basename(name)
        if anchor is None and not os.path.isabs(spelled) and absolute(plain) == path:
            return posixpath.join(self._out, name)
        return posixpath.join(absolute(self._out), name)


def _is_whole(spelled: str, path: str) -> bool:
    """True unless a cell has a space that the file's own path lacks."""
    return spelled.count(" ") <= path.count(" ") and (
        " " not in spelled or path.endswith(spelled.lstrip("./"))
    )
