"""Baselines: the findings that a team knows of, so that only new ones fail.

Users commit these files, so every later release must read version 1 as this one does.
"""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import msgspec

from labelguard._base.errors import ScanError
from labelguard._base.json_text import dump
from labelguard._base.text import decode_text
from labelguard._base.wording import counted, encodable, inflected, spelled
from labelguard._model.results import Finding
from labelguard._pipeline.outfile import check_writable, write_atomically
from labelguard._rules import RULES, runnable_rules
from labelguard._storage import FileProblem, Storage, read_limited
from labelguard._survey import Survey

VERSION = 1
MAX_BYTES = 1 << 30
_Key = tuple[str, str, str]
"""A path, a rule, and one thing that offends. The path is empty for the whole dataset."""


class _Entry(msgspec.Struct):
    rule: str
    path: str | None = None
    what: str = ""
    count: Annotated[int, msgspec.Meta(ge=1)] = 1


class _Versioned(msgspec.Struct):
    version: int


class _Document(msgspec.Struct):
    known: list[_Entry]


@dataclass(frozen=True)
class Outcome:
    """What a baseline did in one scan: the findings that it hid, and its entries that no longer apply."""

    file: str
    hidden: int
    stale: list[_Key]
    written: bool

    def describe(self) -> str:
        verb = "now hides" if self.written else "hides"
        text = f"{self.file} {verb} {counted(self.hidden, 'known finding')}"
        if self.stale:
            path, rule, _ = self.stale[0]
            gone = inflected("# <entry no longer applies|entries no longer apply>", len(self.stale))
            text += f"; {gone}, such as {rule} for {path or 'the dataset'}: drop them with --write-baseline"
        return text

    def to_json(self) -> dict[str, object]:
        stale = [{"path": path or None, "rule": rule, "what": what} for path, rule, what in self.stale]
        return {"file": self.file, "hidden": self.hidden, "stale": stale}


class Baseline:
    """A baseline file, with how often it allows each offender."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._folder = os.path.dirname(os.path.abspath(file))
        self._known: Counter[_Key] = Counter()
        self._written = False
        self._folders: dict[str, str] = {}

    @classmethod
    def load(cls, file: str) -> "Baseline":
        if "://" in file:
            raise ScanError("a baseline must be a file on this machine, not a URL.")
        baseline = cls(file)
        try:
            text = decode_text(read_limited(Storage(), file, MAX_BYTES))
            version = msgspec.json.decode(text, type=_Versioned).version
            if version != VERSION:
                raise ScanError(f"{file} is a baseline of version {version}, which needs a newer labelguard.")
            entries = msgspec.json.decode(text, type=_Document).known
        except FileProblem as problem:
            raise ScanError(f"the baseline {file} {problem}. --write-baseline makes one.") from None
        except (msgspec.DecodeError, RecursionError) as error:
            reason = str(error)
            if "\n<<<<<<<" in text:
                reason = "it holds the markers of a merge conflict"
            raise ScanError(
                f"{file} is not a labelguard baseline: {reason}. Remove it, and write it again."
            ) from None
        # A merge may repeat a line, which must not double what it allows.
        for entry in entries:
            key = (entry.path or "", entry.rule, entry.what)
            baseline._known[key] = max(baseline._known[key], entry.count)
        return baseline

    @classmethod
    def for_writing(cls, file: str) -> "Baseline":
        """Return an empty baseline. Raise ScanError if the file is unwritable or holds something else."""
        check_writable(file)
        if os.path.isfile(file) and os.path.getsize(file):
            cls.load(file)
        return cls(file)

    def _relative(self, path: str) -> str:
        """Return a path as the baseline spells it: relative to the baseline's folder."""
        if "://" in path:
            return encodable(path)
        folder, name = os.path.split(path)
        if folder not in self._folders:
            relative = os.path.relpath(folder or ".", self._folder).replace(os.sep, "/")
            if relative == ".":
                self._folders[folder] = ""
            else:
                self._folders[folder] = relative + "/"
        return encodable(self._folders[folder] + name)

    def _entries_for(self, finding: Finding) -> Counter[_Key]:
        """Return the entries, with their counts, that a baseline needs to hide this finding."""
        offenders = Counter([*map(encodable, finding._offenders), *map(self._relative, finding._files)])
        # A row's content stands for its values too.
        if finding.line is None or not offenders:
            offenders.update({spelled(entry.value): entry.count for entry in finding.values})
        if not offenders:
            offenders[""] = 1
        path = ""
        if finding.path:
            path = self._relative(finding.path)
        return Counter({(path, finding.rule, what): count for what, count in offenders.items()})

    def record(self, findings: Sequence[Finding]) -> None:
        """Add the findings to the baseline, and write its file."""
        for finding in findings:
            self._known.update(self._entries_for(finding))
        entries = []
        for (path, rule, what), count in sorted(self._known.items()):
            entry: dict[str, object] = {"path": path or None, "rule": rule}
            if what:
                entry["what"] = what
            entry["count"] = count
            entries.append(entry)
        write_atomically(self._file, dump({"version": VERSION, "known": entries}))
        self._written = True

    def apply(self, findings: Sequence[Finding], survey: Survey) -> tuple[list[Finding], Outcome]:
        """Return the findings that are new, and what became of the others."""
        allowed = self._known.copy()
        new = []
        seen: set[_Key] = set()
        for finding in findings:
            needed = self._entries_for(finding)
            seen.update(needed)
            if all(count <= allowed[key] for key, count in needed.items()):
                allowed.subtract(needed)
            else:
                new.append(finding)
        stale = self._stale_entries(seen, survey)
        return new, Outcome(self._file, len(findings) - len(new), stale, self._written)

    def _stale_entries(self, seen: set[_Key], survey: Survey) -> list[_Key]:
        """Return the entries that no finding matched, although the scan covered their rule and path."""
        not_run = RULES.keys() - {rule.name for rule in runnable_rules(survey)}
        roots = tuple(self._relative(f"{root}/") for root in survey.dataset.roots)
        stale = []
        for path, rule, what in sorted(self._known.keys() - seen):
            if path:
                was_scanned = path.startswith(roots)
            else:
                was_scanned = survey.dataset.whole
            if was_scanned and rule not in not_run:
                stale.append((path, rule, what))
        return stale
