"""Baselines: the findings that a team knows of, so that only new ones fail.

Users commit these files, so every later release must read versions 1 and 2 as this one does.
"""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import msgspec

from labelguard._base.errors import ScanError
from labelguard._base.json_text import dump
from labelguard._base.secrets import masked
from labelguard._base.text import decode_text
from labelguard._base.wording import counted, inflected
from labelguard._model.results import Finding
from labelguard._scan.baseline_entries import (
    VERSION,
    BaselineKey,
    Coverage,
    Paths,
    entries,
    version_1_entries,
    was_read,
)
from labelguard._scan.outfile import check_writable, write_atomically
from labelguard._storage import FileProblem, Storage, read_limited
from labelguard._survey import Survey

MAX_BYTES = 1 << 30


class _Entry(msgspec.Struct):
    rule: str
    path: str | None = None
    what: str = ""
    count: Annotated[int, msgspec.Meta(ge=1)] = 1
    version: int | None = None
    """Set on an entry that was kept from a file of an older version."""


class _Versioned(msgspec.Struct):
    version: int


class _Document(msgspec.Struct):
    known: list[_Entry]


@dataclass(frozen=True)
class Outcome:
    """What a baseline did in one scan: the findings that it hid, and its entries that no longer apply."""

    file: str
    hidden: int
    stale: list[BaselineKey]
    written: bool
    has_version_1: bool = False
    read_no_label: bool = False

    def describe(self) -> str:
        if self.read_no_label:
            return f"{self.file} hides nothing, because no label could be read"
        verb = "now hides" if self.written else "hides"
        text = f"{self.file} {verb} {counted(self.hidden, 'known finding')}"
        if self.stale:
            path, rule, _, _ = self.stale[0]
            gone = inflected("# <entry no longer applies|entries no longer apply>", len(self.stale))
            text += f"; {gone}, such as {rule} for {path or 'the dataset'}: drop them with --write-baseline"
        elif self.has_version_1 and not self.written:
            text += "; it is of version 1, which can hide new faults: update it with --write-baseline"
        return text

    def to_json(self) -> dict[str, object]:
        stale = []
        for path, rule, what, _ in self.stale:
            is_file = path and not path.endswith("/")
            stale.append({"path": path if is_file else None, "rule": rule, "what": what})
        return {"file": self.file, "hidden": self.hidden, "stale": stale}


class Baseline:
    """A baseline file, with how often it allows each offender."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._paths = Paths(file)
        self._known: Counter[BaselineKey] = Counter()
        self._written = False

    @classmethod
    def load(cls, file: str, store: Storage) -> "Baseline":
        if "://" in file:
            raise ScanError("a baseline must be a file on this machine, not a URL.")
        if os.path.isfile(file) and os.path.getsize(file) > MAX_BYTES:
            raise ScanError(f"the baseline {file} is larger than the limit of {MAX_BYTES >> 20} MiB.")
        baseline = cls(file)
        try:
            text = decode_text(read_limited(store, file, MAX_BYTES))
            version = msgspec.json.decode(text, type=_Versioned).version
            if not 1 <= version <= VERSION:
                raise ScanError(f"{file} is a baseline of version {version}, which needs a newer labelguard.")
            listed = msgspec.json.decode(text, type=_Document).known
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
        stored: Counter[BaselineKey] = Counter()
        for entry in listed:
            key = BaselineKey(entry.path or "", entry.rule, entry.what, entry.version or version)
            stored[key] = max(stored[key], entry.count)
        # Earlier releases stored URLs whole, and findings now hold them masked.
        for key, count in stored.items():
            baseline._known[key._replace(what=masked(key.what))] += count
        return baseline

    @classmethod
    def for_writing(cls, file: str) -> "Baseline":
        """Return the baseline so far. Raise ScanError if the file is unwritable or holds something else."""
        check_writable(file)
        if os.path.isfile(file) and os.path.getsize(file):
            return cls.load(file, Storage())
        return cls(file)

    def record(self, findings: Sequence[Finding], survey: Survey) -> None:
        """Replace the entries that this scan covers with its findings, keep the rest, and write the file."""
        if any(map(was_read, survey.facts)):
            roots = self._roots(survey)
            fresh: Counter[BaselineKey] = Counter()
            for finding in findings:
                fresh.update(entries(finding, self._paths.relative, roots))
            renewed = {(key.path, key.rule) for key in fresh}
            coverage = Coverage(survey, self._paths, list(self._known))
            for key, count in self._known.items():
                if (key.path, key.rule) not in renewed and not coverage.covers(key):
                    fresh[key] = count
            self._known = fresh
        known = [_to_json(key, count) for key, count in sorted(self._known.items())]
        write_atomically(self._file, dump({"version": VERSION, "known": known}))
        self._written = True

    def apply(self, findings: Sequence[Finding], survey: Survey) -> tuple[list[Finding], Outcome]:
        """Return the findings that are new, and what became of the others."""
        if not any(map(was_read, survey.facts)):
            return list(findings), Outcome(self._file, 0, [], self._written, read_no_label=True)
        roots = self._roots(survey)
        has_version_1 = any(key.version == 1 for key in self._known)
        allowed = self._known + self._inherited(roots)
        new = []
        seen: set[BaselineKey] = set()
        for finding in findings:
            spellings = [entries(finding, self._paths.relative, roots)]
            if has_version_1:
                spellings.append(version_1_entries(finding, self._paths))
            seen.update(*spellings)
            for needed in spellings:
                if all(count <= allowed[key] for key, count in needed.items()):
                    allowed.subtract(needed)
                    break
            else:
                new.append(finding)
        stale = []
        if unmatched := self._known.keys() - seen:
            stale = sorted(filter(Coverage(survey, self._paths, list(self._known)).covers, unmatched))
        return new, Outcome(self._file, len(findings) - len(new), stale, self._written, has_version_1)

    def _roots(self, survey: Survey) -> list[str]:
        """Return the folders that findings about the whole dataset belong to."""
        roots = survey.dataset.roots or {sample.root for sample in survey.dataset.labeled}
        return sorted(set(map(self._paths.folder, roots)))

    def _inherited(self, roots: list[str]) -> Counter[BaselineKey]:
        """Return the entries of the datasets that these folders are parts of, as the folders' own."""
        inherited: Counter[BaselineKey] = Counter()
        for key, count in self._known.items():
            if key.path.endswith("/"):
                for root in roots:
                    own = key._replace(path=root)
                    if own not in self._known and self._paths.holds(key.path, root):
                        inherited[own] = count
        return inherited


def _to_json(key: BaselineKey, count: int) -> dict[str, object]:
    entry: dict[str, object] = {"path": key.path or None, "rule": key.rule}
    if key.what:
        entry["what"] = key.what
    entry["count"] = count
    if key.version != VERSION:
        entry["version"] = key.version
    return entry
